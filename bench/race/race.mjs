#!/usr/bin/env node
// Races coding-agent harnesses against a scripted model on loopback. See README.md.
// Prints Markdown tables, and writes every sample to <out>/<suite>.json.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { bench, long, median } from './bench.mjs';
import { INSIDE, isIsolated, relaunch } from './isolate.mjs';
import { PEERS } from './peers.mjs';
import { CASES, stress } from './stress.mjs';

const USAGE = `usage: npm run race -- [stress] [bench] [long]   (default: all three)
  --peers DIR   where the peers are installed (or RACE_PEERS)
  --only a,b    some of: ${Object.keys(PEERS).join(', ')}
  --cases a,b   some of: ${Object.keys(CASES).join(', ')}
  --rounds N    rounds of bench (default 5)
  --out DIR     where the JSON goes (default bench/race/results)
  --json        print JSON instead of tables`;

const string = { type: 'string' };
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    peers: string,
    only: string,
    cases: string,
    rounds: string,
    out: string,
    json: { type: 'boolean' },
    help: { type: 'boolean' },
  },
});
const peersFolder = isIsolated() ? INSIDE.peers : (flags.peers ?? process.env.RACE_PEERS);
const installed = Object.keys(PEERS).filter(
  (name) => peersFolder && fs.existsSync(path.join(peersFolder, PEERS[name].dir)),
);
const peers = (flags.only?.split(',') ?? installed).map((name) => [name, PEERS[name]]);
const timed = peers.filter(([, peer]) => !peer?.only);
const cases = flags.cases?.split(',') ?? Object.keys(CASES);

const fixed = (value, digits = 0) => (Number.isFinite(value) ? value.toFixed(digits) : '-');
const spread = (samples) =>
  samples ? `${fixed(median(samples))} (${fixed(Math.min(...samples))}-${fixed(Math.max(...samples))})` : '-';
const table = (head, rows) => [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');

/** One column per peer and one row per measure, followed by any failures. */
function byPeer(results, measures) {
  const rows = Object.entries(measures).map(([label, cell]) => [
    label,
    ...Object.values(results).map((r) => (r.errors.length ? 'failed' : cell(r))),
  ]);
  const errors = Object.entries(results).flatMap(([name, r]) =>
    r.errors.map((error) => `\n\n${name} failed in ${error}`),
  );
  return table(['', ...Object.keys(results)], rows) + errors.join('');
}
const prefixRows = {
  'prefix shared with previous request, median / min %': (r) =>
    `${fixed(r.prefix.median * 100, 1)} / ${fixed(r.prefix.min * 100, 1)}`,
  'requests that rewrote earlier bytes': (r) => r.prefix.rewrites,
};

const SUITES = {
  stress: {
    run: () => stress(peers, cases),
    format: (results) =>
      table(
        ['case', 'peer', 'exit', 'outcome'],
        results.map((r) => [r.case, r.peer, [...new Set(r.runs.map((x) => x.exit))], r.outcome]),
      ),
  },
  bench: {
    run: () => bench(timed, Number(flags.rounds ?? 5)),
    format: (results) =>
      byPeer(results.peers, {
        version: (r) => r.version,
        sandbox: (r) => r.sandbox,
        '--version, ms': (r) => spread(r.samples.versionMs),
        'spawn to first request, ms': (r) => spread(r.samples.firstRequestMs),
        'the same in a new HOME (once), ms': (r) => fixed(r.coldMs),
        'one-turn run, ms': (r) => spread(r.samples.turnMs),
        '50 calls: gap, ms': (r) => spread(r.samples.gapMs),
        '50 calls: p95 gap, ms': (r) => spread(r.samples.gapP95Ms),
        '50 calls: whole run, ms': (r) => spread(r.samples.loopMs),
        'peak MB, one turn / 50 calls': (r) =>
          `${fixed(median(r.samples.turnMb))} / ${fixed(median(r.samples.loopMb))}`,
        'CPU s, one turn / 50 calls': (r) =>
          `${fixed(median(r.samples.turnCpuS), 2)} / ${fixed(median(r.samples.loopCpuS), 2)}`,
        'install, MB': (r) => fixed(r.installMb),
        'first request, bytes': (r) => r.request.bodyBytes,
        'system prompt, bytes': (r) => r.request.systemBytes,
        'tool schemas, bytes': (r) => r.request.toolBytes,
        tools: (r) => r.request.tools.length,
        'side requests in one turn': (r) => r.sideRequests,
        ...prefixRows,
      }) +
      `\n\nMedian (min-max). Floor, \`node -e 0\`: ${spread(results.floorMs)} ms. Per round, load average: ` +
      `${results.load.map((l) => fixed(l.loadavg, 1)).join(', ')}; cores used by other programs: ${results.load.map((l) => fixed(l.otherCores, 2)).join(', ')}.`,
  },
  long: {
    run: () => long(timed),
    format: (results) =>
      byPeer(results, {
        'gap, all 500 calls, ms': (r) => fixed(r.gapMs),
        'gap, first 50 / last 50, ms': (r) => `${fixed(r.first50Ms)} / ${fixed(r.last50Ms)}`,
        'whole run, s': (r) => fixed(r.wallMs / 1000, 1),
        'CPU s': (r) => fixed(r.cpuS, 1),
        'peak MB': (r) => fixed(r.peakMb),
        'last request, KB': (r) => fixed(r.lastRequestBytes / 1000),
        'side requests': (r) => r.sideRequests,
        ...prefixRows,
        'cores used by other programs': (r) => fixed(r.load.otherCores, 2),
      }),
  },
};
const suites = positionals.length ? positionals : Object.keys(SUITES);

if (!isIsolated()) {
  if (
    flags.help ||
    !peersFolder ||
    peers.length === 0 ||
    peers.some(([, peer]) => !peer) ||
    cases.some((id) => !CASES[id]) ||
    suites.some((name) => !SUITES[name])
  ) {
    console.error(USAGE);
    process.exit(flags.help ? 0 : 2);
  }
  const code = path.dirname(fileURLToPath(import.meta.url));
  process.exit(
    relaunch(
      { peers: path.resolve(peersFolder), code, out: path.resolve(flags.out ?? path.join(code, 'results')) },
      process.argv.slice(2),
    ),
  );
}

const machine = { cpu: os.cpus()[0].model, cores: os.availableParallelism(), kernel: os.release() };
for (const suite of suites) {
  const report = { suite, date: new Date().toISOString(), machine, results: await SUITES[suite].run() };
  fs.writeFileSync(`${INSIDE.out}/${suite}.json`, JSON.stringify(report, null, 1));
  console.log(flags.json ? JSON.stringify(report) : `## ${suite}\n\n${SUITES[suite].format(report.results)}\n`);
}
