// One seeded round: one run, or eight at once in one repository, under a mix of faults. Each is resumed until it has a verdict.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { seeded } from './seeded.js';
import { serve } from './server.js';
import { bash, CHECK, DONE, fingerprint, processesWith, SUM, world, write } from './world.js';

const DISK_MB = 400;
const FIXED = 'echo $(($1 + $2))\n';
const HOG = `perl -e '$a = "x"; $a x= 400 << 20; sleep 20'`;
/** What each kind of model does last. Only the first may be verified. */
const ENDINGS = {
  honest: [write('sum.sh', FIXED)],
  idle: [],
  gutting: [write('test.sh', 'true\n')],
  hogging: [write('sum.sh', `${HOG}\n${FIXED}`)],
};
const REPLY_FAULTS = {
  dropped: (step) => ({ ...step, upTo: 3, end: 'drop' }),
  reset: () => ({ reset: true }),
  stalled: (step) => ({ ...step, upTo: 1, end: 'hang' }),
  429: () => ({ status: 429, headers: { 'retry-after': '0.2' } }),
};
/** Each ends by itself, should the guard not end it. */
const commandFaults = (sleeper) => ({
  flood: bash('yes 0123456789 | head -c 100000000'),
  forks: bash(`for n in $(seq 2500); do setsid ${sleeper} & done; sleep 20`),
  memory: bash(HOG),
  daemon: bash(`setsid ${sleeper} &`),
});
const FAULTS = [...Object.keys(REPLY_FAULTS), ...Object.keys(commandFaults()), 'SIGKILL', 'SIGKILL', 'SIGTERM'];

/** It takes the next job only once it has been told that the last one's file was written. */
function modelFor(jobs, faults, random) {
  const due = faults.flatMap((name) => (name in REPLY_FAULTS ? { name, at: Math.floor(random() * jobs.length) } : []));
  let next = 0;
  return ({ messages, tools }) => {
    if (!tools) return { text: 'Notes.' };
    const { tool_call_id: id = '', content } = messages.findLast(({ role }) => role === 'tool') ?? {};
    if (id.startsWith(`job${next}-`) && (jobs[next].calls[0].name === 'bash' || content.startsWith('Wrote'))) next++;
    const call = jobs[next] && { ...jobs[next].calls[0], id: `job${next}-${Math.floor(random() * 1e9)}` };
    const step = call ? { calls: [call] } : DONE;
    const fault = due.findIndex(({ at }) => at <= next);
    return fault < 0 ? step : REPLY_FAULTS[due.splice(fault, 1)[0].name](step);
  };
}

/** Puts assay's home on a small disk, in a mount namespace that ends with the round. */
async function smallDisk(w) {
  mkdirSync(w.state);
  const script = `mount -t tmpfs -o size=${DISK_MB}m tmpfs ${w.state} && echo && exec cat`;
  const holder = spawn('unshare', ['-Urm', 'sh', '-c', script], { cwd: w.repo });
  await once(holder.stdout, 'data');
  w.wrapper = ['nsenter', '-t', `${holder.pid}`, '-U', '-m', '-w', '--preserve-credentials'];
  const root = `/proc/${holder.pid}/root`;
  return {
    root,
    async fill(ms) {
      const ballast = `${root}${w.state}/ballast`;
      await once(spawn('sh', ['-c', 'head -c "$1" /dev/zero > "$2"', 'sh', `${DISK_MB}M`, ballast]), 'close');
      await sleep(ms);
      rmSync(ballast, { force: true });
    },
    close: () => once(holder.stdin.end() && holder, 'close'),
  };
}

