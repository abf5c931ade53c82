// Takes one rung of the ladder: what the model is told, in which context, and on which files.

import { clip } from '../agent/context/clip.ts';
import { failureOutputs, setbackNote } from '../agent/context/feedback.ts';
import { type RecapParts, recapOf } from '../agent/context/summary.ts';
import { fullRoom, spaceOf } from '../agent/context/window.ts';
import { modelOf, type Rig } from '../agent/run-context.ts';
import { report } from '../agent/untracked-guard.ts';
import type { Climbed, Recap } from '../schema/events.ts';
import { type TreeId, visible } from '../schema/evidence.ts';
import { checkRunOn } from '../state/state.ts';
import { plainText } from '../util/text.ts';
import type { Climb } from './next-step.ts';

export async function climb(rig: Rig, { rung, reasons, isStuck }: Climb): Promise<void> {
  const { journal, workspace } = rig;
  const { state, log, ledger } = journal;
  const { course, judgement } = state;
  const { checks, budget } = state.started.contract;
  const step = course.step;
  const tree =
    course.setback?.tree ??
    judgement?.tree ??
    (isStuck ? state.deeds.at(-1)?.tree : undefined) ??
    (await workspace.snapshot());
  const climbed: Climbed = { rung, turn: state.turns, step, reasons, isStuck, said: isStuck ? '' : state.summary };

  if (step !== undefined && !course.isPlanning && rung !== 'retry' && rung !== 'fresh')
    climbed.rolledBack = await rollBack(rig, tree);
  // Should the run be resumed, the model must know that its work was undone.
  if (rung === 'stop' && !climbed.rolledBack) return log({ type: 'rung', ...climbed });

  const failed = isStuck ? [] : (course.setback?.checks ?? visible(checks));
  const runs = failed.flatMap((check) => checkRunOn(state, tree, check) ?? []);
  const room = fullRoom(spaceOf(state, modelOf(rig)));
  const outputs = [...workspace.omissions(), ...failureOutputs(runs, room / 2, ledger.readBlob)];
  const text = setbackNote(climbed, outputs, budget.attempts - course.tries);
  const fresh =
    rung === 'retry' || rung === 'stop' ? undefined : await freshContext(rig, climbed.rolledBack?.to ?? tree, climbed);
  log({ type: 'rung', ...climbed, text, fresh });
}

async function rollBack(rig: Rig, failed: TreeId): Promise<Climbed['rolledBack']> {
  const { journal, workspace } = rig;
  const { state, log, ledger } = journal;
  const { goodTree: to, strokes, stepBegan = Date.now() } = state.course;
  if (!state.started.inPlace) {
    const patch = ledger.putBlob(await workspace.patch(failed, to));
    await workspace.restore(to);
    return { to, patch, paths: (await workspace.changes(failed, to)).map(({ path }) => path) };
  }
  await workspace.restart();
  report(rig, await workspace.catchUp());
  const { stroke, undone: paths, patch } = await workspace.undo(strokes);
  log({ type: 'stroke', ...stroke, patch: ledger.putBlob(await workspace.patch(stroke.to, stroke.from)) });
  const untracked = await workspace.restoreSince(stepBegan);
  return { to: await workspace.snapshot(), patch: ledger.putBlob(patch), paths, untracked };
}

/** Beside the contract and what is pinned, it holds only the plan, what was tried and the diff. */
export async function freshContext(rig: Rig, tree: TreeId, latest?: RecapParts['latest']): Promise<Recap> {
  const { journal, workspace } = rig;
  const { state, ledger } = journal;
  const [changes, patch] = await Promise.all([workspace.changes(tree), workspace.patch(tree)]);
  const diff = clip(plainText(patch.toString()), fullRoom(spaceOf(state, modelOf(rig))), () => ledger.putBlob(patch));
  return { keep: 0, ...recapOf(state, { changes, diff, latest }) };
}
