// An evaluation and a comparison in words, for the terminal and the page alike.

import { type Block, itemsUpTo, listOf, section } from '../report/blocks.ts';
import { briefTokens, describeModel, describeUsage } from '../report/figures.ts';
import { count, listSome, shorten } from '../util/text.ts';
import { formatSeconds } from '../util/units.ts';
import {
  type CostPerSolved,
  type Difference,
  type Estimate,
  MIN_DIFFERING_TASKS,
  type Report,
  type ReportComparison,
  SIGNIFICANCE_LEVEL,
  TRACE_COUNTS,
} from './schema.ts';

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

export const describeEstimate = ({ rate, low, high }: Estimate): string =>
  `${percent(rate)} (${percent(low)} to ${percent(high)})`;

export const describeCostPerSolved = ({ tokens, costUsd, seconds }: CostPerSolved): string =>
  tokens === null
    ? 'none solved'
    : `${briefTokens(Math.round(tokens))} tokens, ${costUsd === null ? 'cost unknown' : `$${costUsd.toFixed(4)}`}, ${formatSeconds(seconds ?? 0)}`;

export const describeP = (p: number): string => (p < 0.001 ? 'p < 0.001' : `p = ${p.toFixed(3)}`);

export function headline({ solved, trials, unscored, isComplete }: Report): Extract<Block, { title: string }> {
  const scored = trials - unscored;
  const title = `${scored > 0 ? `${solved} of ${count(scored, 'scored trial')} solved` : 'No trial was scored'}${isComplete ? '' : ', so far'}`;
  if (solved === 0) return { title, tone: 'bad' };
  return { title, tone: solved === scored && isComplete ? 'good' : 'unsure' };
}

export function scoreLines(report: Report): Block {
  const { overclaimed, falseSuccesses, unscored, passAtK, passAllK, trace } = report;
  const first = passAtK[0];
  const best = passAtK.at(-1);
  const all = passAllK.at(-1);
  const cache =
    trace?.cacheShare === null ? 'cache share unknown' : `${percent(trace?.cacheShare ?? 0)} of input from the cache`;
  const lines = [
    `${overclaimed} overclaimed, of which the harness passed on ${falseSuccesses} as a success. ${unscored} unscored.`,
    first && `pass@1 ${describeEstimate(first)}, with a 95% interval over ${count(first.tasks, 'task')}`,
    best && all && best.k > 1 && `pass@${best.k} ${describeEstimate(best)}; pass^${all.k} ${describeEstimate(all)}`,
    `For each solved trial: ${describeCostPerSolved(report.perSolved)}`,
    `In all: ${describeUsage(report.usage)}`,
    trace &&
      `Traces: ${Object.entries(TRACE_COUNTS)
        .map(([name, label]) => `${label} ${trace[name as 'calls']}`)
        .join(', ')}; ${cache}`,
  ];
  return listOf(lines);
}

export function harnessLines({ harness: { version, agent, model, sandbox, prompts, tools, settings } }: Report): Block {
  const hashes = (all: string[]): string =>
    listSome(
      all.map((hash) => hash.slice(0, 12)),
      3,
    );
  const nonEmpty = Object.entries(settings).filter(([, value]) => value && JSON.stringify(value).length > 2);
  return {
    items: [
      agent ? [{ code: agent }, `, scored by assay ${version}`] : [`assay ${version}`],
      [`Model: ${describeModel(model)}; sandbox: ${sandbox}`],
      ...(tools.length > 0
        ? [[`Tools: ${tools.join(', ')} (${hashes(prompts.tools)}); system prompt ${hashes(prompts.system)}`]]
        : []),
      [`Settings: ${shorten(nonEmpty.map(([name, value]) => `${name} ${JSON.stringify(value)}`).join('; '), 1000)}`],
    ],
  };
}

export function unscoredBlocks({ results, folder }: Report): Block[] {
  const items = results.flatMap(({ outcome, task, nth, reasons }) =>
    outcome === 'unscored' ? [[`${task} #${nth}: ${shorten(reasons[0]?.message ?? '', 300)}`]] : [],
  );
  return items.length === 0
    ? []
    : section('Unscored', itemsUpTo(5, items), {
        line: ['To try these again, repeat the command with ', { code: `--out ${folder}` }],
      });
}

export const describeDifference = (
  { before, after, higher, lower, p }: Difference,
  figure: (value: number) => string,
): string =>
  `${figure(before)} before, ${figure(after)} now; higher on ${count(higher.length, 'task')}, lower on ${lower.length}; ${describeP(p)}`;

export const roundTokens = (tokens: number): string => briefTokens(Math.round(tokens));

export function comparisonBlocks({ paired, unpaired, solved, tokens, word, changes }: ReportComparison): Block[] {
  const differing = solved.higher.length + solved.lower.length;
  let caveat = '';
  if (solved.p < SIGNIFICANCE_LEVEL)
    caveat = ' The gap could come from the trials that are unscored, so run those again.';
  else if (differing > 0 && differing < MIN_DIFFERING_TASKS)
    caveat = ` With fewer than ${MIN_DIFFERING_TASKS} tasks that differ, no difference can be significant.`;
  const verdict =
    word === 'within noise' ? `The difference is within noise.${caveat}` : `It is ${word} now, by more than noise.`;
  const brief = (value: unknown): string => shorten(JSON.stringify(value), 120);
  const lines = [
    `Solved: ${describeDifference(solved, percent)}`,
    `Tokens a trial: ${describeDifference(tokens, roundTokens)}`,
    solved.higher.length > 0 && `Gained: ${listSome(solved.higher)}`,
    solved.lower.length > 0 && `Lost: ${listSome(solved.lower)}`,
    unpaired.length > 0 && `Left out, as they differ or only one side scored them: ${listSome(unpaired)}`,
    ...changes.map(({ setting, before, after }) => `${setting}: ${brief(before)} before, ${brief(after)} now`),
  ];
  return section(`Compared on ${count(paired, 'task')}`, { line: [verdict] }, listOf(lines));
}
