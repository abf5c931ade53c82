// The GitHub Action's main step. Inputs come as variables and go on as arguments, so no shell reads them.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

/** GitHub drops a step's summary if it is any larger. */
const SUMMARY_BYTES = 1024 * 1024;
const LOG = 1;
/** The pull request's author can read the log, the summary and the annotations. */
const FOR_AUTHOR = '--hide-held-out';

const input = (name) => (process.env[`INPUT_${name}`] ?? '').trim();
const linesOf = (name) => input(name).match(/\S(.*\S)?/g) ?? [];
const log = (text) => writeSync(LOG, `${text}\n`);
const env = { ASSAY_HOME: join(process.env.RUNNER_TEMP, 'assay'), ...process.env, GIT_TERMINAL_PROMPT: '0' };

/** Both streams of the log are one here, so that nothing can land outside the guard below. */
const run = (program, args, stdout = 'pipe') =>
  spawnSync(program, args, { env, stdio: ['ignore', stdout, LOG], maxBuffer: Number.POSITIVE_INFINITY });
const assay = (args, stdout) => run(process.execPath, [join(import.meta.dirname, '../dist/assay.js'), ...args], stdout);

/** The runner obeys no command, of either form, until it sees a token that the pull request cannot know. */
function withCommandsOff(act) {
  const token = randomUUID();
  log(`::stop-commands::${token}`);
  try {
    return act();
  } finally {
    log(`\n::${token}::`);
  }
}

/** If this fails, `verify` names the remedy. */
function deepen(revisions) {
  if (String(run('git', ['rev-parse', '--is-shallow-repository']).stdout).trim() !== 'true') return;
  const commits = revisions.filter((revision) => /^[0-9a-f]{40,64}$/.test(revision));
  log('This is a shallow clone, so its history is being fetched.');
  run('git', ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--unshallow', 'origin', ...commits]);
}

function verify(base, head) {
  deepen([base, head]);
  const { stdout, status } = assay([
    'verify',
    '--json',
    FOR_AUTHOR,
    `--base=${base}`,
    ...(head ? [`--head=${head}`] : []),
    ...linesOf('CHECKS').map((check) => `--check=${check}`),
    ...linesOf('FLAGS').map((line) => line.replace(/^(--[\w-]+)\s+/, '$1=')),
  ]);
  return { result: String(stdout).startsWith('{') ? JSON.parse(stdout) : undefined, status };
}

/** Cut at a line end, where all that can be left open is a fence, and what is in that stays text. */
function fitted(markdown) {
  if (markdown.length <= SUMMARY_BYTES) return markdown;
  const notice = Buffer.from('> The packet is cut short to fit here. The record has all of it, as `packet.md`.\n\n');
  return Buffer.concat([
    notice,
    markdown.subarray(0, markdown.lastIndexOf('\n', SUMMARY_BYTES - notice.length - 1) + 1),
  ]);
}

function hasHeldOut({ record }) {
  const [started] = readFileSync(join(record, 'ledger.jsonl'), 'utf8').split('\n', 1);
  return JSON.parse(started).contract.checks.some(({ hidden }) => hidden);
}

function fail(message) {
  log(`::error title=assay::${message}`);
  appendFileSync(process.env.GITHUB_STEP_SUMMARY, `# assay gave no verdict\n\n${message}\n`);
  return 2;
}

function main() {
  const isStrict = input('FAIL_ON_NEEDS_REVIEW').toLowerCase();
  if (!['true', 'false'].includes(isStrict)) return fail('The input fail-on-needs-review must be true or false.');
  if (!input('BASE')) return fail('This event has no pull request. Name what to compare with, in the input base.');
  const { result, status } = withCommandsOff(() => verify(input('BASE'), input('HEAD')));
  if (!result) return fail("The step's log has the cause and the remedy.");
  appendFileSync(
    process.env.GITHUB_OUTPUT,
    `verdict=${result.verdict}\nrecord=${result.record}\nheld-out=${hasHeldOut(result)}\n`,
  );
  appendFileSync(process.env.GITHUB_STEP_SUMMARY, fitted(assay(['show', result.run, '--markdown', FOR_AUTHOR]).stdout));
  assay(['show', result.run, '--annotations', FOR_AUTHOR], LOG);
  return result.verdict === 'needs-review' && isStrict === 'false' ? 0 : (status ?? 1);
}

process.exitCode = main();
