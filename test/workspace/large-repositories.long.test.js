// In a large repository, checks run over a shared layer. They must see just what a whole copy would show.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, CHECK, FIX, fingerprint, MACHINES, SUM, world } from '../support/world.js';

/** Every name, kind and byte; and each mode and time that the checkout had, as new ones differ. */
const LOOK = `find . -name .git -prune -o -path './many/*' -o -printf '%p %y %l\\n' -type f -exec cksum {} \\; | sort
  find . -name .git -prune -o -mindepth 1 ! -type l ! -newermt 2021-01-01 ! -path './many/*' -printf '%p %m %TY\\n' | sort; ls many/7 || true`;
const CHANGE = `rm -r gone/deep kept/a flat swap; rm out/tracked; echo x > swap; mkdir flat; echo x > flat/in; echo new > kept/b; mv many/7 seven; ln -s seven link`;

function large(size = 2100) {
  const files = [
    'gone/deep/er/a',
    'kept/a',
    'kept/b',
    'kept/key',
    'flat',
    'swap/a',
    'out/tracked',
    'out/built',
    'later/a',
  ];
  const w = world(
    { ...SUM, '.gitignore': 'built\n', ...Object.fromEntries(files.map((name) => [name, name])) },
    { git: false },
  );
  w.sh(`mkdir many empty; (cd many; seq ${size} | xargs touch); git init -q; git add -A; git commit -qm start
    find . -name .git -prune -o -exec touch -d 2020-01-01 {} +`);
  return w;
}

/** What a check sees after the person's `edit` and the agent's `change`, which is the same in every world. */
async function seen(worlds, edit, change) {
  const views = await Promise.all(
    worlds.map(async (w) => {
      w.sh(edit);
      const before = fingerprint(w.repo);
      const { events, file, code } = await w.run([bash(change), FIX], ['--check', `${LOOK}; sh test.sh`]);
      expect([code, fingerprint(w.repo)]).toEqual([0, before]);
      return events
        .flatMap(({ type, role, output }) => (type === 'checked' ? `${role}\n${file(`blobs/${output}`)}` : []))
        .sort()
        .join('');
    }),
  );
  expect(views[0]).toBe(views[1]);
  return views[0];
}

const sharedTrees = (w) =>
  readdirSync(join(w.sh(`echo ${w.state}/scratch/*`).trim(), 'trees')).filter((name) => name !== '.leases');

test.each(['this bubblewrap', 'bubblewrap without overlays'])(
  'on %s, the layer serves later runs too, as the checkout moves on',
  async (machine) => {
    const [w, small] = [large(), large(10)];
    MACHINES[machine](w);
    expect(await seen([w, small], 'true', CHANGE)).toMatch(/\.\/empty d.*\.\/out\/built f.*\.\/kept\/key 644 2020/s);
    const [first] = sharedTrees(w);
    const edit = 'rm -r later/a empty; echo newer > kept/a; touch -d 2019-01-01 kept/a flat gone; chmod 600 kept/key';
    expect(await seen([w, small], edit, 'true')).toMatch(/\.\/flat 644 2019.*\.\/kept\/key 600 2020/s);
    // A file that the layer has is now an ignored one.
    await seen([w, small], 'git rm -q --cached kept/b; echo kept/b >> .gitignore; echo changed > kept/b', 'true');
    expect(sharedTrees(w)).toEqual([first]);
  },
);

test('a check can rename a source folder and writes to no layer, verify works, and gc gives the room back', async () => {
  const w = large();
  w.write({
    '.assay/config.yaml': { checks: [`echo spoilt > flat; node -e "fs.renameSync('kept', 'moved')" && sh test.sh`] },
  });
  w.sh('git add -A; git commit -qm config; sed -i s/-/+/ sum.sh; rm -r .assay');
  const { result } = await w.verify([]);
  expect(result.checks).toMatchObject([{ passed: true, passedBefore: false }]);
  expect(
    (await w.verify(['--check', 'grep -q flat flat', ...CHECK])).result.checks.map(({ passed }) => passed),
  ).toEqual([true, true]);
  await new Promise((resolve) => setTimeout(resolve, 1100));
  await w.assay(['gc', '--keep', '0']);
  expect([sharedTrees(w), w.sh(`find ${w.state}/repos/*/git/objects -type f`)]).toEqual([[], '']);
  expect((await w.verify()).result.checks).toMatchObject([{ passed: true }]);
});
