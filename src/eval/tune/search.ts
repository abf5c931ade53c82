// The search. It sees only its own tasks, and the others are spent on one test of one finalist, so that test keeps its level.

import { SetupError } from '../../util/errors.ts';
import { listSome } from '../../util/text.ts';
import { differenceOf, MEASURES, unexcused } from '../compare.ts';
import type { Advice, Candidate } from '../proposals.ts';
import { byTask, isScored } from '../report.ts';
import { type Difference, LEAST_DIFFERING, SIGNIFICANT, type Trial } from '../schema.ts';
import { sha256 } from '../score.ts';
import { mean } from '../statistics.ts';

export type Aim = keyof typeof MEASURES;

export interface Round {
  round: number;
  candidate?: Candidate;
  refusal?: string;
  /** Against the harness as it stands, on the search's tasks. */
  solved?: Difference;
  aim?: Difference;
}

export interface Search {
  tasks: string[];
  repeat: number;
  rounds: number;
  seed: number;
  aim: Aim;
  /** With no candidate, the harness as it stands. Trials that were made already cost nothing. */
  trials(candidate: Candidate | undefined, tasks: string[], range: [number, number]): Promise<Trial[]>;
  propose(round: number, best: Trial[], tried: Round[]): Promise<Advice<Candidate>>;
  canAfford(trials: number): boolean;
  onRound(round: Round): void;
}

export interface Tuned {
  isAccepted: boolean;
  why: string;
  split: { search: string[]; heldBack: string[] };
  rounds: Round[];
  finalist?: Candidate;
  /** On the tasks that were held back. */
  test?: { solved: Difference; aim: Difference };
  lost: string[];
}

const LEAST_SEARCHED = 2;
/** The share of trials that a task which was always solved may drop, before that is more than bad luck. */
const LOST_SHARE = 0.25;

export function splitTasks(tasks: string[], seed: number): Tuned['split'] {
  const least = LEAST_DIFFERING + LEAST_SEARCHED;
  if (tasks.length < least)
    throw new SetupError(
      `tune needs at least ${least} tasks, and has ${tasks.length}: with fewer than ${LEAST_DIFFERING} held back, no gain can be told from noise. Add tasks.`,
    );
  const shuffled = tasks.toSorted((a, b) => sha256([seed, a]).localeCompare(sha256([seed, b])));
  const held = Math.max(LEAST_DIFFERING, Math.ceil(tasks.length / 2));
  return { search: shuffled.slice(held).sort(), heldBack: shuffled.slice(0, held).sort() };
}

export async function tune(search: Search): Promise<Tuned> {
  const { repeat, aim, trials } = search;
  const split = splitTasks(search.tasks, search.seed);
  const range: [number, number] = [1, repeat];
  const [roundCost, testCost] = [split.search.length * repeat, 2 * split.heldBack.length * repeat];
  if (!search.canAfford(2 * roundCost + testCost))
    throw new SetupError(
      `One round and the final test take ${2 * roundCost + testCost} trials. Raise --trials, or lower --repeat.`,
    );
  const measured = (before: Trial[], after: Trial[]): Required<Pick<Round, 'solved' | 'aim'>> => ({
    solved: differenceOf(before, unexcused(after), MEASURES.solved),
    aim: differenceOf(before, aim === 'solved' ? unexcused(after) : after, MEASURES[aim]),
  });
  /** To give up early is always cheaper, so a saving counts only if as much is solved. */
  const gainOf = ({ solved, aim: { before, after } }: ReturnType<typeof measured>): number =>
    aim === 'solved' ? after - before : solved.after < solved.before ? 0 : before - after;

  const standing = await trials(undefined, split.search, range);
  const rounds: Round[] = [];
  const ended = (why: string, more?: Partial<Tuned>): Tuned => ({
    isAccepted: false,
    why,
    split,
    rounds,
    lost: [],
    ...more,
  });
  if (!standing.some(isScored)) return ended(`No trial could be scored: ${standing[0]?.reasons[0]?.message}`);
  let best = { candidate: undefined as Candidate | undefined, results: standing, gain: 0 };
  const isPerfect = (): boolean => aim === 'solved' && best.results.filter(isScored).every(MEASURES.solved);
  for (let round = 1; round <= search.rounds && !isPerfect() && search.canAfford(roundCost + testCost); round++) {
    const advice = await search.propose(round, best.results, rounds);
    if ('refusal' in advice) rounds.push({ round, refusal: advice.refusal });
    else {
      const results = await trials(advice.proposal, split.search, range);
      const figures = measured(standing, results);
      rounds.push({ round, candidate: advice.proposal, ...figures });
      if (gainOf(figures) > best.gain + 1e-9) best = { candidate: advice.proposal, results, gain: gainOf(figures) };
    }
    search.onRound(rounds.at(-1) as Round);
    if ('isFinal' in advice && advice.isFinal) break;
  }
  const finalist = best.candidate;
  if (!finalist)
    return ended(
      isPerfect()
        ? "Every trial of the search's tasks is solved already. Add harder tasks, or try --aim tokens."
        : "No candidate did better on the search's own tasks.",
    );

  const [before, after] = [
    await trials(undefined, split.heldBack, range),
    await trials(finalist, split.heldBack, range),
  ];
  const test = measured(before, after);
  if (gainOf(test) <= 0 || test.aim.p >= SIGNIFICANT)
    return ended('On the tasks that were held back, the finalist is not better by more than noise.', {
      finalist,
      test,
    });
  const lost = await lostTasks(search, finalist, [...standing, ...before], [...best.results, ...after]);
  if (lost.length > 0)
    return ended(`The finalist loses what was reliably solved: ${listSome(lost)}.`, { finalist, test, lost });
  const why =
    'It is better on the tasks that were held back, by more than noise, and loses none that was reliably solved.';
  return ended(why, { isAccepted: true, finalist, test });
}

/** One miss can be chance, so both get more trials of each task in doubt. What cannot be cleared counts as lost. */
async function lostTasks(
  { repeat, trials, canAfford }: Search,
  finalist: Candidate,
  before: Trial[],
  after: Trial[],
): Promise<string[]> {
  const rates = (all: Trial[]): Map<string, number> =>
    new Map([...byTask(all.filter(isScored))].map(([task, own]) => [task, mean(own.map(MEASURES.solved))]));
  const now = rates(unexcused(after));
  const doubted = [...rates(before)].flatMap(([task, rate]) => (rate === 1 && now.get(task) !== 1 ? task : []));
  const more: [number, number] = [repeat + 1, 3 * repeat];
  if (doubted.length === 0 || !canAfford(doubted.length * 4 * repeat)) return doubted;
  const old = rates([...before, ...(await trials(undefined, doubted, more))]);
  const fresh = rates(unexcused([...after, ...(await trials(finalist, doubted, more))]));
  return doubted.filter((task) => (old.get(task) ?? 1) - (fresh.get(task) ?? 0) > LOST_SHARE);
}
