// A real Temporal server, workers with homes of their own, and a private network to put them on.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { lacks, world, writeFiles } from './world.js';

export const lacksTemporal = lacks('temporal --version && test -d node_modules/@temporalio/worker');
export const until = (look) => expect.poll(look, { timeout: 60_000, interval: 100 });

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** `wrapper` enters a namespace. The caller stops it. */
export async function startServer({ ip = '127.0.0.1', wrapper = [], settings = [] } = {}) {
  const [home, port] = [mkdtempSync(join(tmpdir(), 'assay-temporal-')), await freePort()];
  const [program, ...words] = [...wrapper, 'temporal'];
  const [env, address] = [{ PATH: process.env.PATH, HOME: home }, `${ip}:${port}`];
  const ask = (...args) =>
    execFileSync(program, [...words, ...args, '--address', address], { env, encoding: 'utf8', stdio: 'pipe' });
  // Its parts find each other on loopback, so in a private network it listens on all of that one's addresses.
  const flags = ['--headless', '--ip', wrapper.length > 0 ? '0.0.0.0' : ip, '--port', `${port}`];
  flags.push(...settings.flatMap((setting) => ['--dynamic-config-value', setting]));
  const child = spawn(program, [...words, 'server', 'start-dev', ...flags], { env, stdio: 'ignore' });
  for (const end = Date.now() + 30_000; ; await new Promise((resolve) => setTimeout(resolve, 200))) {
    try {
      ask('operator', 'namespace', 'describe', '-n', 'default');
      break;
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
  const stop = () => {
    child.kill('SIGKILL');
    rmSync(home, { recursive: true, force: true });
  };
  return { address, port, ask, stop };
}

/** Starts a command of assay's, and does not wait for it. */
export function begin(w, args, options) {
  const going = { log: '' };
  going.done = w.assay(args, {
    ...options,
    onStart(child) {
      going.kill = (signal = 'SIGKILL') => child.kill(signal);
      child.stderr.on('data', (text) => (going.log += text));
    },
  });
  onTestFinished(() => going.kill() && going.done);
  return going;
}

/** With no `files`, it starts outside any repository. */
export function startWorker(flags, { files, config, env, wrapper = [] } = {}) {
  const w = Object.assign(world(files ?? {}, { git: Boolean(files) }), { wrapper });
  if (config) writeFiles(w.state, { 'config.yaml': config });
  const going = begin(w, ['worker', ...flags], { env, cwd: files ? w.repo : w.home });
  return Object.assign(going, { w, ready: () => until(() => going.log).toContain('Taking tasks') });
}

export function bareRemote(w) {
  const path = join(w.root, 'remote.git');
  w.sh(`git init -q --bare ${path}`);
  return { path, refs: () => w.sh('git for-each-ref', path) };
}

/** A bridge in a namespace of its own, which leads nowhere else. `host()` adds a namespace on it. */
export async function privateNetwork() {
  const run = ([program, ...words]) => {
    const child = spawn(program, words, { env: { PATH: process.env.PATH }, stdio: 'ignore' });
    onTestFinished(() => void child.kill('SIGKILL'));
    return child;
  };
  const hold = async (command) => {
    const { pid } = run([...command, 'sleep', '600']);
    await until(() => readFileSync(`/proc/${pid}/comm`, 'utf8')).toBe('sleep\n');
    const wrapper = ['nsenter', '-t', `${pid}`, '-U', '-n', '--preserve-credentials'];
    return { pid, wrapper, sh: (script) => execFileSync('nsenter', [...wrapper.slice(1), 'sh', '-ec', script]) };
  };
  const [hub, ip] = [await hold(['unshare', '-Urn']), '10.77.0.1'];
  hub.sh(`ip link set lo up; ip link add hub type bridge; ip addr add ${ip}/24 dev hub; ip link set hub up`);
  let hosts = 1;
  return {
    ip,
    wrapper: hub.wrapper,
    run: (...command) => run([...hub.wrapper, ...command]),
    async host() {
      const [{ pid, wrapper, sh }, n] = [await hold([...hub.wrapper, 'unshare', '-n']), ++hosts];
      hub.sh(`ip link add to${n} type veth peer name eth0 netns ${pid}; ip link set to${n} master hub up`);
      sh(`ip link set lo up; ip addr add 10.77.0.${n}/24 dev eth0; ip link set eth0 up`);
      return wrapper;
    },
    /** Brings a server on the test's own loopback onto the bridge, through a Unix socket. */
    async relay(url, socket) {
      const { port } = new URL(url);
      const pass = (from, to) => from.on('error', () => to.destroy()).pipe(to);
      const outside = createServer((near) => {
        const far = connect(port, '127.0.0.1');
        pass(near, far);
        pass(far, near);
      });
      await once(outside.listen(socket), 'listening');
      onTestFinished(() => void outside.close());
      const inside = `const pass = ${pass}; net.createServer((near) => { const far = net.connect('${socket}'); pass(near, far); pass(far, near); }).listen(${port}, '${ip}')`;
      this.run(process.execPath, '-e', inside);
      return url.replace('127.0.0.1', ip);
    },
  };
}
