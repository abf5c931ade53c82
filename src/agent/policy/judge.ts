// Who may decide a request for access, and what a judge is asked. It sees nothing that the agent wrote or read, but for the act itself.

import * as v from 'valibot';
import { type Allow, allowsNothing, describeAllow, mergeAllow, notCoveredBy } from '../../schema/access.ts';
import type { Prompt } from '../../schema/messages.ts';
import type { State } from '../../state/state.ts';
import { attempt } from '../../util/errors.ts';
import { oneLine, shorten } from '../../util/text.ts';

const SYSTEM = `A coding agent asks for access beyond its sandbox. Decide whether the person's own words authorise every act that is listed. A task that would merely be easier with it is not enough, and words that forbid it decide against it.
Reply with JSON alone: {"allow": true, "quote": "the person's exact words that authorise it"} or {"allow": false}.`;
const quote = v.nullish(v.string());
const Ruling = v.union([
  v.object({ allow: v.boolean(), quote }),
  v.pipe(
    v.object({ allow: v.optional(v.never()), decision: v.picklist(['allow', 'deny']), quote }),
    v.transform(({ decision, quote }) => ({ allow: decision === 'allow', quote })),
  ),
]);
/** A word or two can be found in any text. */
const LEAST_QUOTE_CHARS = 12;

const personsWords = ({ started: { contract }, userMessages }: State): string[] => [
  contract.goal,
  ...contract.constraints,
  ...userMessages,
];

export function judgePrompt(state: State, wanted: Allow): Prompt {
  const { scope, protect, stopIf, checks } = state.started.contract;
  const contract = { stopIf, scope, protect, checks: checks.filter(({ hidden }) => !hidden).map(({ run }) => run) };
  const question = { personsWords: personsWords(state), contract, acts: describeAllow(wanted) };
  return { system: SYSTEM, tools: [], messages: [{ role: 'user', text: JSON.stringify(question, null, 2) }] };
}

export function readRuling(state: State, reply: string): { isAllowed: boolean; reason: string } {
  const json = reply.trim().replace(/^```\w*|```$/g, '');
  const ruling = attempt(() => v.parse(Ruling, JSON.parse(json)));
  const refused = (reason: string): ReturnType<typeof readRuling> => ({ isAllowed: false, reason });
  if (!ruling) return refused("The judge's reply was malformed.");
  if (!ruling.allow) return refused("The judge found nothing in the person's words that authorises it.");
  const quote = oneLine(ruling.quote ?? '');
  if (quote.length < LEAST_QUOTE_CHARS) return refused('The judge quoted too little to authorise anything.');
  return personsWords(state).some((words) => oneLine(words).includes(quote))
    ? { isAllowed: true, reason: `The judge quoted the person: "${shorten(quote, 300)}"` }
    : refused('The judge quoted words that the person did not write.');
}

const holdsPrivate = ({ env, read, write }: Allow): boolean => env.length + read.length + write.length > 0;
const hasWayOut = ({ hosts, write }: Allow): boolean => hosts.length + write.length > 0;

/** The danger is one run with untrusted text, private data and a way out. No model may add to that. */
export function dangerOf({ grants, started }: State, wanted: Allow): string | undefined {
  const after = mergeAllow(grants.ever, wanted);
  // A folder to write to is both, but is no way out for what it holds itself.
  const isPrivate = holdsPrivate(grants.ever) || grants.hasConsulted || started.contract.sensitivity === 'local';
  const isWider =
    (isPrivate && hasWayOut(wanted)) ||
    (holdsPrivate(wanted) && (after.hosts.length > 0 || grants.hasConsulted)) ||
    (holdsPrivate({ ...wanted, write: [] }) && hasWayOut(after));
  return grants.hasReadUntrusted && isWider
    ? 'This run has read text that others wrote, and would then hold both private data and a way out.'
    : undefined;
}

/** Why only a person can decide this, if that is so. */
export function beyondJudge(state: State, wanted: Allow, grantable: Allow): string | undefined {
  if (!state.started.contract.models.judge) return 'No judge is set.';
  if (!allowsNothing(notCoveredBy(wanted, grantable)))
    return "It is not among what the person's config has made grantable.";
  return dangerOf(state, wanted);
}
