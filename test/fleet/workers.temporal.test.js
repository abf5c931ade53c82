import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import * as http2 from 'node:http2';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { makers, making, runFleet, serveByGoal, withTasks } from '../support/fleet.js';
import { serve } from '../support/server.js';
import { bareRemote, begin, freePort, lacksTemporal, startServer, startWorker, until } from '../support/temporal.js';
import { bash, DONE, world, write, writeFiles } from '../support/world.js';

test('without the packages, the error says how to add them', async () => {
  const w = world();
  for (const name of ['dist', 'package.json', 'node_modules/@vscode'])
    cpSync(name, join(w.root, 'assay', name), { recursive: true });
  w.binary = join(w.root, 'assay/dist/assay.js');
  const at = ['--temporal', `127.0.0.1:${await freePort()}`];
  for (const out of [await w.assay(['worker', ...at]), await runFleet(w, [making('a')], [...at, '--remote', w.root])])
    expect([out.code, out.stderr]).toEqual([2, expect.stringMatching(/npm install .*@temporalio\/worker@/)]);
});

test.each([
  [['--temporal', 'localhost:1'], 'needs --remote'],
  [['--remote', '/r'], 'goes with --temporal'],
  [['--temporal', 'http://localhost:1', '--remote', '/r'], 'takes HOST:PORT'],
  [['--temporal', 'localhost:1', '--remote', 'origin'], 'takes a URL'],
])('%j is refused', async (flags, message) => {
  expect(await runFleet(world(), [making('a')], flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

describe.skipIf(lacksTemporal)('on a real server', () => {
  let server;
  let queues = 0;
  beforeAll(async () => {
    server = await startServer();
    return server.stop;
  }, 60_000);

  function site(files, address = server.address) {
    const w = world(files);
    const [remote, at] = [bareRemote(w), ['--temporal', address, '--queue', `queue-${++queues}`]];
    const flags = [...at, '--remote', remote.path];
    const beginFleet = (tasks) => {
      writeFiles(w.root, { 'fleet.yaml': { tasks } });
      return begin(w, ['fleet', join(w.root, 'fleet.yaml'), '--json', ...flags]);
    };
    return { w, remote, at, flags, beginFleet };
  }
  const resumed = async (w, ...flags) => withTasks(await w.assay(['resume', '--json', ...flags]));
  const reasonOf = (task) => task.reasons.map(({ message }) => message).join();

  test('all that a task needs travels by git, and its record serves like a local one', async () => {
    const { w, at, flags } = site({
      'AGENTS.md': 'Mind the ospreys.\n',
      '.assay/skills/tidy/SKILL.md': '---\ndescription: Tidies the kestrels.\n---\nTidy.\n',
    });
    writeFiles(w.root, {
      'held/check.sh': 'grep a a.txt\n',
      reference: '2\n',
      'b.yaml': { replies: [write('b.txt', 'b'), DONE] },
    });
    const model = await serveByGoal({ '<a>': [bash('git status --short; cat lent/note'), write('a.txt', 'a\n')] });
    const worker = startWorker([...at, ...model.flags], {
      files: { '.gitignore': 'lent\n', 'lent/note': 'borrowed', 'AGENTS.md': 'Mind the herons.' },
    });
    const checks = [
      { run: 'sh check.sh', hidden: 'held' },
      { run: 'wc -c < a.txt', expect: { file: 'reference' } },
    ];
    w.write({ '.gitignore': 'lent\n' });
    const out = await runFleet(
      w,
      [making('a', { checks }), making('b', { models: { work: `scripted/${w.root}/b.yaml` } })],
      flags,
    );
    expect([out.code, out.merged.changed], out.stderr + worker.log).toEqual([0, ['a.txt', 'b.txt']]);
    expect(model.seen.at(-1).text).toMatch(/ospreys.*kestrels.*borrowed/);
    expect(model.seen.at(-1).text).not.toContain('herons');

    const { run, record } = out.tasks.a;
    expect(record).toBe(join(out.merged.record, 'children', run));
    expect(JSON.parse((await w.assay(['show', run, '--json'])).stdout).record).toBe(record);
    for (const args of [['--rerun'], [run, '--rerun', '--key', join(worker.w.state, 'keys/signer.pub')]])
      expect((await w.assay(['audit', ...args])).code).toBe(0);
    expect([(await w.assay(['apply'])).code, w.read('a.txt')]).toEqual([0, 'a\n']);
    const history = server.ask('workflow', 'show', '-o', 'json', '-w', `assay-${out.merged.run}-${run}-0-0`);
    const payloads = [...history.matchAll(/"data": ?"([^"]+)"/g)].map(([, data]) => JSON.parse(atob(data)));
    const ticket = {
      fleet: out.merged.run,
      commit: expect.stringMatching(/^\w{40}$/),
      key: expect.stringMatching(/^[\da-f]{64}$/),
      remote: flags.at(-1),
    };
    expect(payloads).toEqual([ticket, ticket, ticket.commit, ticket.commit]);
  });

  test("a job gets no more than the worker's owner allows", async () => {
    const { w, at, flags } = site();
    const theirs = await serve([write('open.txt', 'x')]);
    const env = { ASSAY_API_KEY: 'made-up-key-1', ANTHROPIC_API_KEY: 'made-up-key-2', TOKEN: 'made-up-token' };
    startWorker([...at, '--allow-env', 'TOKEN'], { env });
    const models = { work: 'openai-compatible/test' };
    const hooks = { SessionStart: [{ hooks: [{ command: `touch ${w.root}/hooked` }] }] };
    const tasks = [
      making('open', {
        models,
        allow: { env: ['TOKEN'] },
        checks: ['test -s open.txt && test -n "$TOKEN"'],
      }),
      making('key', { models: { work: 'anthropic/claude-sonnet-4-5' } }),
      making('variable', { models, allow: { env: ['ASSAY_API_KEY'] } }),
      making('host', { models, allow: { setup: [new URL(theirs.url).host] } }),
      making('hook', { models, hooks }),
    ];
    const out = await runFleet(w, tasks, [...flags, '--base-url', theirs.url, '--sandbox', 'none'], {
      env: { TOKEN: 'mine' },
    });
    expect(out.tasks.open, out.stderr).toMatchObject({ merged: true, harness: { sandbox: 'bubblewrap' } });
    expect(['key', 'variable', 'host', 'hook'].map((name) => reasonOf(out.tasks[name]))).toEqual(
      ['only where its owner says', '--allow-env ASSAY_API_KEY', '--allow-host', 'outside the sandbox'].map((text) =>
        expect.stringContaining(text),
      ),
    );
    expect([theirs.requests.length, JSON.stringify(theirs.requests).includes('made-up')]).toEqual([2, false]);
    expect(readdirSync(w.root)).not.toContain('hooked');
  });

  test("the worker's own address is held to a task's sensitivity", async () => {
    const { w, at, flags } = site();
    startWorker([
      ...at,
      '-m',
      'openai-compatible/test',
      '--base-url',
      `http://0.0.0.0:${await freePort()}/v1`,
      '--context-window',
      '99999',
    ]);
    const out = await runFleet(w, [making('a', { sensitivity: 'local' })], flags);
    expect(reasonOf(out.tasks.a)).toMatch(/sensitivity: local.*0.0.0.0/);
  });

  test("a remote's credential reaches neither the queue nor the record", async () => {
    const { w, at, remote } = site();
    const url = `http://me:made-up-password@127.0.0.1:${await freePort()}/relay.git`;
    const refused = await runFleet(w, [making('a')], [...at, '--remote', url]);
    expect([refused.code, refused.stderr.includes('made-up')]).toEqual([2, false]);
    w.sh(`git config --global url.${remote.path}.insteadOf ${url}`);
    const worker = startWorker(at);
    const going = begin(w, ['fleet', join(w.root, 'fleet.yaml'), ...at, '--remote', url]);
    await until(() => worker.log).toContain('Pass --remote');
    going.kill('SIGINT');
    await going.done;
    expect(w.sh(`grep -rl made-up ${w.state} || true`)).toBe('');
    expect((await resumed(w)).stderr).toContain('Give it again with --remote');
  });

  test('a shared budget is never overspent, and a resume goes on from the files', async () => {
    const { w, at, flags } = site();
    const steps = (name) => [bash(`echo x >> ${name}.log`), bash(`echo x >> ${name}.log`), write(`${name}.txt`, 'x')];
    const model = await serveByGoal({ '<a>': steps('a'), '<b>': steps('b'), '<c>': steps('c') });
    startWorker([...at, ...model.flags, '--parallel', '2']);
    const out = await runFleet(
      w,
      ['a', 'b', 'c'].map((name) => making(name)),
      [...flags, '--max-turns', '2'],
    );
    expect([out.code, model.seen.length, out.merged.harness.turns]).toEqual([5, 2, 2]);
    const later = await resumed(w, '--max-turns', '40', '--apply');
    expect([later.code, later.merged.harness.turns, later.tasks.a.usage.input]).toEqual([0, model.seen.length, 500]);
    expect([w.read('a.log'), (await w.assay(['audit'])).code]).toEqual(['x\nx\nx\n', 0]);
  });

  test('it says when no worker polls; a cancel ends the workflows; a worker that stops gives its task back', async () => {
    const { w, at, remote, beginFleet } = site();
    const running = () =>
      server.ask('workflow', 'list', '-q', `TaskQueue='${at[3]}' and ExecutionStatus='Running'`).trim();
    const waiting = beginFleet([making('a')]);
    await until(() => waiting.log).toContain('No worker is taking tasks');
    waiting.kill('SIGINT');
    expect((await waiting.done).code).toBe(130);
    await until(running).toBe('');

    const model = await serveByGoal({ '<a>': [write('a.txt', 'a'), () => new Promise(() => {})] });
    const [first, again] = [startWorker([...at, ...model.flags]), begin(w, ['resume', '--json'])];
    await until(() => model.seen.length).toBe(2);
    first.kill('SIGTERM');
    startWorker([...at, ...model.flags]);
    expect([(await first.done).code, readdirSync(join(first.w.state, 'scratch/workers'))]).toEqual([0, []]);
    await until(() => model.seen.length).toBe(4);
    again.kill('SIGINT');
    const { code, tasks } = withTasks(await again.done);
    expect([code, tasks.a.verdict, tasks.a.changed, remote.refs()]).toEqual([130, 'stopped', ['a.txt'], '']);
    await until(running).toBe('');
  });

  test('a record that is not as it was sealed is refused, and work outlives a remote that goes away', async () => {
    const { w, at, remote, flags } = site();
    const model = await serveByGoal(makers(['a']));
    const worker = startWorker([...at, ...model.flags]);
    const git = w.sh('command -v git').trim();
    const behaving = (script) => w.shim({ git: `#!/bin/sh\ncase " $* " in ${script};; esac\nexec ${git} "$@"\n` });
    behaving(`*" checkout-index "*) ${git} "$@"; echo >> packet.md; exit`);
    expect(reasonOf((await runFleet(w, [making('a')], flags)).tasks.a)).toContain('refused: packet.md is changed');

    behaving(`*" fetch "*) mv ${remote.path} ${remote.path}.away`);
    const cut = await resumed(w);
    expect([cut.code, reasonOf(cut.tasks.a)]).toEqual([5, expect.stringMatching(/git remote .* cannot be used/)]);
    behaving('never) true');
    expect(await resumed(w)).toMatchObject({ code: 2, stderr: expect.stringContaining('cannot be used') });
    const asked = model.seen.length;
    expect((await resumed(w, '--remote', `${remote.path}.away`)).code, worker.log).toBe(0);
    expect(model.seen).toHaveLength(asked);
  });

  test('a cost budget is shared out, and a worker holds a record that it cannot push', async () => {
    const { w, at, remote, flags } = site();
    // A request costs a dollar, and only the worker knows that.
    const prices = { 'openai-compatible/test': { input: 1, output: 0 } };
    const usage = { input: 1_000_000, cached: 0, output: 0 };
    const endless = Array.from({ length: 20 }, (_, step) => ({ ...bash(`echo ${step}`), usage }));
    const model = await serveByGoal({ '<a>': endless, '<b>': endless }, () => {
      if (model.seen.length === 4) renameSync(remote.path, `${remote.path}.away`);
    });
    const worker = startWorker([...at, ...model.flags, '--parallel', '2'], { config: { prices } });
    writeFiles(w.root, { 'fleet.yaml': { tasks: [making('a'), making('b')] } });
    const going = begin(w, ['fleet', join(w.root, 'fleet.yaml'), '--json', '--max-cost', '4', ...flags]);
    await until(() => worker.log).toContain('The finished task is held');
    renameSync(`${remote.path}.away`, remote.path);
    await going.done;
    const { merged, tasks } = await resumed(w);
    expect([model.seen.length, merged.usage.costUsd, tasks.a.usage.costUsd]).toEqual([4, 4, 2]);
  });

  test.each(['SIGKILL', 'SIGTERM'])('what a worker spent before %s counts against the budget', async (signal) => {
    const { w, at, flags } = site();
    const config = { prices: { 'openai-compatible/test': { input: 1, output: 0 } } };
    const usage = { input: 1_000_000, cached: 0, output: 0 };
    const endless = Array.from({ length: 20 }, (_, step) => ({ ...bash(`echo ${step}`), usage }));
    const model = await serveByGoal({ '<a>': endless }, async () => {
      if (model.seen.length !== 3) return;
      await new Promise((resolve) => setTimeout(resolve, 500));
      first.kill(signal);
      await first.done;
      startWorker([...at, ...model.flags], { config });
    });
    const first = startWorker([...at, ...model.flags], { config });
    const { tasks, merged } = await runFleet(w, [making('a')], [...flags, '--max-cost', '5']);
    expect([model.seen.length, merged.harness.turns, merged.usage.costUsd]).toEqual([5, 5, 5]);
    expect(reasonOf(tasks.a)).toContain('cost budget');
    expect((await w.assay(['audit'])).code).toBe(0);
  });

  test("a contract's credential reaches the task, and the remote cannot read it", async () => {
    const { w, at, remote, flags } = site();
    const model = await serveByGoal({ '<a>': [bash('printf %s "$API_TOKEN" | wc -c > a.txt')] });
    startWorker([...at, ...model.flags]);
    const out = await runFleet(w, [making('a', { env: { API_TOKEN: 'made-up-value-4711' } })], [...flags, '--apply']);
    expect([out.code, w.read('a.txt').trim()]).toEqual([0, '18']);
    const stored = w.sh("git cat-file --batch-all-objects --batch | grep -aoE 'job.json|made-up-value'", remote.path);
    expect(stored.trim()).toBe('job.json');
  });

  test('a server that is at its limit of waits is waited for', async () => {
    const limited = await startServer({ settings: ['frontend.namespaceCount=1'] });
    onTestFinished(limited.stop);
    const going = site(undefined, limited.address).beginFleet([making('a'), making('b'), making('c')]);
    await until(() => going.log).toContain('No worker is taking tasks');
    // Longer than the SDK's own retries. The limit would starve a worker's polls too, so there is none.
    await new Promise((resolve) => setTimeout(resolve, 45_000));
    going.kill('SIGINT');
    const { code, tasks } = withTasks(await going.done);
    expect([code, Object.values(tasks).map(reasonOf).join()]).toEqual([130, expect.not.stringContaining('reached')]);
  }, 120_000);

  /** Asks for a client certificate and a key, as the development server cannot. */
  async function secureFront(w) {
    w.sh(
      'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ca.key -out ca.pem -subj /CN=ca && openssl req -x509 -CA ca.pem -CAkey ca.key -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout own.key -out own.pem -subj /CN=front -addext subjectAltName=DNS:front.test -addext basicConstraints=CA:false',
      w.root,
    );
    const paths = ['ca.pem', 'own.pem', 'own.key'].map((name) => join(w.root, name));
    const [ca, cert, key] = paths.map((path) => readFileSync(path));
    const [behind, sessions] = [http2.connect(`http://${server.address}`), new Set()];
    const front = http2
      .createSecureServer({ ca, cert, key, requestCert: true })
      .on('session', (one) => sessions.add(one));
    front.on('stream', (near, headers) => {
      near.on('error', () => {});
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': 16, 'grpc-message': 'wrong key' };
      if (headers.authorization !== 'Bearer made-up-key') return near.respond(refusal, { endStream: true });
      const far = near.pipe(behind.request({ ...headers, ':scheme': 'http' })).on('error', () => near.destroy());
      let trailers = {};
      far.on('trailers', (sent) => (trailers = sent));
      near
        .on('wantTrailers', () => near.sendTrailers(trailers))
        .on('close', () => far.close(http2.constants.NGHTTP2_CANCEL));
      far.on('response', (sent) => {
        if (near.destroyed) return;
        near.respond(sent, 'grpc-status' in sent ? { endStream: true } : { waitForTrailers: true });
        if (!('grpc-status' in sent)) far.pipe(near);
      });
    });
    await once(front.listen(0, '127.0.0.1'), 'listening');
    const close = () => {
      front.close();
      for (const session of [...sessions, behind]) session.destroy();
    };
    onTestFinished(close);
    const env = {
      TEMPORAL_API_KEY: 'made-up-key',
      TEMPORAL_TLS_SERVER_NAME: 'front.test',
      TEMPORAL_TLS_SERVER_CA_CERT_PATH: paths[0],
      TEMPORAL_TLS_CLIENT_CERT_PATH: paths[1],
      TEMPORAL_TLS_CLIENT_KEY_DATA: `${key}`,
    };
    return { address: `127.0.0.1:${front.address().port}`, env, close };
  }

  test('TLS and an API key are used, and work outlives a server that goes away', async () => {
    const { address, env, close } = await secureFront(world());
    const { w, at, flags } = site(undefined, address);
    const model = await serveByGoal(makers(['a', 'b']), (key) => key === '<b>' && close());
    startWorker([...at, ...model.flags], { env });
    const wrongKey = await runFleet(w, [making('a')], flags, { env: { ...env, TEMPORAL_API_KEY: 'another' } });
    expect([wrongKey.code, wrongKey.stderr]).toEqual([2, expect.stringContaining('wrong key')]);
    const unknownSigner = await w.assay(['worker', ...at], { env: { ...env, TEMPORAL_TLS_SERVER_CA_CERT_PATH: '' } });
    expect([unknownSigner.code, unknownSigner.stderr]).toEqual([
      2,
      expect.stringContaining(`${address} cannot be used`),
    ]);

    const out = await runFleet(w, [making('a'), making('b', { after: 'a' })], flags, { env });
    expect([out.code, out.merged.changed, reasonOf(out.tasks.b)]).toEqual([
      1,
      ['a.txt'],
      expect.stringContaining('cannot be reached'),
    ]);
    expect(readFileSync(join(out.merged.record, 'ledger.jsonl'), 'utf8')).not.toContain('made-up-key');
    startWorker(['--temporal', server.address, ...at.slice(2), ...model.flags]);
    expect((await resumed(w, '--temporal', server.address)).merged.changed).toEqual(['a.txt', 'b.txt']);
    expect(model.seen.filter(({ key }) => key === '<a>')).toHaveLength(2);
  }, 150_000);
});
