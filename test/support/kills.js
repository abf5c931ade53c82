// A task with a refused claim, evictions and, when planned, a rollback; and a way to kill it anywhere and resume.
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { serve } from './server.js';
import { bash, call, DONE, edit, world, write } from './world.js';

const JOBS = 9;
const PER_STEP = 3;
/** Each leaves its number in a file. A command that ran twice would leave it twice. */
const job = (n) =>
  [
    bash(`sleep 0.02; echo job-${n} >> log.txt; seq ${n}000 ${n}900`),
    write(`made/${n}.txt`, `job-${n}\n${'padding\n'.repeat(200)}`),
    edit('list.txt', 'end', `job-${n}\nend`),
  ][n % 3];
const LOOK = 'cat log.txt list.txt made/* 2>/dev/null | grep job- | sort';
const has = (n) => `test $(${LOOK} | wc -l) -ge ${n}`;
const steps = (from, isSound) =>
  [1, 2, 3].slice(from).map((n) => ({ step: `Part ${n}`, check: n === 2 && !isSound ? 'false' : has(n * PER_STEP) }));

/** It keeps no state, as a request may be cut off or sent again. When in doubt, it looks before it acts. */
function model({ messages, tools }) {
  if (!tools) return { text: 'Notes.' };
  const [last, before] = [messages.at(-1), messages.at(-2)];
  const told = messages.flatMap(({ role, content }) => (role === 'user' ? content : [])).join('\n');
  const after = (text) => told.lastIndexOf(text);
  if (told.includes('planned first') && after('Now do step') < 0) return call('plan', { steps: steps(0, false) });
  if (after('You are the planner now') > after('Now do step')) return call('plan', { steps: steps(1, true) });
  const step = /Now do step (\d)/.exec(told.slice(after('Now do step')))?.[1];
  const goal = step ? step * PER_STEP : told.includes('was refused') ? JOBS : JOBS - 2;
  const isKnown = last.role === 'tool' && !/effect is unknown|evicted/.test(last.content);
  if (!isKnown) return { text: 'look', ...bash(`${LOOK}; true`) };
  const next = before.content === 'look' ? (last.content.match(/job-/g)?.length ?? 0) : Number(before.content) + 1;
  return next < goal ? { text: String(next), ...job(next) } : DONE;
}

/** `killAt` gives the milliseconds after which to kill each process in turn, or nothing to let it end. */
export async function killAndResume(isPlanned, killAt) {
  const w = world({ 'list.txt': 'end\n' });
  const { url } = await serve(model);
  const flags = ['-m', 'openai-compatible/test', '--base-url', url, '--context-window', '4000', '--check', has(JOBS)];
  const first = ['run', 'Do the jobs.', ...flags, ...(isPlanned ? ['--plan'] : [])];
  const began = Date.now();
  let [args, kills, out] = [first, 0];
  for (;;) {
    const delay = killAt(kills);
    const onStart = (child) => delay !== undefined && setTimeout(() => child.kill('SIGKILL'), delay);
    out = await w.assay([...args, '--json'], { onStart });
    const hasBegun = out.code !== 'SIGKILL' || (await w.assay(['list', '--json'])).stdout.includes('"run"');
    // One that is killed before it has a ledger, or not at all, tests nothing.
    if (out.code !== 'SIGKILL' && (kills > 0 || delay === undefined)) break;
    if (out.code !== 'SIGKILL') return killAndResume(isPlanned, killAt);
    if (hasBegun) [args, kills] = [['resume'], kills + 1];
  }
  const ms = Date.now() - began;
  expect(out.code, out.stderr).toBe(0);
  const { record } = JSON.parse(out.stdout);
  const events = readFileSync(`${record}/ledger.jsonl`, 'utf8').trim().split('\n').map(JSON.parse);
  const calls = events.filter(({ type }) => type === 'call').map(({ id }) => id);
  expect(new Set(calls).size).toBe(calls.length);
  const audit = await w.assay(['audit']);
  expect(audit.code, audit.stdout + audit.stderr).toBe(0);
  const cutOff = events.filter(({ type, text }) => type === 'result' && text.includes('effect is unknown')).length;
  const killedAfter = events.flatMap((event, at) => (event.type === 'resumed' ? events[at - 1].type : []));
  return { patch: readFileSync(`${record}/patch.diff`, 'utf8'), ms, kills, cutOff, killedAfter, events };
}
