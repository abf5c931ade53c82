// The kinds of error that assay expects, and helpers for reading any error.
/** Bad flags, contract, config or set-up: nothing was started. The message names the cause and the remedy. */
export class SetupError extends Error {}

/** The request was sound, but a verdict or a conflict stands in its way. Nothing was changed. */
export class Refusal extends Error {}

/** A run had started, and its record could not be finished. */
export class UnfinishedRecord extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** What the language throws at a mistake in the code, as against an error that was thrown on purpose. */
export const isBug = (error: unknown): boolean =>
  [TypeError, RangeError, ReferenceError, SyntaxError].some((kind) => error instanceof kind);

/** The error, and then each of its causes. */
export function causeChain(error: unknown): Error[] {
  const chain: Error[] = [];
  for (let next = error; next instanceof Error && !chain.includes(next); next = next.cause) chain.push(next);
  return chain;
}

export function stackOf(error: unknown): string {
  const stacks = causeChain(error).map(({ stack, message }) => stack ?? message);
  return stacks.join('\nCaused by: ') || String(error);
}

export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | undefined)?.code;

/** For a look at something that may be missing or unreadable. */
export function attempt<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}
