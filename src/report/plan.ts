// The plan, what was tried, and what guided the model: for the packet, and for plan.md.

import type { Recovery, RecoveryAction } from '../schema/events.ts';
import type { State } from '../state/state.ts';
import { headAndTail, listSome, shorten } from '../util/text.ts';
import { type Block, type Inline, itemsUpTo, section } from './blocks.ts';

const RECOVERY_ACTIONS: Record<RecoveryAction, string> = {
  retry: 'a retry, with the evidence',
  fresh: 'a fresh context',
  replan: 'a new plan',
  stronger: 'the stronger model',
  stop: 'a stop, for a person to decide',
};

export const describeRecovery = ({ rung, rolledBack }: Recovery): string =>
  `${rolledBack ? 'the step was rolled back; then ' : ''}${RECOVERY_ACTIONS[rung]}`;

export function stepBlocks({ progress: { plan, hasCheckedPlan, recoveries } }: State): Block[] {
  function standingOf(index: number, isDone = false): string {
    if (isDone) return hasCheckedPlan ? 'passed' : 'done, the model says';
    const last = recoveries.at(-1);
    return last?.step === index && last.rolledBack ? 'failed, and rolled back' : 'to do';
  }
  const items = plan?.steps.map(({ step, done, files, check }, index): Inline[] => {
    return [
      `Step ${index + 1}: ${step} (${standingOf(index, done)})`,
      ...(files?.length ? [`. Files: ${listSome(files)}`] : []),
      ...(check ? ['. Check: ', { code: check }] : []),
    ];
  });
  return items?.length ? [{ items }] : [];
}

export function triedBlocks({ progress: { recoveries } }: State, most: number): Block[] {
  const items = recoveries.map((recovery): Inline[] => {
    const { turn, reasons, rolledBack } = recovery;
    const why = shorten(reasons.map(({ message }) => message).join(' '), 400);
    return [
      `Turn ${turn}: ${why} Next: ${describeRecovery(recovery)}.`,
      ...(rolledBack?.paths.length
        ? [
            ` Undone: ${listSome(rolledBack.paths)}. The record has that patch, for `,
            { code: `git apply blobs/${rolledBack.patch}` },
          ]
        : []),
    ];
  });
  return items.length > 0 ? [itemsUpTo(most, items)] : [];
}

export function planPage(state: State): Block[] {
  const { plan, recoveries } = state.progress;
  const said = recoveries.flatMap(({ turn, said }) => (said ? `Turn ${turn}: ${headAndTail(said, 1000)}` : []));
  const words = [plan?.notes ?? [], said].flat().join('\n\n');
  return [
    { title: `Plan of run ${state.started.run}`, tone: 'unsure' },
    ...section('Steps', ...stepBlocks(state)),
    ...section('What was tried', ...triedBlocks(state, 1000)),
    ...section("The model's notes (not evidence)", ...(words ? [{ verbatim: words }] : [])),
  ];
}

export function guidanceBlocks(
  { started, userMessages: said, openedSkills: opened, proposed }: State,
  brief: boolean,
): Block[] {
  const { skills = [], lessons = [] } = started;
  const worthNaming = skills.filter(({ name, changedSince }) => !brief || changedSince || opened.includes(name));
  const items: Inline[][] = [
    ...said.map((text) => [`You said: ${shorten(text, brief ? 200 : 2000)}`]),
    ...worthNaming.map(({ name, sha256, changedSince }) => [
      `The skill ${name}${changedSince ? ` has changed since run ${changedSince}, and` : ''} was ${opened.includes(name) ? '' : 'not '}opened; SHA-256 ${sha256.slice(0, 16)}`,
    ]),
    ...(lessons.length > 0
      ? [
          [
            `Lessons in the prompt: ${listSome(
              lessons.map(({ id, isStale }) => (isStale ? `${id} (stale)` : id)),
              50,
            )}`,
          ],
        ]
      : []),
    ...proposed.map(({ id, text }) => [
      `The model proposes a lesson: "${shorten(text, 300)}" Read it with `,
      { code: `assay lessons show ${id}` },
    ]),
  ];
  return items.length > 0 ? [{ items }] : [];
}
