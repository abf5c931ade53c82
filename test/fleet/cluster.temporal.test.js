import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFailed, onTestFinished, test } from 'vitest';
import { makers, making, runFleet, serveByGoal, withTasks } from '../support/fleet.js';
import {
  bareRemote,
  begin,
  lacksTemporal,
  privateNetwork,
  startServer,
  startWorker,
  until,
} from '../support/temporal.js';
import { bash, fingerprint, lacks, world } from '../support/world.js';

const NAMES = Array.from({ length: 17 }, (_, at) => `t${at}`);
const listing = (name) => ({ name, goal: `Add <${name}>.`, checks: [`grep ${name} list`], after: ['t0'] });
/** The two that add to the list conflict, so one is repaired. */
const TASKS = [
  ...NAMES.map((name) => making(name)),
  listing('one'),
  listing('two'),
  making('all', { after: ['t1', 't2'] }),
];
const SCRIPTS = {
  ...makers(NAMES),
  '<one>': [bash('echo one >> list; sort -o list list')],
  '<two>': [bash('echo two >> list; sort -o list list')],
  '<all>': [bash('cat t*.txt > all.txt')],
};
const treeOf = ({ merged }) =>
  JSON.parse(readFileSync(join(merged.record, 'ledger.jsonl'), 'utf8').trim().split('\n').at(-1)).tree;

test.skipIf(lacksTemporal || lacks('unshare -Urn ip link add hub type bridge'))(
  'twenty tasks on three workers outlive a worker and the coordinator, and merge as on one machine',
  async () => {
    const w = world({ list: 'a list\n' });
    const before = fingerprint(w.repo);
    const alone = await runFleet(w, TASKS, (await serveByGoal(SCRIPTS)).flags);
    expect(alone.code).toBe(0);

    const net = await privateNetwork();
    const [server, remote] = [await startServer(net), bareRemote(w)];
    onTestFinished(server.stop);
    const daemon = join(w.sh('git --exec-path').trim(), 'git-daemon');
    net.run(daemon, `--listen=${net.ip}`, `--base-path=${w.root}`, '--export-all', '--enable=receive-pack');
    let [lost, gate] = [];
    const { url, seen } = await serveByGoal(SCRIPTS, (key, { model }) => {
      if (model !== 'doomed') return gate;
      lost = key;
      return new Promise(() => {});
    });
    const flags = ['--temporal', server.address, '--remote', `git://${net.ip}/remote.git`];
    const address = ['--base-url', await net.relay(url, join(w.root, 'model.sock'))];
    // No worker sees the coordinator's files, or the remote's.
    const apart = ['unshare', '-m', 'sh', '-c', `mount -t tmpfs none ${w.root} && exec "$@"`, 'sh'];
    const workers = [];
    for (const name of ['doomed', 'second', 'third'])
      workers.push(
        startWorker([...flags, ...address, '-m', `openai-compatible/${name}`], {
          wrapper: [...(await net.host()), ...apart],
        }),
      );
    for (const worker of workers) await worker.ready();

    w.wrapper = await net.host();
    const first = begin(w, ['fleet', join(w.root, 'fleet.yaml'), '--json', ...flags]);
    onTestFailed(() => console.error([first, ...workers].map(({ log }) => log).join('\n')));
    await until(() => lost).toBeDefined();
    workers[0].kill();
    await until(() => new Set(seen.map(({ key }) => key)).size).toBeGreaterThan(8);
    let open;
    gate = new Promise((resolve) => (open = resolve));
    const asked = seen.length;
    await until(() => seen.length).toBeGreaterThan(asked);
    first.kill();
    expect((await first.done).code).toBe('SIGKILL');
    open();
    const out = withTasks(await w.assay(['resume', '--json']));

    expect([out.code, out.merged.verdict, treeOf(out)], out.stderr).toEqual([0, 'verified', treeOf(alone)]);
    const begun = seen.filter(({ body, text }) => body.messages.length === 2 && !text.includes('merged since'));
    expect(begun.map(({ key }) => key).sort()).toEqual([...Object.keys(SCRIPTS), lost].sort());
    const kinds = out.merged.children.map(({ kind }) => kind).filter((kind) => kind !== 'merge');
    expect(kinds.sort()).toEqual(['repair', ...Array(20).fill('task')]);
    expect(new Set(Object.values(out.tasks).map(({ harness }) => harness.models.work)).size).toBe(2);
    expect([remote.refs(), fingerprint(w.repo)]).toEqual(['', before]);
    expect((await w.assay(['audit'])).code).toBe(0);
    for (const worker of workers.slice(1)) {
      worker.kill('SIGTERM');
      expect((await worker.done).code).toBe(0);
      expect(readdirSync(join(worker.w.state, 'scratch/workers'))).toEqual([]);
    }
  },
  240_000,
);
