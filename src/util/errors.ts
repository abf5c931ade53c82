/** Bad flags, contract, config or set-up: nothing was started. The message names the cause and the remedy. */
export class SetupError extends Error {}

/** The request was sound, but a verdict or a conflict stands in its way. Nothing was changed. */
export class Refusal extends Error {}

/** A run had started, and its record could not be finished. */
export class UnfinishedRecord extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined => (error as { code?: string } | undefined)?.code;

/** For a look at something that may be missing or unreadable. */
export function attempt<T>(act: () => T): T | undefined {
  try {
    return act();
  } catch {
    return undefined;
  }
}
