// Takes one of the ladder's steps.

import { heed } from '../agent/hooks/run-hooks.ts';
import type { Rig } from '../agent/run-context.ts';
import type { Hands } from '../agent/tool-executor.ts';
import { turn } from '../agent/turn.ts';
import type { Said } from '../schema/events.ts';
import { noteFromAssay, personsNote } from '../state/speakers.ts';
import type { Session } from '../state/state.ts';
import { judgeAnswer } from './answer.ts';
import { appraise, verifyClaim } from './claim.ts';
import type { Controls } from './controls.ts';
import type { Step } from './next-step.ts';
import { askForPlan, beginStep, verifyStep } from './plan-steps.ts';
import { climb } from './recover.ts';
import { rest, rewind, wake } from './session.ts';

export interface Taker {
  rig: Rig;
  hands: Hands;
  controls: Controls;
  /** Waits for every check that was begun. */
  settled(): Promise<unknown>;
}

export async function take(
  { rig, hands, controls, settled }: Taker,
  step: Exclude<Step, { do: 'finish' }>,
): Promise<void> {
  const { state } = rig.journal;
  const session = state.session as Session;
  switch (step.do) {
    case 'turn':
      return turn(rig);
    case 'act':
      return hands.act(step.call);
    case 'hear':
      return hear(rig, hands);
    case 'wait':
      return controls.wait();
    case 'heed':
      return heed(rig, step.point);
    case 'askForPlan':
      return askForPlan(rig);
    case 'beginStep':
      return beginStep(rig, step.index);
    case 'verifyStep':
      return verifyStep(rig, step.index);
    case 'verify':
      return state.started.contract.ask ? judgeAnswer(rig) : verifyClaim(rig);
    case 'climb':
      return climb(rig, step);
    case 'appraise':
      return appraise(rig, step.judgement);
    case 'wake':
      return wake(rig, session, () => hear(rig, hands));
    case 'rest':
      await Promise.all([hands.close(), controls.signal.aborted && settled()]);
      await rest(rig);
      return controls.renew();
    case 'rewind':
      await rewind(rig, session, step.to);
      return controls.renew();
  }
}

async function hear({ journal: { state, log } }: Rig, hands: Hands): Promise<void> {
  const { text, images, skill } = state.inbox[0] as Said;
  if (skill) log({ type: 'note', text: noteFromAssay(await hands.open(skill)) });
  log({ type: 'note', text: personsNote(text), images, pin: `person ${state.said.length}`, by: 'person' });
}