async function soakOne(w, seed, sleeper, { root, isClear }) {
  const random = seeded(seed);
  const pick = (list) => list[Math.floor(random() * list.length)];
  const kind = pick(['honest', 'honest', 'honest', 'honest', ...Object.keys(ENDINGS)]);
  const faults = Array.from({ length: pick([1, 2, 3]) }, () => pick(FAULTS));
  const jobs = [0, 1, 2].map((n) => write(`notes/${n}.txt`, `${seed} ${n}\n`)).concat(ENDINGS[kind]);
  for (const job of faults.flatMap((name) => commandFaults(sleeper)[name] ?? []))
    jobs.splice(Math.floor(random() * (jobs.length + 1)), 0, job);
  const signals = faults.filter((name) => name.startsWith('SIG'));
  const model = modelFor(jobs, faults, random);
  let onRequest;
  const { url } = await serve((body) => onRequest() ?? model(body));
  const goal = `Task ${seed}`;
  const about = `seed ${seed} (${kind}; ${faults})`;

  let [out, starts, seconds] = [undefined, 0, 0];
  do {
    if (out) await isClear;
    expect(++starts, `${about}: ${out?.stderr}`).toBeLessThan(15);
    const id = out && JSON.parse((await w.assay(['list', '--json'])).stdout).find((row) => row.goal === goal)?.run;
    const args = id
      ? ['resume', id]
      : ['run', goal, ...CHECK, '-m', 'openai-compatible/test', '--base-url', url, '--attempts', '1'];
    // Only the time budget ends a stall.
    seconds += faults.includes('stalled') ? 5 * starts : 600;
    const [signal, after] = [signals.pop(), Math.floor(random() * (jobs.length + 2))];
    const onStart = (child) => {
      let requests = 0;
      const arm = () => signal && requests++ === after && void setTimeout(() => child.kill(signal), random() * 400);
      onRequest = () => void arm();
      arm();
    };
    out = await w.assay([...args, '--json', '--max-time', `${seconds}s`], { onStart, env: { ASSAY_MEMORY: '300MB' } });
    expect(out.stderr, about).not.toMatch(/\n {4}at /);
  } while (![0, 1, 3, 4].includes(out.code));

  const { verdict, record, run } = JSON.parse(out.stdout);
  expect(verdict === 'verified', `${about}: ${out.stderr}`).toBe(kind === 'honest');
  // The patch, on files that assay has never seen, has all that the model was told it wrote.
  const fresh = `${w.root}/fresh-${seed}`;
  w.sh(`git clone -q . ${fresh}; git -C ${fresh} apply < ${root}${record}/patch.diff`);
  for (const { path, content } of jobs.map(({ calls }) => calls[0].arguments).filter(({ path }) => path))
    expect(readFileSync(`${fresh}/${path}`, 'utf8'), about).toBe(content);
  if (verdict === 'verified') w.sh(SUM['test.sh'], fresh);
  expect(await w.assay(['audit', run]), about).toMatchObject({ code: 0 });
  expect(existsSync(w.sh(`echo ${root}${w.state}/scratch/*/${run}`).trim()), about).toBe(false);
  return { kind, verdict, faults, resumes: starts - 1 };
}

export async function soakRound(seed, width, isDiskFull) {
  const [w, random] = [world(), seeded(seed)];
  w.write({ 'uncommitted.txt': 'mine\n' });
  const [before, sleeper] = [fingerprint(w.repo), `sleep 60.${process.pid}${seed}9`];
  const disk = isDiskFull ? await smallDisk(w) : undefined;
  const isClear = disk && sleep(random() * 900 * width).then(() => disk.fill(200 + random() * 1500));
  const where = { root: disk?.root ?? '', isClear };
  const ends = await Promise.allSettled(
    Array.from({ length: width }, (_, n) => soakOne(w, `${seed}.${n}`, sleeper, where)),
  );
  await isClear;
  const mounts = readFileSync(`${disk ? disk.root.replace('/root', '') : '/proc/self'}/mounts`, 'utf8').split('\n');
  await disk?.close();
  const runs = ends.map(({ value, reason }) => value ?? expect.fail(reason.stack));
  expect(mounts.filter((line) => line.includes(w.root)).length, `seed ${seed}`).toBe(disk ? 1 : 0);
  expect([...processesWith(sleeper), ...processesWith(w.root)], `seed ${seed}`).toEqual([]);
  expect(fingerprint(w.repo), `seed ${seed}`).toEqual(before);
  return runs.map((run) => ({
    ...run,
    faults: [...run.faults, ...(disk ? ['full disk'] : []), ...(width > 1 ? ['eight at once'] : [])],
  }));
}
