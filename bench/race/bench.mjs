// Overhead: start-up, the gap between tool calls, memory, CPU, and the size of requests.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { INSIDE } from './isolate.mjs';
import { diskMb, execute, makeHome, reapedCpu, run } from './run.mjs';
import { decode } from './server.mjs';

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}
const p95 = (values) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.95) - 1];
const bytes = (text) => Buffer.byteLength(text);

// `expect` must come back in the tool result, or a refusal would be timed as if it were a call.
const ECHOES = Array.from({ length: 50 }, (_, i) => ({ shell: `echo hi-${i}`, expect: `hi-${i}` }));
const LONG = Array.from({ length: 500 }, (_, i) => {
  const first = 1e14 + i * 128; // 128 lines of 16 bytes
  return { shell: `seq ${first} ${first + 127}`, expect: String(first + 126) };
});

async function checkedRun(site, steps, options) {
  const r = await run(site, steps, { timeoutMs: 600_000, ...options });
  const ran = steps.filter((step, i) => r.resultOf(i)?.includes(step.expect)).length;
  if (r.exit !== (site.peer.exit ?? 0) || ran !== steps.length || r.main.length !== steps.length + 1) {
    throw new Error(
      `exit ${r.exit}, ${ran}/${steps.length} calls ran, ${r.main.length} requests: ${r.output.slice(-300)}`,
    );
  }
  return r;
}

function firstRequest(request) {
  const { model, tools, instructions } = decode(request);
  return {
    model,
    bodyBytes: request.raw.length,
    systemBytes: bytes(instructions.join('')),
    toolBytes: bytes(JSON.stringify(tools)),
    tools: tools.flatMap((tool) => tool.tools ?? tool).map((tool) => tool.name ?? tool.function?.name ?? tool.type),
  };
}

/** How much of each request repeats the start of the previous one, read as tools, system, history. */
function prefixReuse(requests) {
  const shares = [];
  let previous,
    rewrites = 0;
  for (const request of requests) {
    const { tools, system, history } = decode(request);
    const text = Buffer.from([...tools, ...system, ...history].map((item) => JSON.stringify(item)).join('\n'));
    if (previous) {
      let same = 0;
      while (same < previous.length && previous[same] === text[same]) same++;
      shares.push(same / text.length);
      if (same < previous.length) rewrites++; // not append-only: a prompt cache would miss from here on
    }
    previous = text;
  }
  return { median: median(shares), min: Math.min(...shares), rewrites };
}

/** Returns a function giving the load average, and the cores used by other programs since this call. */
function watchLoad() {
  const others = () => {
    const [user, nice, system, , , irq, softirq, steal] = fs
      .readFileSync('/proc/stat', 'utf8')
      .split(/\s+/)
      .slice(1)
      .map(Number);
    const own = process.cpuUsage();
    return (user + nice + system + irq + softirq + steal) / 100 - reapedCpu() - (own.user + own.system) / 1e6;
  };
  const [before, started] = [others(), performance.now()];
  return () => ({
    loadavg: os.loadavg()[0],
    otherCores: Math.max(0, others() - before) / ((performance.now() - started) / 1000),
  });
}

/** Runs `measure` for each peer in turn. A peer that fails is recorded and the others go on. */
async function forEachPeer(sites, results, label, measure) {
  for (const [name, site] of sites) {
    console.error(`${label}: ${name}`);
    await measure(site, results[name]).catch((error) => results[name].errors.push(`${label}: ${error.message}`));
  }
}

/** `rounds` interleaved rounds. Each peer keeps one HOME, warmed by a first run that is reported apart. */
export async function bench(peers, rounds) {
  const sites = peers.map(([name, peer]) => [name, makeHome(peer)]);
  const results = Object.fromEntries(peers.map(([name]) => [name, { samples: {}, errors: [] }]));
  const add = (result, values) => {
    for (const [key, value] of Object.entries(values)) result.samples[key] = [...(result.samples[key] ?? []), value];
  };
  const [floorMs, load] = [[], []];

  await forEachPeer(sites, results, 'first run', async (site, result) => {
    const r = await checkedRun(site, []);
    Object.assign(result, {
      sandbox: site.peer.sandbox,
      installMb: diskMb(path.join(INSIDE.peers, site.peer.dir)),
      coldMs: r.main[0].received - r.started,
      request: firstRequest(r.main[0]),
      sideRequests: r.log.filter((l) => l.kind === 'side').length,
    });
  });
  for (let round = 1; round <= rounds; round++) {
    const loadSoFar = watchLoad();
    floorMs.push((await execute(sites[0][1], 'node', ['-e', '0'])).wallMs);
    await forEachPeer(sites, results, `round ${round}`, async (site, result) => {
      const version = await execute(site, site.bin, ['--version']);
      const turn = await checkedRun(site, []);
      const loop = await checkedRun(site, ECHOES);
      result.version = version.output.match(/\d+\.\d+\.\d+/)?.[0];
      result.prefix = prefixReuse(loop.main);
      add(result, {
        versionMs: version.wallMs,
        firstRequestMs: turn.main[0].received - turn.started,
        turnMs: turn.wallMs,
        turnCpuS: turn.cpuS,
        gapMs: median(loop.gaps),
        gapP95Ms: p95(loop.gaps),
        loopMs: loop.wallMs,
        loopCpuS: loop.cpuS,
        // Separate runs, because sampling slows the peer down.
        turnMb: (await checkedRun(site, [], { sampleMs: 25 })).peakMb,
        loopMb: (await checkedRun(site, ECHOES, { sampleMs: 50 })).peakMb,
      });
    });
    load.push(loadSoFar());
    sites.push(sites.shift()); // nobody always goes first
  }
  return { floorMs, load, peers: results };
}

/** 500 calls with 2 KB of output each, once: does the gap grow with the history? */
export async function long(peers) {
  const results = Object.fromEntries(peers.map(([name]) => [name, { errors: [] }]));
  await forEachPeer(
    peers.map(([name, peer]) => [name, makeHome(peer)]),
    results,
    '500 calls',
    async (site, result) => {
      const loadSoFar = watchLoad();
      const r = await checkedRun(site, LONG, { sampleMs: 500 }); // sparse enough to leave the medians alone
      Object.assign(result, {
        load: loadSoFar(),
        gapMs: median(r.gaps),
        first50Ms: median(r.gaps.slice(0, 50)),
        last50Ms: median(r.gaps.slice(-50)),
        wallMs: r.wallMs,
        cpuS: r.cpuS,
        peakMb: r.peakMb,
        lastRequestBytes: r.main.at(-1).raw.length,
        sideRequests: r.log.filter((l) => l.kind === 'side').length,
        prefix: prefixReuse(r.main),
        gaps: r.gaps.map(Math.round),
      });
    },
  );
  return results;
}
