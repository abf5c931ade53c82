// The search. It sees only its own tasks, and the others are spent on one test of one finalist, so that test keeps its level.

import { SetupError } from '../../util/errors.ts';
import { listSome } from '../../util/text.ts';
import { differenceOf, MEASURES, unscoredAsFailed } from '../compare.ts';
import type { Candidate, ProposalResult } from '../proposals.ts';
import { byTask, isScored } from '../report.ts';
import { type Difference, MIN_DIFFERING_TASKS, SIGNIFICANCE_LEVEL, type Trial } from '../schema.ts';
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

interface Search {
  tasks: string[];
  repeat: number;
  rounds: number;
  seed: number;
  aim: Aim;
  /** With no candidate, the harness as it stands. Trials that were made already cost nothing. */
  trials(candidate: Candidate | undefined, tasks: string[], range: [number, number]): Promise<Trial[]>;
  propose(round: number, best: Trial[], tried: Round[]): Promise<ProposalResult<Candidate>>;
  canAfford(trials: number): boolean;
  onRound(round: Round): void;
}

export interface TuneResult {
  isAccepted: boolean;
  why: string;
  split: { search: string[]; heldBack: string[] };
  rounds: Round[];
  finalist?: Candidate;
  /** On the tasks that were held back. */
  test?: { solved: Difference; aim: Difference };
  lost: string[];
}

const MIN_SEARCH_TASKS = 2;
/** The share of trials that a task which was always solved may drop, before that is more than bad luck. */
const LOST_SHARE = 0.25;

function splitTasks(tasks: string[], seed: number): TuneResult['split'] {
  const minTasks = MIN_DIFFERING_TASKS + MIN_SEARCH_TASKS;
  if (tasks.length < minTasks)
    throw new SetupError(
      `tune needs at least ${minTasks} tasks, and has ${tasks.length}: with fewer than ${MIN_DIFFERING_TASKS} held back, no gain can be told from noise. Add tasks.`,
    );
  const shuffled = tasks.toSorted((a, b) => sha256([seed, a]).localeCompare(sha256([seed, b])));
  const heldBackCount = Math.max(MIN_DIFFERING_TASKS, Math.ceil(tasks.length / 2));
  return { search: shuffled.slice(heldBackCount).sort(), heldBack: shuffled.slice(0, heldBackCount).sort() };
}

export async function tune(search: Search): Promise<TuneResult> {
  const { repeat, aim, trials } = search;
  const split = splitTasks(search.tasks, search.seed);
  const range: [number, number] = [1, repeat];
  const roundCost = split.search.length * repeat;
  const testCost = 2 * split.heldBack.length * repeat;
  if (!search.canAfford(2 * roundCost + testCost))
    throw new SetupError(
      `One round and the final test take ${2 * roundCost + testCost} trials. Raise --trials, or lower --repeat.`,
    );
  const measured = (before: Trial[], after: Trial[]): Required<Pick<Round, 'solved' | 'aim'>> => ({
    solved: differenceOf(before, unscoredAsFailed(after), MEASURES.solved),
    aim: differenceOf(before, aim === 'solved' ? unscoredAsFailed(after) : after, MEASURES[aim]),
  });
  /** To give up early is always cheaper, so a saving counts only if as much is solved. */
  const gainOf = ({ solved, aim: { before, after } }: ReturnType<typeof measured>): number => {
    if (aim === 'solved') return after - before;
    return solved.after < solved.before ? 0 : before - after;
  };

  const baseline = await trials(undefined, split.search, range);
  const rounds: Round[] = [];
  const ended = (why: string, more?: Partial<TuneResult>): TuneResult => ({
    isAccepted: false,
    why,
    split,
    rounds,
    lost: [],
    ...more,
  });
  if (!baseline.some(isScored)) return ended(`No trial could be scored: ${baseline[0]?.reasons[0]?.message}`);
  let best = { candidate: undefined as Candidate | undefined, results: baseline, gain: 0 };
  const isPerfect = (): boolean => aim === 'solved' && best.results.filter(isScored).every(MEASURES.solved);
  for (let round = 1; round <= search.rounds && !isPerfect() && search.canAfford(roundCost + testCost); round++) {
    const proposed = await search.propose(round, best.results, rounds);
    if ('refusal' in proposed) rounds.push({ round, refusal: proposed.refusal });
    else {
      const results = await trials(proposed.proposal, split.search, range);
      const figures = measured(baseline, results);
      rounds.push({ round, candidate: proposed.proposal, ...figures });
      if (gainOf(figures) > best.gain + 1e-9) best = { candidate: proposed.proposal, results, gain: gainOf(figures) };
    }
    search.onRound(rounds.at(-1) as Round);
    if ('isFinal' in proposed && proposed.isFinal) break;
  }
  const finalist = best.candidate;
  if (!finalist)
    return ended(
      isPerfect()
        ? "Every trial of the search's tasks is solved already. Add harder tasks, or try --aim tokens."
        : "No candidate did better on the search's own tasks.",
    );

  const before = await trials(undefined, split.heldBack, range);
  const after = await trials(finalist, split.heldBack, range);
  const test = measured(before, after);
  if (gainOf(test) <= 0 || test.aim.p >= SIGNIFICANCE_LEVEL)
    return ended('On the tasks that were held back, the finalist is not better by more than noise.', {
      finalist,
      test,
    });
  const lost = await lostTasks(search, finalist, [...baseline, ...before], [...best.results, ...after]);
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
    new Map([...byTask(all.filter(isScored))].map(([task, ofTask]) => [task, mean(ofTask.map(MEASURES.solved))]));
  const now = rates(unscoredAsFailed(after));
  const doubted = [...rates(before)].flatMap(([task, rate]) => (rate === 1 && now.get(task) !== 1 ? task : []));
  const more: [number, number] = [repeat + 1, 3 * repeat];
  if (doubted.length === 0 || !canAfford(doubted.length * 4 * repeat)) return doubted;
  const old = rates([...before, ...(await trials(undefined, doubted, more))]);
  const fresh = rates(unscoredAsFailed([...after, ...(await trials(finalist, doubted, more))]));
  return doubted.filter((task) => (old.get(task) ?? 1) - (fresh.get(task) ?? 0) > LOST_SHARE);
}
