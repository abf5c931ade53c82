// Sorts streamed fragments into tool calls. Servers leave out the index or the id, give several calls the same one,
// or repeat the name in every fragment, so no single field tells where a call starts.

import { type DraftCall, parseJson } from './wire.ts';

export interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown } | null;
  /** Gemini's thought signature. */
  extra_content?: unknown;
}

/** The returned function takes a fragment, and gives the position in `calls` that it went to. */
export function callAssembler(calls: DraftCall[]): (fragment: CallDelta) => number {
  const byIndex = new Map<number | null, DraftCall>();
  const mayHaveEnded = new Set<DraftCall>();

  const owner = ({ index, id, function: part }: CallDelta): DraftCall | undefined => {
    const atIndex = byIndex.get(index ?? null);
    const withId = atIndex?.id === id ? atIndex : calls.findLast((call) => id && call.id === id);
    if (!part?.name) return (id ? withId : undefined) ?? atIndex ?? (id ? undefined : calls.at(-1));
    if (!atIndex?.name) return atIndex;
    const candidate = id && atIndex.id ? withId : atIndex;
    if (candidate?.name !== part.name) return undefined;
    // The same name again continues a call until its arguments are whole. An empty repeat may only close it.
    if (!isWhole(candidate)) return candidate;
    if (part.arguments) return undefined;
    mayHaveEnded.add(candidate);
    return candidate;
  };

  return (fragment) => {
    let call = owner(fragment) ?? { name: '', arguments: '' };
    // More arguments after all: that empty repeat opened another call of the same tool.
    if (fragment.function?.arguments && mayHaveEnded.delete(call)) call = { name: call.name, arguments: '' };
    if (!calls.includes(call)) calls.push(call);
    byIndex.set(fragment.index ?? null, call);
    call.id ||= fragment.id ?? undefined;
    call.name ||= fragment.function?.name ?? '';
    const piece = fragment.function?.arguments ?? '';
    if (typeof piece !== 'string') call.arguments = piece;
    else if (piece) call.arguments = (typeof call.arguments === 'string' ? call.arguments : '') + piece;
    return calls.indexOf(call);
  };
}

const isWhole = (call: DraftCall): boolean =>
  typeof call.arguments !== 'string' || parseJson(call.arguments) !== undefined;
