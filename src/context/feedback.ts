// assay's own words to the model. They travel in the user's role, so each says who is speaking.
import type { CheckRun } from '../core/evidence.ts';
import type { Reason } from '../core/result.ts';
import { plainText } from '../core/text.ts';
import { clip } from './clip.ts';

const OUTPUT_CHARS = 4000;

export const noteFromAssay = (text: string): string => `[assay] ${text}`;

/** The output of each check that did not pass, marked as output. */
export function failureOutputs(runs: CheckRun[], room: number, readBlob: (id: string) => Buffer): string[] {
  const failures = runs.filter((run) => !run.passed);
  const share = Math.max(400, Math.min(OUTPUT_CHARS, Math.floor(room / failures.length) - 300));
  return failures.map((run) => {
    const output = clip(plainText(readBlob(run.output).toString()).trim(), share, () => run.output);
    return `Output of ${run.name}:\n<check-output>\n${output.replace(/<(\/?check-output)/gi, '&lt;$1')}\n</check-output>`;
  });
}

export function refusal(reasons: Reason[], outputs: string[], attemptsLeft: number): string {
  const lines = reasons.map(({ message }) => `- ${message}`).join('\n');
  const next = `Attempts left: ${attemptsLeft}. Use the tools to put this right, or call blocked if it cannot be done.`;
  return noteFromAssay([`Your claim to be done was refused.\n${lines}`, ...outputs, next].join('\n\n'));
}
