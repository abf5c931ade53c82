// Differential testing: the old and the new version of each function get the same inputs.
//
//   1. See how the tests call it.                                      watched-run.ts
//   2. Vary those calls, and try them on both trees.                   inputs.ts, variations.ts
//   3. Try each difference again, with smaller inputs beside it.       alike.ts

import type { Answer, Plan, SeenCall, Value } from '../../syntax/calling.ts';
import { allOrThrow } from '../../util/async.ts';
import { groupBy } from '../../util/counts.ts';
import type { Round } from '../coverage/rounds.ts';
import { areAlike, tolerancesOf } from './alike.ts';
import { bySize, Inputs, type Trial } from './inputs.ts';
import type { LeftOut, Target } from './targets.ts';
import { keyOf } from './variations.ts';
import { seeCalls, tryPlan, type Watching } from './watched-run.ts';

export interface Outcome extends Trial {
  old?: Answer;
  now?: Answer;
}

export interface Difference extends Required<Outcome> {
  target: Target;
}

/** So many of a function's differences are tried again. */
const MOST_REPEATED = 3;

/** `allRounds` go from the nearest tests to all of them. */
export async function findDifferences(
  watching: Watching,
  allRounds: Round[],
): Promise<{ differences: Difference[]; leftOut: LeftOut[] }> {
  const { targets, context } = watching;
  const tolerances = tolerancesOf(context.contract);
  // An input that the old code rejects is owed nothing.
  function differs(outcome: Outcome): outcome is Required<Outcome> {
    const { old, now } = outcome;
    if (!old?.result || !now?.result) return Boolean(old?.result && now?.error !== undefined);
    const [before, after] = [
      [old.result, ...(old.input ?? [])],
      [now.result, ...(now.input ?? [])],
    ];
    return !areAlike({ kind: 'list', items: before }, { kind: 'list', items: after }, tolerances);
  }

  const { calls, rounds } = await callsOfTests(watching, allRounds);
  const inputs = targets.map(
    (target, number) =>
      new Inputs(
        target,
        calls.filter(({ of }) => of === number),
      ),
  );
  const first = await tryOnBoth(
    watching,
    rounds,
    inputs.flatMap((each) => each.all()),
  );

  const leftOut: LeftOut[] = [];
  const suspects = targets.flatMap((target, number) => {
    const own = first.filter(({ call }) => call.of === number);
    const differing = own.filter(differs).sort(bySize);
    const why = whyNotCompared(target, own, differing);
    if (why) leftOut.push({ ...target, why });
    return why ? [] : differing.slice(0, MOST_REPEATED);
  });
  const smaller = [...groupBy(suspects, ({ call }) => call.of)].flatMap(
    ([number, [smallest]]) => (smallest && inputs[number]?.smallerThan(smallest)) ?? [],
  );
  const second = await tryOnBoth(watching, rounds, [...suspects, ...smaller]);

  const gistOf = (outcome?: Outcome): string =>
    keyOf([outcome?.old, outcome?.now].map((answer) => ({ ...answer, to: 0 })));
  const repeated = suspects.filter((suspect, at) => gistOf(suspect) === gistOf(second[at]));
  const differences = targets.flatMap((target, number) => {
    const [smallest] = second
      .filter(({ call }) => call.of === number)
      .filter(differs)
      .sort(bySize);
    return smallest && repeated.some(({ call }) => call.of === number) ? { ...smallest, target } : [];
  });
  return { differences, leftOut };
}

/** Goes on to more tests while a function that changed itself has had no call. */
async function callsOfTests(watching: Watching, allRounds: Round[]): Promise<{ calls: SeenCall[]; rounds: Round[] }> {
  const [calls, rounds]: [SeenCall[], Round[]] = [[], []];
  const isCalled = (number: number): boolean => calls.some(({ of }) => of === number);
  for (const round of allRounds) {
    const fresh = (await seeCalls(watching, round)).filter(({ of }) => !isCalled(of));
    calls.push(...fresh);
    if (fresh.length > 0) rounds.push(round);
    if (calls.length > 0 && watching.targets.every(({ isChanged }, number) => !isChanged || isCalled(number))) break;
  }
  return { calls, rounds };
}

async function tryOnBoth(watching: Watching, rounds: Round[], trials: Trial[]): Promise<Outcome[]> {
  if (trials.length === 0) return [];
  const byCall = groupBy([...trials.entries()], ([, { call }]) => call.key);
  const plan: Plan = Object.fromEntries(
    [...byCall].map(([key, own]) => [key, own.map(([number, { input }]) => [number, input])]),
  );
  const [old, now] = await allOrThrow([
    tryPlan(watching, 'before', rounds, plan),
    tryPlan(watching, 'after', rounds, plan),
  ]);
  return trials.map(({ call, input }, number) => ({ call, input, old: old.get(number), now: now.get(number) }));
}

const isFunction = (value?: Value): boolean => value?.kind === 'object' && value.text === 'function';

function whyNotCompared({ hasChangedCaller }: Target, outcomes: Outcome[], differing: Outcome[]): string | undefined {
  if (outcomes.length === 0) return 'was not seen to be called by a test';
  if (outcomes.some(({ old, now }) => old?.didIo || now?.didIo)) return 'does I/O';
  if (!outcomes.some(({ old, now }) => old && now)) return 'was not called alike in both versions';
  if (!outcomes.some(({ old, now }) => old?.result && (now?.result || now?.error)))
    return 'gave no steady result in both versions';
  if (differing.length === 0 && outcomes.some(({ old }) => isFunction(old?.result)))
    return 'returns a function, which was not called';
  // The tests pass though it gives them another result, so its callers make up for that.
  const differsForTests = differing.some(({ call, input }) => input === call.input);
  return hasChangedCaller && differsForTests ? 'changed together with its callers' : undefined;
}
