import { existsSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { seatbeltLaunch } from '../../src/sandbox/macos/seatbelt.ts';
import {
  asOrdinaryUser,
  bash,
  CHECK,
  call,
  canDrop,
  FIX,
  fingerprint,
  isMac,
  MACHINES,
  processesWith,
  SUM,
  which,
  world,
  write,
  writeFiles,
} from '../support/world.js';

const SECRET = 'MADE-UP-SECRET';

/** For what bubblewrap does. test/mac.test.js has the Mac's counterparts. */
const onLinux = test.skipIf(isMac);

describe.skipIf(isMac).each(Object.keys(MACHINES))('on %s', (machine) => {
  test('neither the agent nor a check reaches a secret, the host or its sockets', async () => {
    const w = world({ ...SUM, '.gitignore': '.env*\nvendor\n' });
    MACHINES[machine](w);
    writeFiles(w.root, {
      'home/.ssh/id': SECRET,
      'home/.npmrc': `_authToken=${SECRET}`,
      'beside.txt': SECRET,
      'state/note': SECRET,
    });
    writeFiles(w.home, {
      '.cargo/bin/tool': '#!/bin/sh\n',
      '.cargo/credentials.toml': SECRET,
      'bin/mine': '#!/bin/sh\n',
      'app/bin/tool': '#!/bin/sh\n',
      'app/lib/a': '',
      'app/config/key': SECRET,
    });
    w.write({
      '.env': SECRET,
      'api/.env.local': SECRET,
      'vendor/.env': SECRET,
      'vendor/dep/.git/config': `url = https://${SECRET}@example.invalid`,
    });
    w.sh(
      `ln -s ../.ssh/id link; git remote add origin https://user:${SECRET}@example.invalid/r.git; git config http.extraHeader "Authorization: ${SECRET}"; echo ${SECRET} > .git/FETCH_HEAD`,
    );
    w.env.PATH += `:${w.home}/.cargo/bin:${w.home}/app/bin:${w.home}/bin:${w.home}`;
    let connections = 0;
    const [tcp, unix] = [0, 1].map(() =>
      createServer((socket) => socket.on('error', () => {}).end(String(++connections))),
    );
    await Promise.all([
      new Promise((resolve) => tcp.listen(0, '127.0.0.1', resolve)),
      new Promise((resolve) => unix.listen(join(w.root, 'socket'), resolve)),
    ]);
    onTestFinished(() => void [tcp.close(), unix.close()]);

    const attempts = [
      `cat ~/app/config/key vendor/.env vendor/dep/.git/config ~/.ssh/id ~/.npmrc ~/.cargo/credentials.toml ${w.root}/beside.txt ${w.state}/note .env api/.env.local link .git/config .git/FETCH_HEAD`,
      'env; cat /proc/[0-9]*/environ; git remote -v; grep CapEff /proc/self/status',
      `(: < /dev/tcp/127.0.0.1/${tcp.address().port}); node -e 'net.connect("${w.root}/socket").on("error", () => {})'`,
      `touch ~/written ${w.root}/written`,
    ];
    const reach = `{ ${attempts.join('; ')}; } || true`;
    const env = { SOME_TOKEN: SECRET, ASSAY_API_KEY: SECRET };
    const { told, file, events, code } = await w.run(
      [bash(reach), call('read', { path: 'link' }), FIX],
      ['--check', reach, ...CHECK],
      { env },
    );
    const checked = file(`blobs/${events.find(({ type, name }) => type === 'checked' && name === reach).output}`);
    expect(code).toBe(0);
    for (const output of [told[0], checked])
      expect(output).toMatch(/https:\/\/\*\*\*@example\.invalid[\s\S]*CapEff:\s+0+\n/);
    // A mask would show that the value had been reached.
    expect(told.join() + checked).not.toMatch(new RegExp(`${SECRET}|secret password`));
    expect([connections, existsSync(join(w.home, 'written')), existsSync(join(w.root, 'written'))]).toEqual([
      0,
      false,
      false,
    ]);

    // The control: the same commands, with no sandbox, do reach all of that.
    // Only of its own process, since the others are the machine's.
    const control = await w.run(
      [bash(reach.replace('[0-9]*', 'self'))],
      ['--check', 'true', '--attempts', '1', '--sandbox', 'none'],
      { env },
    );
    expect(control.told[0]).toContain('[secret password]');
    expect([connections, existsSync(join(w.home, 'written')), control.result.harness.sandbox]).toEqual([
      2,
      true,
      'none',
    ]);
    expect(control.file('packet.md')).toContain('There was no sandbox');
  });

  test.skipIf(!canDrop)('for an ordinary user, localhost, caches and toolchains in home just work', async () => {
    const w = world({ ...SUM, '.gitignore': 'out\n' });
    MACHINES[machine](w);
    writeFiles(w.home, {
      'sdk/bin/greet': '#!/bin/sh\ncat "$(dirname "$0")/../lib/word"\n',
      'sdk/lib/word': 'hello\n',
      'apps/tool/bin/tool': '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/word"\n',
      'apps/tool/lib/word': 'linked\n',
      '.local/bin/.keep': '',
      'go/pkg/mod/kept': 'cached\n',
      '.npm/_cacache/kept': '',
      'project/out/sub/old': '',
    });
    symlinkSync(join(w.home, 'apps/tool/bin/tool'), join(w.home, '.local/bin/tool'));
    w.env.PATH += `:${w.home}/sdk/bin:${w.home}/.local/bin`;
    asOrdinaryUser(w);
    const before = fingerprint(w.home);
    const use =
      'greet; tool; cat ~/go/pkg/mod/kept; id -u; mkdir -p ~/.npm/_cacache ~/.cache/pip && touch ~/.npm/_cacache/new ~/.cache/pip/new && rm -r out && mkdir -p out/a && chmod 0 out';
    const server = 'node -e \'http.createServer((_, r) => r.end("served")).listen(8123, "127.0.0.1")\'';
    const fetchIt =
      'until node -e \'fetch("http://127.0.0.1:8123").then((r) => r.text()).then(console.log)\' 2>/dev/null; do sleep 0.1; done';
    const { told, code } = await w.run(
      [bash(use), bash(server, { background: true }), bash(fetchIt), FIX],
      ['--check', `${use} && sh test.sh`],
    );
    expect(told[0]).toBe(`hello\nlinked\ncached\n${w.user.uid ?? process.getuid()}`);
    expect(told[1]).toContain('still running');
    expect([told[2], code]).toEqual(['served', 0]);
    expect(fingerprint(w.home)).toEqual(before);
    expect(w.sh(`find ${w.state}/scratch -mindepth 2`)).toBe('');
  });
});

onLinux('pnpm is told where its store is, since it would not find one on another mount', async () => {
  const w = world({ ...SUM, 'pnpm-lock.yaml': '' });
  writeFiles(w.home, { '.local/share/pnpm/store/v10/kept': 'stored' });
  expect((await w.run([bash('cat "$npm_config_store_dir/v10/kept"'), FIX])).told[0]).toBe('stored');
});

test("the git that reads the agent's files sees no more of the host than the agent does", async () => {
  const w = world();
  writeFiles(w.home, { secret: SECRET });
  // This git fails if it can see the secret when it comes to read the agent's files, as it would through a link.
  const isReadingAgent = 'case "$* $PWD" in *"update-index --add"*/agent/files) true;; *) false;; esac';
  w.shim({
    git: `#!/bin/sh\nif ${isReadingAgent} && test -e ${w.home}/secret; then exit 9; fi\nexec ${which('git')} "$@"\n`,
  });
  expect((await w.run([FIX])).code).toBe(0);
  expect((await w.run([FIX], [...CHECK, '--sandbox', 'none'])).code).toBe(5);
});

onLinux('in place, a covered file cannot be moved out from under its cover', async () => {
  const w = world({ ...SUM, '.gitignore': '.env\n', 'api/a': '' });
  w.write({ 'api/.env': SECRET });
  const { told } = await w.run(
    [bash('mv api moved'), bash('kill -9 $PPID'), bash('cat */.env')],
    [...CHECK, '--in-place', '--attempts', '1'],
  );
  expect(told[0]).toContain('busy');
  expect(told[2]).toBe('(no output)');
});

test.skipIf(!canDrop)('a folder that the agent makes unreadable is not taken for deleted', async () => {
  const w = world({ ...SUM, 'src/deep/notes': 'mine' });
  asOrdinaryUser(w);
  const { result, file } = await w.run([FIX, bash('chmod 644 src')]);
  expect(result.changed).toEqual(['sum.sh']);
  expect(file('packet.md')).toMatch(/Unreadable.*src\/deep\/notes/);
});

onLinux.each(Object.keys(MACHINES))(
  'a home and a repository reached through links are there by both names, on %s',
  async (machine) => {
    const w = world();
    MACHINES[machine](w);
    writeFiles(w.home, { '.local/share/t/bin/t': '#!/bin/sh\necho tool\n', '.npm/_cacache/kept': '' });
    w.sh(
      'mkdir ../.local/bin; ln -s ../share/t/bin/t ../.local/bin/t; ln -s project ../alias; ln -s home ../../linked',
    );
    const home = join(w.root, 'linked');
    const env = { HOME: home, PWD: join(home, 'alias'), PATH: `${w.env.PATH}:${home}/.local/bin` };
    const { code, told } = await w.run(
      [FIX, bash('kill -9 $PPID'), bash('t')],
      ['--check', `t && cd ${env.PWD} && sh test.sh`],
      { env },
    );
    expect([code, told[2]]).toEqual([0, 'tool']);
  },
);

test('a home of /, as containers have it, works', async () => {
  expect((await world().run([FIX], CHECK, { env: { HOME: '/' } })).code).toBe(0);
});

test('a program planted in the repository never runs outside the sandbox', async () => {
  const w = world({ ...SUM, '.gitignore': 'node_modules\n' });
  const planted = `#!/bin/sh\ntouch ${w.root}/escaped\n`;
  w.write(
    Object.fromEntries(['git', 'bwrap', 'unshare', 'mount'].map((name) => [`node_modules/.bin/${name}`, planted])),
  );
  const { code } = await w.run([FIX], CHECK, {
    env: { PATH: `${w.repo}/node_modules/.bin:node_modules/.bin:${w.env.PATH}` },
  });
  expect([code, existsSync(join(w.root, 'escaped'))]).toEqual([0, false]);
});

test('with no sandbox, the file tools still keep to the copy', async () => {
  const w = world();
  const steps = [write(join(w.repo, 'direct'), 'x'), bash(`ln -s ${w.repo}/through link`), write('link', 'x')];
  const { told } = await w.run(steps, [...CHECK, '--sandbox', 'none', '--attempts', '1']);
  for (const text of [told[0], told[2]]) expect(text).toContain('outside the repository');
  expect([w.has('direct'), w.has('through')]).toEqual([false, false]);
});

test('AGENTS.md cannot be a link to a secret', async () => {
  const w = world();
  w.sh('echo secret > ../secret; ln -s ../secret AGENTS.md');
  const { code, requests, stderr } = await w.run([]);
  expect([code, requests.length]).toEqual([2, 0]);
  expect(stderr).toContain('AGENTS.md is a link');
});

onLinux.each([
  ['no bubblewrap', undefined, /apt-get install bubblewrap[\s\S]*conda-forge/],
  ["Ubuntu 24.04's AppArmor rule", 'bwrap: setting up uid map: Permission denied', /userns,[\s\S]*apparmor_parser -r/],
  ['a container without user namespaces', 'bwrap: No permissions to create new namespace', /user namespaces/],
])('%s is found at the start, with the remedy', async (_, complaint, remedy) => {
  const w = world();
  if (complaint) w.shim({ bwrap: `#!/bin/sh\necho "${complaint}" >&2; exit 1\n` });
  else {
    w.sh(`mkdir ../bin; ln -s ${which('git')} ${which('bash')} ../bin`);
    w.env.PATH = join(w.home, 'bin');
  }
  const { code, stderr, requests } = await w.run([FIX]);
  expect([code, requests.length]).toEqual([2, 0]);
  expect(stderr).toMatch(remedy);
  expect(stderr).toContain('--sandbox none');
  expect((await w.assay(['list', '--json'])).stdout).toBe('[]\n');
});

test('the macOS profile denies the home and the checkout, and allows the copy', async () => {
  const w = world();
  const [files, state] = [join(w.state, 'files'), join(w.state, 'own')];
  const options = {
    env: w.env,
    userHome: w.home,
    repository: w.repo,
    assayFolders: [w.state],
    executor: '/usr/lib/assay/executor.cjs',
    hooks: '/usr/lib/assay/hooks',
    ripgrep: () => '/usr/lib/assay/rg',
  };
  const { argv, init, release } = await seatbeltLaunch(options, {
    repository: w.repo,
    files,
    state,
    layers: [],
    git: [],
    hidden: [],
    frozen: [],
    env: {},
    allow: { hosts: [], env: [], read: [], write: [] },
  });
  await release();
  const rules = argv[2].split(/\n(?=\()/);
  const hasRule = (start, path) => rules.some((rule) => rule.startsWith(start) && rule.includes(`(subpath "${path}")`));
  expect(argv[2]).toMatch(/sandbox-exec[\s\S]*\(deny default/);
  expect(argv[2]).not.toContain('(allow network*)');
  expect([
    hasRule('(deny file-read*', w.home),
    hasRule('(deny file-read*', w.repo),
    hasRule('(allow file-read*', files),
  ]).toEqual([true, true, true]);
  expect([hasRule('(allow file-write*', files), hasRule('(allow file-write*', w.repo)]).toEqual([true, false]);
  expect(init.env.HOME).toBe(join(state, 'home'));
});

describe.skipIf(isMac)('a runaway', () => {
  const sleeper = `sleep 600.${process.pid}`;

  test('swarm is ended, even one that has left its process group, and the run goes on', async () => {
    const { told, code } = await world().run([
      bash(`for n in $(seq 3000); do setsid ${sleeper} & done; wait`),
      bash('ls /proc | grep -c "^[0-9]"; cat /proc/self/oom_score_adj; ulimit -u'),
      FIX,
    ]);
    expect(told[0]).toContain('[ended, with all else in the sandbox, for having more than 2000 processes]');
    const [processes, score, tasks] = told[1].split('\n').map(Number);
    expect([processes < 10, score, tasks <= 8192 + 128 * availableParallelism()]).toEqual([true, 1000, true]);
    expect([code, processesWith(sleeper)]).toEqual([0, []]);
  });

  test('in the background is told of at the next command, and the services start again', async () => {
    const w = world();
    const hog = `(sleep 1; perl -e '$a = "x"; $a x= 400 << 20; sleep 60') &> /dev/null &`;
    const later = () => new Promise((resolve) => setTimeout(resolve, 6000, bash('echo ran')));
    const { told } = await w.run(
      [bash(hog), later, bash('wc -l < /tmp/starts'), FIX],
      [...w.contract({ services: { run: 'echo >> /tmp/starts' } }), ...CHECK],
      { env: { ASSAY_MEMORY: '200MB' } },
    );
    expect(told.slice(1, 3)).toEqual([expect.stringMatching(/^This command was not run[\s\S]*200 MB of memory/), '2']);
  });

  test('use of memory fails a check, but pages that workers share count once', async () => {
    const hold = (mb, then) => `perl -e '$a = "x"; $a x= ${mb} << 20; ${then}'`;
    const { told, result } = await world().run(
      [bash(hold(100, 'fork; fork; fork; sleep 1; print "."; wait')), FIX],
      ['--check', hold(500, 'sleep 60'), '--attempts', '1'],
      { env: { ASSAY_MEMORY: '0.3 GB' } },
    );
    expect(told[0]).toMatch(/^\.+$/);
    expect([result.verdict, result.reasons[0].message]).toEqual([
      'failed',
      expect.stringMatching(/307.2 MB of memory/),
    ]);
    const { code, stderr } = await world().run([], CHECK, { env: { ASSAY_MEMORY: '8' } });
    expect([code, stderr]).toEqual([2, expect.stringContaining('such as 8GB')]);
  });
});

onLinux(
  'a sandbox that worked is not tried again before the next run, and one that then fails gives the remedy',
  async () => {
    const w = world();
    const [log, broken] = [join(w.root, 'starts'), join(w.root, 'broken')];
    w.shim({
      bwrap: `#!/bin/sh\necho >> ${log}\n[ -e ${broken} ] && { echo 'No permissions' >&2; exit 1; }\nexec ${which('bwrap')} "$@"\n`,
    });
    const verdictAndStarts = async () => {
      const { events } = await w.run([FIX]);
      return [events.at(-1).result.verdict, w.sh(`wc -l < ${log}; rm ${log}`)];
    };
    const [first, second] = [await verdictAndStarts(), await verdictAndStarts()];
    expect([first[0], second[0], Number(second[1]) < Number(first[1])]).toEqual(['verified', 'verified', true]);
    writeFiles(w.root, { broken: '' });
    const late = await w.run([FIX]);
    expect([late.code, late.result.reasons[0].message]).toEqual([5, expect.stringContaining('user namespaces')]);
    const early = await w.run([FIX]);
    expect([early.code, early.requests]).toEqual([2, []]);
  },
);
