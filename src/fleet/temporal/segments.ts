// A remote job that stopped goes on in a new segment: from its files, with a new conversation, as no worker may add to
// another's record. The last segment's record is the child's, and the others lie in the parent's `earlier/`.

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type RunRecord, readRecord } from '../../record/runs.ts';
import { SEAL_FILE } from '../../record/seal.ts';
import { CHILDREN } from '../../schema/children.ts';
import { addUsageByRole, noSpending } from '../../state/spending.ts';
import { attempt } from '../../util/errors.ts';
import { type Spent, sumOf } from './queue.ts';

const segmentFolder = (parent: string, run: string, segment: number): string =>
  join(parent, 'earlier', `${run}.${segment}`);

export function segmentsOf(parent: string, run: string): string[] {
  const segments: string[] = [];
  while (existsSync(segmentFolder(parent, run, segments.length)))
    segments.push(segmentFolder(parent, run, segments.length));
  return [...segments, join(parent, CHILDREN, run)].filter((folder) => existsSync(folder));
}

const lostFile = (parent: string, run: string): string => join(parent, 'earlier', `${run}.lost.json`);

/** By workflow, since after a kill one can end twice. */
const readLost = (parent: string, run: string): Record<string, Spent> =>
  attempt(() => JSON.parse(readFileSync(lostFile(parent, run), 'utf8'))) ?? {};

/** What was spent by tries of which no record came. */
export const lostBy = (parent: string, run: string): Spent => sumOf(...Object.values(readLost(parent, run)));

export function addLost(parent: string, run: string, workflow: string, spent: Spent): void {
  if (spent.turns === 0 && spent.cost === 0) return;
  mkdirSync(join(parent, 'earlier'), { recursive: true });
  writeFileSync(lostFile(parent, run), JSON.stringify({ ...readLost(parent, run), [workflow]: spent }));
}

/** The last segment, with the spending of them all, and of the tries that were lost. */
export function readSegments(parent: string, run: string): RunRecord | undefined {
  const [last, ...others] = segmentsOf(parent, run)
    .flatMap((folder) => attempt(() => readRecord(folder)) ?? [])
    .reverse();
  if (!last?.state.finished) return last;
  const { state } = last;
  const { result } = last.state.finished;
  for (const { state: earlier } of others) {
    addUsageByRole(state, earlier.usageByRole, 1);
    state.turns += earlier.turns + earlier.childTurns;
    state.attempts += earlier.attempts;
  }
  const { turns, cost } = lostBy(parent, run);
  const lost = {
    ...noSpending().usage,
    models: [],
    requests: turns,
    costUsd: cost || null,
    estimated: true as const,
  };
  if (turns > 0) addUsageByRole(state, { work: lost }, 1);
  state.turns += turns;
  const harness = { ...result.harness, turns: state.turns + state.childTurns, attempts: state.attempts };
  Object.assign(result, { harness, usage: state.usage, usageByRole: state.usageByRole });
  return last;
}

export function addSegment(parent: string, run: string, arrived: string): void {
  const folder = join(parent, CHILDREN, run);
  const move = (from: string, to: string): void => {
    mkdirSync(dirname(to), { recursive: true });
    renameSync(from, to);
  };
  // After a kill, one can arrive twice.
  if (attempt(() => readFileSync(join(folder, SEAL_FILE)).equals(readFileSync(join(arrived, SEAL_FILE))))) return;
  if (existsSync(folder)) move(folder, segmentFolder(parent, run, segmentsOf(parent, run).length - 1));
  move(arrived, folder);
}
