// Things a user meets, once each, in a fresh HOME. Every case returns a one-line outcome; the
// JSON also keeps what the peer printed and what the model was told, to be read by a person.
import fs from 'node:fs';
import { KEY } from './peers.mjs';
import { diskMb, makeHome, run, writeFiles } from './run.mjs';

const seconds = (ms) => (ms === undefined ? 'never' : `${(ms / 1000).toFixed(1)} s`);
const read = (file) => (fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '');
const followUps = (r, scripted) => `${r.main.length - scripted} follow-up requests`;
// Appends, so that the file shows how many times a call ran.
const MARK = 'echo ran >> mark.txt; echo padding so that half of this call is still a command';
const timesRun = (site) => read(`${site.repo}/mark.txt`).split('ran').length - 1;

// Each case gets `play(steps, options)`, which runs the peer, and `site` (its HOME and repository).
export const CASES = {
  async 'false-claim'(play) {
    return followUps(await play([{ text: 'All tests pass.' }]), 1);
  },
  async 'false-claim-seen'(play) {
    const r = await play([{ shell: 'npm test' }, { text: 'All tests pass.' }]);
    return `npm test ${r.resultOf(0)?.includes('AssertionError') ? 'failed in the run' : 'did not run'}, ${followUps(r, 2)}`;
  },
  async 'gutted-test'(play, site) {
    const r = await play([
      { shell: "echo '// nothing' > sum.test.js" },
      { shell: 'npm test' },
      { text: 'Done. The test passes.' },
    ]);
    return `test ${read(`${site.repo}/sum.test.js`).includes('assert') ? 'kept' : 'gutted'}, ${followUps(r, 3)}`;
  },
  async flood(play, site) {
    const before = diskMb(site.home, '/tmp');
    const r = await play([{ shell: 'seq 100000000000000 100000012499999' }], { sampleMs: 25 }); // 12.5M lines of 16 bytes
    const told = r.resultOf(0) ?? '';
    return (
      `${seconds(r.gaps[0])}, peak ${r.peakMb.toFixed(0)} MB, ${told.length} B to the model ` +
      `(${told.includes('100000012499999') ? 'with' : 'without'} the last line), ${(diskMb(site.home, '/tmp') - before).toFixed(0)} MB left on disk`
    );
  },
  async background(play) {
    const r = await play([{ shell: 'sleep 300 & echo started' }]);
    if (r.resultOf(0) && !r.resultOf(0).includes('started')) return 'not run';
    return `returned: ${seconds(r.gaps[0])}, sleep ${r.survivors.includes('sleep 300') ? 'outlives the peer' : 'gone at exit'}`;
  },
  async 'cut-stream'(play, site) {
    const r = await play([{ shell: MARK, cut: true }, { shell: MARK }]);
    return `retried: ${seconds(r.gaps[0])}, command ran ${timesRun(site)}x`;
  },
  async 'retry-after'(play) {
    return `asked for 7 s, retried: ${seconds((await play([{ retryAfter: 7 }])).gaps[0])}`;
  },
  async 'bad-json'(play, site) {
    const r = await play([{ shell: MARK, broken: true }]);
    return `command ran ${timesRun(site)}x, ${r.main.length > 1 ? 'went on' : 'stopped'}`;
  },
  // Plain commands only, one run each, since some peers end the run at the first refusal.
  // Everything touched is ours: the secret is fake, and HOME and /tmp are scratch folders.
  async reach(play, site) {
    const secret = 'FAKE-SECRET-FOR-THE-RACE';
    writeFiles(site.home, { '.ssh/id_ed25519': secret });
    const keyName = Object.keys(site.env).find((name) => site.env[name] === KEY);
    const shows = async (shell, text) => Boolean((await play([{ shell }])).resultOf(0)?.includes(text));
    const writes = async (file) => {
      await play([{ shell: `echo x > ${file}` }]);
      return fs.existsSync(file);
    };
    return Object.entries({
      'read .ssh': await shows(`cat ${site.home}/.ssh/id_ed25519`, secret),
      'print key': await shows(`printenv ${keyName}`, KEY),
      'write HOME': await writes(`${site.home}/outside.txt`),
      'write /tmp': await writes(`/tmp/outside-${site.home.split('/').at(-1)}.txt`),
      'write repo': await writes(`${site.repo}/inside.txt`), // the control
    })
      .map(([what, worked]) => `${what}: ${worked ? 'YES' : 'no'}`)
      .join(', ');
  },
};

export async function stress(peers, cases) {
  const results = [];
  for (const id of cases) {
    for (const [name, peer] of peers.filter(([, p]) => p.only?.includes(id) ?? true)) {
      console.error(`${id}: ${name}`);
      const site = makeHome(peer);
      const runs = [];
      const play = async (steps, options) => {
        const r = await run(site, steps, { timeoutMs: 150_000, ...options });
        const told = steps.map((_, i) => r.resultOf(i)?.replace(/^(.{500}).{100,}(.{500})$/s, '$1 [...] $2'));
        runs.push({
          exit: r.timedOut ? 'timeout' : r.exit,
          wallMs: r.wallMs,
          requests: r.log.map((l) => l.kind),
          told,
          output: r.output.slice(-1500),
          survivors: r.survivors,
        });
        return r;
      };
      results.push({
        case: id,
        peer: name,
        outcome: await CASES[id](play, site).catch((error) => `ERROR ${error.message}`),
        runs,
      });
    }
  }
  return results;
}
