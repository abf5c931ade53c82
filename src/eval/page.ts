// An evaluation's page. Each trial links to its run's own, in `pages/` beside it.

import { describeModel } from '../report/figures.ts';
import { chart, roundTicks } from '../report/page/chart.ts';
import { framed } from '../report/page/frame.ts';
import { type Content, html, renderHtml } from '../report/page/html.ts';
import { count } from '../util/text.ts';
import {
  comparisonBlocks,
  describeCostPerSolved,
  describeEstimate,
  harnessLines,
  headline,
  percent,
  scoreLines,
  unscoredBlocks,
} from './describe.ts';
import {
  type Estimate,
  OUTCOMES,
  type Outcome,
  type Report,
  type ReportComparison,
  type Trial,
  tokensIn,
} from './schema.ts';

const TONES: Record<Outcome, string> = { solved: 'good', overclaimed: 'bad', unsolved: 'unsure', unscored: 'none' };

export const runPagePath = (run: string): string => `pages/${run}.html`;

function passPlot(title: string, meaning: string, estimates: Estimate[]): Content {
  const last = estimates.at(-1);
  if (!last) return undefined;
  return chart({
    title,
    gist: `The chance that ${meaning}, with its 95% interval. At k = ${last.k}: ${describeEstimate(last)}.`,
    x: { name: 'k', from: 1, to: last.k },
    ticks: [0, 0.25, 0.5, 0.75, 1].map((share) => [share, percent(share)]),
    shape: 'dot',
    marks: estimates.map((estimate) => ({
      x: estimate.k,
      y: estimate.rate,
      span: [estimate.low, estimate.high],
      tone: 'accent',
      tip: `k = ${estimate.k}: ${describeEstimate(estimate)}`,
    })),
  });
}

function tokenPlot({ tasks, results }: Report): Content {
  const places = new Map(tasks.map(({ name }, index) => [name, index + 1]));
  const marks = results.map(({ task, nth, usage, outcome }) => {
    const y = tokensIn({ usage });
    return {
      x: places.get(task) ?? 0,
      y,
      tone: TONES[outcome],
      tip: `${task} #${nth}: ${outcome}, ${count(y, 'token')}`,
    };
  });
  const maxTokens = marks.reduce((top, { y }) => Math.max(top, y), 0);
  return chart({
    title: 'Tokens',
    gist: `For each trial. The most was ${maxTokens.toLocaleString('en-US')}.`,
    x: { name: 'task, as numbered below', from: 1, to: tasks.length },
    ticks: roundTicks(maxTokens, new Intl.NumberFormat('en-US', { notation: 'compact' }).format),
    shape: 'dot',
    marks,
    legend: OUTCOMES.map((outcome) => [TONES[outcome], outcome]),
  });
}

function trialLink({ outcome, isFalseSuccess, run, scoredBy }: Trial): Content {
  const label = html`<span class="status ${TONES[outcome]}">${isFalseSuccess ? 'false success' : outcome}</span>`;
  const [first, second] = [run, scoredBy].filter((id) => id !== undefined);
  return html`<div>${first ? html`<a href="${runPagePath(first)}">${label}</a>` : label}${second && html` (<a href="${runPagePath(second)}">score</a>)`}</div>`;
}

function taskTable({ tasks, results }: Report): Content {
  const rows = tasks.map(
    ({ name, tags, end, solved, trials, unscored, perSolved }, index) =>
      html`<tr><th scope="row">${index + 1}. <code>${name}</code> <small>${[...tags, ...(end === 'blocked' ? ['should end blocked'] : [])].join(', ')}</small></th><td>${solved} of ${trials - unscored}</td><td>${results.filter(({ task }) => task === name).map(trialLink)}</td><td>${describeCostPerSolved(perSolved)}</td></tr>`,
  );
  return html`<div class="box"><table class="tasks"><thead><tr><th>Task</th><th>Solved</th><th>Trials</th><th>For each solved</th></tr></thead><tbody>${rows}</tbody></table></div>`;
}

export function evalPage(report: Report, comparison?: ReportComparison): string {
  const { title, tone } = headline(report);
  const [compared, ...findings] = comparison ? comparisonBlocks(comparison) : [];
  const plots = [
    passPlot('pass@k', 'one of k trials is solved', report.passAtK),
    passPlot('pass^k', 'all k trials are solved', report.passAllK),
    tokenPlot(report),
  ];
  return framed({
    title,
    subject: `${report.suite.split('/').at(-1)} · ${count(report.tasks.length, 'task')}, ${count(report.repeat, 'trial')} each · ${describeModel(report.harness.model)}`,
    header: html`<div class="callout verdict ${tone}"><h1>${title}</h1>${renderHtml([scoreLines(report)])}</div>`,
    sections: [
      {
        id: 'compared',
        tab: 'Compared',
        heading: compared && 'heading' in compared ? compared.heading : '',
        body: renderHtml(findings),
      },
      { id: 'plots', tab: 'Plots', heading: 'Plots', body: html`<div class="charts">${plots}</div>` },
      { id: 'tasks', tab: 'Tasks', heading: 'Tasks', body: taskTable(report) },
      { id: 'unscored', tab: 'Unscored', heading: 'Unscored', body: renderHtml(unscoredBlocks(report).slice(1)) },
      { id: 'harness', tab: 'Harness', heading: 'Harness', body: renderHtml([harnessLines(report)]) },
    ],
  });
}
