// The review packet: what a person needs in order to stand behind a run, derived from its ledger.
import type { Check } from '../core/contract.ts';
import type { Change } from '../core/events.ts';
import { standing } from '../core/exec.ts';
import type { RunRecord } from '../core/ports.ts';
import type { Verdict } from '../core/result.ts';
import { checkRunOn, elapsedSeconds, type State } from '../core/state.ts';
import { count, formatSeconds, headAndTail, plainText, shellQuote } from '../core/text.ts';
import type { Block, Inline } from './blocks.ts';
import { describeModel, describeUsage } from './figures.ts';
import { notChecked } from './unchecked.ts';

const TONES = {
  verified: 'good',
  failed: 'bad',
  'needs-review': 'unsure',
  blocked: 'unsure',
  stopped: 'unsure',
} as const satisfies Record<Verdict, string>;

const FAILURE_COUNT = /\b(fail(ed|ures)[:=] *[1-9]\d*|[1-9]\d* (tests? )?(failed|failures?|failing))\b/i;

/** `brief` is for the end of a run: it leaves out the output of checks that passed. */
export function packet(record: RunRecord, brief = false): Block[] {
  const { state, folder } = record;
  const { started, finished, summary, plan } = state;
  const section = (heading: string, ...blocks: Block[]): Block[] => (blocks.length > 0 ? [{ heading }, ...blocks] : []);
  const goal = section('Goal', { verbatim: headAndTail(started.contract.goal, brief ? 600 : 20_000) });
  if (!finished) {
    const line = `It is still going, or was killed. ${count(state.turns, 'turn')} so far, with ${describeModel(started.model)}.`;
    return [
      { title: `unfinished: run ${started.run}`, tone: 'unsure' },
      { line: [line] },
      ...goal,
      ...section('Record', { line: [{ code: folder }] }),
    ];
  }

  const { verdict, reasons } = finished.result;
  const why = reasons.map(({ code, message }): Inline[] => [
    { code },
    `: ${code === 'gave-up' ? 'the model says: ' : ''}${message}`,
  ]);
  const steps = plan?.steps.map(({ step, done }) => `[${done ? 'x' : ' '}] ${step}`) ?? [];
  const account = [summary, ...(brief ? [] : [steps.join('\n'), plan?.notes])].filter(Boolean).join('\n\n');
  const effort = `${count(state.turns, 'turn')}, ${count(state.attempts, 'attempt')}, ${formatSeconds(elapsedSeconds(state, finished.time))}`;
  return [
    { title: `${verdict}: run ${started.run}`, tone: TONES[verdict] },
    why.length > 0
      ? { items: why }
      : { line: ['assay ran every check on a fresh copy of the changed files, and all passed.'] },
    ...goal,
    ...section('What changed', ...changeBlocks(finished.changes, brief ? 20 : 500)),
    ...section('Checks', ...started.contract.checks.flatMap((check) => checkBlocks(record, check, brief))),
    ...section('Not checked', { items: notChecked(state).map((text) => [text]) }),
    ...section(
      "The model's own account (not evidence)",
      ...(account ? [{ verbatim: headAndTail(account, brief ? 1500 : 20_000) }] : []),
    ),
    ...section('Cost', {
      items: [
        [`Model: ${describeModel(started.model)}`],
        [`${effort}; sandbox: ${started.sandbox}`],
        [describeUsage(state.usage)],
      ],
    }),
    ...section('Next', { items: [...nextSteps(state, folder), ['Record: ', { code: folder }]] }),
  ];
}

function changeBlocks(changes: Change[], most: number): Block[] {
  if (changes.length === 0) return [{ line: ['Nothing.'] }];
  const items = changes
    .slice(0, most)
    .map(({ path, status, added, removed }): Inline[] => [
      { code: path },
      ` ${status}, ${added === null ? 'binary' : `+${added} -${removed}`}`,
    ]);
  return [{ items: changes.length > most ? [...items, [`and ${count(changes.length - most, 'more file')}`]] : items }];
}

function checkBlocks({ state, readBlob }: RunRecord, check: Check, brief: boolean): Block[] {
  const run = state.finished && checkRunOn(state, state.finished.tree, check);
  const name: Inline[] = [
    { code: check.name },
    ...(check.name === check.run ? [] : [' (', { code: check.run }, ')']),
    check.detectedFrom ? `, detected from ${check.detectedFrom}: ` : ': ',
  ];
  if (!run) return [{ line: [...name, 'not run on the final files.'] }];
  const line = [...name, `${standing(run)}; ${run.outcome}, ${formatSeconds(run.seconds)}.`];
  const whole = plainText(readBlob(run.output).toString()).trim();
  const counted = run.passed && !check.failIf ? FAILURE_COUNT.exec(whole.slice(-2000))?.[0] : undefined;
  if (counted)
    line.push(` But its output says "${counted}". If this runner exits 0 after failures, give the check a failIf.`);
  const output = brief && run.passed && !counted ? '' : whole;
  return [
    { line },
    ...(output
      ? [{ verbatim: headAndTail(output, brief ? 1500 : 6000, `; the record has it all, in blobs/${run.output}`) }]
      : []),
  ];
}

function nextSteps({ started: { run, inPlace }, finished, applied }: State, folder: string): Inline[][] {
  if (!finished?.changes.length) return [];
  const read: Inline[] = ['Read the patch: ', { code: `assay show ${run} --diff` }];
  const history = applied.map(({ time, by, forced, reason, branch }): Inline[] => [
    `Applied ${branch ? `on the branch ${branch}` : 'to the checkout'} by ${by} at ${time}${forced ? ', by force' : ''}${reason ? `: ${reason}` : '.'}`,
  ]);
  const undo: Inline[] = [
    "Discard it, from the repository's root: ",
    { code: `git apply -R ${shellQuote(`${folder}/patch.diff`)}` },
  ];
  if (inPlace) return [read, ['The change is already in the checkout.'], ...history, undo];
  if (applied.length > 0) return [read, ...history, ...(applied.some(({ branch }) => !branch) ? [undo] : [])];
  const force = finished.result.verdict === 'verified' ? '' : ' --force';
  return [
    read,
    ['Apply it: ', { code: `assay apply ${run}${force}` }, ', or add ', { code: '--branch NAME' }],
    ['Discard it: do nothing. The checkout has not been touched.'],
  ];
}
