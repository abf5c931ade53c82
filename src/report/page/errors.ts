// The plot of an `expect` check's error against its tolerance.

import type { Check } from '../../schema/contract.ts';
import type { LineError } from '../../schema/evidence.ts';
import { checkRunOn, type State } from '../../state/state.ts';
import { count } from '../../util/text.ts';
import { finalRun } from '../evidence.ts';
import { type Chart, chart } from './chart.ts';
import { type Content, code } from './html.ts';

const times = (share: number): string => `${share >= 0.001 && share < 10_000 ? share : share.toExponential()}×`;

function describe([line, share]: LineError): string {
  if (share === null) return `line ${line}, outside any tolerance`;
  return share === 0 ? `line ${line}, exact` : `line ${line}, at ${times(share)} its tolerance`;
}

export function errorPlot(state: State, check: Check): Content {
  const after = finalRun(state, check)?.errors;
  if (!after) return undefined;
  const baseline = checkRunOn(state, state.started.base, check)?.errors;
  const before = baseline !== after && baseline?.worst.some(([, share]) => share !== 0) ? baseline.worst : [];
  const all = [...before, ...after.worst];
  // The scale is in powers of ten. Its lowest and highest ticks stand for what has no logarithm.
  const powers = all.flatMap(([, share]) => (share ? Math.log10(share) : []));
  const [least, most] = [Math.min(-1, ...powers), Math.max(0.5, ...powers)];
  const step = Math.ceil((most - least) / 5);
  const low = Math.floor(least / step) * step - step;
  const hasUnbounded = all.some(([, share]) => share === null);
  const high = Math.ceil(most / step) * step + (hasUnbounded ? step : 0);
  const ticks: Chart['ticks'] = Array.from({ length: (high - low) / step + 1 }, (_, at) => {
    const power = low + at * step;
    if (at === 0) return [power, 'exact'];
    return [power, power === high && hasUnbounded ? '∞' : times(Number(`1e${power}`))];
  });
  function size([, share]: LineError): number {
    if (share === null) return high;
    return share === 0 ? low : Math.log10(share);
  }
  const mark = (error: LineError, tone: string) => ({ x: error[0], y: size(error), tone, tip: describe(error) });
  const worst = after.worst.reduce((a, b) => (size(b) > size(a) ? b : a));
  const thinned = after.lines > after.worst.length ? ' Each dot is the worst line of its stretch.' : '';
  const marks = [
    ...before.map((error) => mark(error, 'none')),
    ...after.worst.map((error) => mark(error, size(error) > 0 ? 'bad' : 'good')),
  ];
  const legend: Chart['legend'] = [
    ['none', 'before'],
    ['good', 'after, within tolerance'],
    ['bad', 'after, outside it'],
  ];
  return chart({
    title: [code(check.name), ': error as a share of its tolerance'],
    gist: `Of ${count(after.lines, 'line')} with numbers, ${worst[1] === 0 ? 'all are exact' : `the worst is ${describe(worst)}`}.${thinned}`,
    x: {
      name: 'line of the output',
      from: Math.min(...all.map(([line]) => line)),
      to: Math.max(...all.map(([line]) => line)),
    },
    ticks,
    limit: [0, 'tolerance'],
    shape: 'dot',
    marks,
    legend: legend.filter(([tone]) => marks.some((each) => each.tone === tone)),
  });
}
