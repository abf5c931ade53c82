// assay's own words to the model. They travel in the user's role, so each says who is speaking.
import type { Climbed, Plan, PlanStep } from '../core/events.ts';
import type { CheckRun } from '../core/evidence.ts';
import { plainText } from '../core/text.ts';
import { clip } from './clip.ts';

const OUTPUT_CHARS = 4000;

export const noteFromAssay = (text: string): string => `[assay] ${text}`;

export const personsNote = (text: string): string => `[From the person] ${text}`;

/** The output of each check that did not pass, marked as output. */
export function failureOutputs(runs: CheckRun[], room: number, readBlob: (id: string) => Buffer): string[] {
  const failures = runs.filter((run) => !run.passed);
  const share = Math.max(400, Math.min(OUTPUT_CHARS, Math.floor(room / failures.length) - 300));
  return failures.map((run) => {
    const output = clip(plainText(readBlob(run.output).toString()).trim(), share, () => run.output);
    return `Output of ${run.name}:\n<check-output>\n${output.replace(/<(\/?check-output)/gi, '&lt;$1')}\n</check-output>`;
  });
}

const ADVICE = {
  retry: 'Use the tools to put this right, or call blocked if it cannot be done.',
  stuck: 'Doing it again will not help. Try another way, or call blocked and say what you need.',
  fresh: 'You are starting afresh, with the files as they are. Question what the earlier tries took for granted.',
  replan: 'This approach keeps failing. First call plan with a different one, and then carry that out.',
  stronger: 'Another model made those tries, and you are taking over with the files as they are.',
};

/** For a step whose work has been undone. */
const ADVICE_ON_STEP = {
  replan: 'You are the planner now, and can change nothing. Call plan with new steps for the work that is left.',
  stronger:
    'Another model made those tries. Do this step yourself or, if the plan is at fault, call plan with new steps for the work that is left.',
};

export function setbackNote(
  { rung, reasons, step, isStuck, rolledBack }: Climbed,
  outputs: string[],
  left: number,
): string {
  const what = step === undefined ? 'Your claim to be done was refused.' : `Step ${step + 1} did not pass.`;
  const lines = reasons.map(({ message }) => `- ${message}`);
  const next = rolledBack
    ? `The work on this step was undone, and your processes were ended. ${ADVICE_ON_STEP[rung as 'replan']}`
    : `${isStuck ? '' : `Attempts left: ${left}. `}${ADVICE[isStuck && rung === 'retry' ? 'stuck' : (rung as 'retry')]}`;
  return noteFromAssay([[isStuck ? 'You are stuck.' : what, ...lines].join('\n'), ...outputs, next].join('\n\n'));
}

export function stepNote({ steps }: Plan, index: number): string {
  const { step, files, check } = steps[index] as PlanStep;
  const lines = [
    `Now do step ${index + 1} of ${steps.length}, and no later one. The planner, who is a model and not the person, wrote:`,
    step,
    files?.length && `Files: ${files.join(', ')}`,
    check && `Check: ${check}`,
    'When it is done, reply with no tool call, and assay will check it.',
  ];
  return noteFromAssay(lines.filter(Boolean).join('\n'));
}

export const NO_PLAN = {
  remind: noteFromAssay('No plan is recorded. Call plan with the steps, each with its files and its check.'),
  goOn: noteFromAssay('There is no plan, so do the whole task now. You may change files.'),
};

export const CUT_OFF = {
  begun:
    'assay was stopped during this call, so its effect is unknown. It was not run again. Look before you repeat it.',
  notBegun: 'This call was not run: assay was stopped before it.',
};

export const lostCopyNote = noteFromAssay(
  'Your working copy was lost while assay was stopped, and an earlier one has taken its place. Your latest changes may be gone: read the files again.',
);
