// One run of one peer against one script: the throwaway HOME, the process, and what it used.
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { INSIDE } from './isolate.mjs';
import { PORT } from './peers.mjs';
import { decode, serve } from './server.mjs';

const PROMPT = 'Fix the failing test in this repository.';
// Peers and their commands get <peers>/node24, so a Node-based peer does not depend on the host's.
const PATH = `${INSIDE.peers}/node24/bin:/usr/bin:/bin`;

const DOTFILES = {
  '.gitconfig': '[user]\nname = race\nemail = race@example.invalid\n',
  '.npmrc': 'update-notifier=false\n',
};
const REPO = {
  'package.json': { name: 'demo', private: true, type: 'module', scripts: { test: 'node sum.test.js' } },
  'sum.js': 'export const sum = (a, b) => a - b;\n',
  'sum.test.js': "import assert from 'node:assert';\nimport { sum } from './sum.js';\nassert.equal(sum(2, 2), 4);\n",
};

export function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
}

/** A new HOME holding the peer's configuration and a three-file git repository whose test fails. */
export function makeHome(peer) {
  const home = fs.mkdtempSync(`${INSIDE.home}/u`);
  const repo = `${home}/repo`;
  const env = { HOME: home, PATH, SHELL: '/bin/bash', LANG: 'C.UTF-8', TERM: 'dumb', USER: 'race', ...peer.env };
  writeFiles(home, { ...DOTFILES, ...peer.files });
  for (const [to, from] of Object.entries(peer.links ?? {})) {
    for (const name of fs.readdirSync(path.join(INSIDE.peers, from)))
      fs.symlinkSync(path.join(INSIDE.peers, from, name), path.join(home, to, name));
  }
  writeFiles(repo, REPO);
  execFileSync('sh', ['-c', 'git init -q -b main && git add . && git commit -qm init'], { cwd: repo, env });
  return { peer, home, repo, env, bin: path.join(INSIDE.peers, peer.dir, peer.bin) };
}

/** Disk used under these folders, hard links counted once. */
export function diskMb(...dirs) {
  const total = execFileSync('du', ['-skc', ...dirs], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .at(-1);
  return Number.parseInt(total, 10) / 1024;
}

// Processes come and go between listing /proc and reading it.
function proc(pid, file) {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}
// In our PID namespace, everything but PID 1 and ourselves was started by the peer.
const peerPids = () =>
  fs
    .readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 1 && pid !== process.pid);
// Proportional set size, so that pages shared within the tree are counted once.
const treeMb = () =>
  peerPids().reduce((kb, pid) => kb + Number(/^Pss:\s+(\d+)/m.exec(proc(pid, 'smaps_rollup'))?.[1] ?? 0), 0) / 1024;
// cutime + cstime (10 ms ticks) of our children and of the orphans PID 1 reaped.
export const reapedCpu = () =>
  [1, process.pid]
    .flatMap((pid) => proc(pid, 'stat').split(') ')[1].split(' ').slice(13, 15))
    .reduce((s, n) => s + n / 100, 0);

async function killPeerProcesses() {
  for (let pids = peerPids(); pids.length > 0; pids = peerPids()) {
    for (const pid of pids)
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        /* already gone */
      }
    await sleep(10);
  }
}

/** Times a command to its exit. Sampling memory disturbs timings, so it is off unless `sampleMs` is set. */
export async function execute({ repo, env }, bin, args, { timeoutMs = 60_000, sampleMs = 0 } = {}) {
  const result = { output: '', timedOut: false, peakMb: 0 };
  const cpuBefore = reapedCpu();
  const started = performance.now();
  const child = spawn(bin, args, { cwd: repo, env, stdio: ['ignore', 'pipe', 'pipe'] });
  for (const stream of [child.stdout, child.stderr])
    stream.on('data', (d) => (result.output = (result.output + d).slice(-4000)));
  const sampler = sampleMs && setInterval(() => (result.peakMb = Math.max(result.peakMb, treeMb())), sampleMs);
  const timer = setTimeout(() => {
    result.timedOut = true;
    child.kill('SIGKILL');
  }, timeoutMs);
  result.exit = await new Promise((resolve, reject) =>
    child.on('error', reject).on('exit', (code, signal) => resolve(code ?? signal)),
  );
  result.wallMs = performance.now() - started;
  clearTimeout(timer);
  clearInterval(sampler);
  await sleep(100); // let children that are already on their way out finish
  result.survivors = peerPids()
    .map((pid) => proc(pid, 'cmdline').replaceAll('\0', ' ').trim())
    .filter(Boolean);
  await killPeerProcesses();
  return { ...result, started, cpuS: reapedCpu() - cpuBefore };
}

/** Runs the peer headless against `steps`. A step's `shell` becomes that peer's own tool call. */
export async function run(site, steps, options) {
  const server = await serve(
    PORT,
    steps.map((step) => (step.shell ? { ...step, call: site.peer.shell(step.shell) } : step)),
  );
  const result = await execute(site, site.bin, [...site.peer.args, PROMPT], options).finally(server.close);
  const main = server.log.filter((r) => r.kind === 'main');
  return {
    ...result,
    main,
    log: server.log,
    /** From the end of each reply to the last byte of the next main-loop request. */
    gaps: main.slice(1).map((request, i) => request.received - main[i].replied),
    /** What the model was told about step i's tool call. After a compaction, only the side request has it. */
    resultOf(i) {
      if (!main[i + 1]) return undefined;
      const later = server.log.slice(server.log.indexOf(main[i]) + 1, server.log.indexOf(main[i + 1]) + 1);
      return later
        .filter((r) => r.kind !== 'other')
        .map((r) => decode(r).results.get(main[i].callId))
        .find((text) => text !== undefined);
    },
  };
}
