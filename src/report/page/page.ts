// `show --html`: the packet as one file that loads nothing. Its words are the packet's, so the two cannot disagree.

import type { RecordWithEvents } from '../../record/runs.ts';
import { attempt } from '../../util/errors.ts';
import type { Block } from '../blocks.ts';
import { describeModels } from '../figures.ts';
import { packet } from '../packet.ts';
import { artifactsView } from './artifacts.ts';
import { diffView, remarksOf } from './diff.ts';
import { errorPlot } from './errors.ts';
import { framed, type Section } from './frame.ts';
import { type Seal, sealView, tiles } from './glance.ts';
import { html, renderHtml } from './html.ts';
import { proofView, testsView } from './tests.ts';
import { timelineView } from './timeline.ts';
import { turnPlots } from './turns.ts';

const GLIMPSE_LINES = 6;
const LOST = Buffer.from('[The record has lost this.]');

/** The packet by its headings. What comes before the first is under ''. */
function byHeading(blocks: Block[]): Map<string, Block[]> {
  let current: Block[] = [];
  const parts = new Map([['', current]]);
  for (const block of blocks) {
    if ('heading' in block) {
      current = [];
      parts.set(block.heading, current);
    } else current.push(block);
  }
  return parts;
}

export function reviewPage(whole: RecordWithEvents, patch: Buffer | undefined, seal: Seal): string {
  // A damaged record still gets its page, which says that it is damaged.
  const record = { ...whole, readBlob: (id: string) => attempt(() => whole.readBlob(id)) ?? LOST };
  const { state, events } = record;
  const { started, finished } = state;
  const { checks } = started.contract;
  const parts = byHeading(packet(record));
  /** A part that is not taken is shown as it is, so nothing that is added to the packet is lost. */
  function take(opening: string): { heading: string; blocks: Block[] } {
    const [heading = opening, blocks = []] = [...parts].find(([name]) => name.startsWith(opening)) ?? [];
    parts.delete(heading);
    return { heading, blocks };
  }
  const [first, ...why] = take('').blocks;
  const { title, tone } = first as Extract<Block, { title: string }>;
  const [verdict] = title.split(': ');
  const subject = ['Goal', 'Question', 'Judged'].map(take).filter(({ blocks }) => blocks.length > 0);

  const hasEvidence = finished && parts.has('What changed');
  const evidence: Section[] = ['Tasks', 'Candidates'].flatMap((tab) => {
    const { heading, blocks } = take(tab);
    return blocks.length > 0 ? { id: 'children', tab, heading, body: renderHtml(blocks) } : [];
  });
  if (hasEvidence) {
    for (const redrawn of ['Passed', 'Lines to read', 'Artifacts']) take(redrawn);
    const warnings = take('What changed').blocks.filter((block) => 'line' in block);
    const unchecked = take('True?');
    const results = checks.map((check) => [testsView(record, check), errorPlot(state, check)]);
    evidence.push(
      { id: 'proof', tab: 'Proof', heading: 'Proof', body: proofView(state) },
      {
        id: 'tests',
        tab: 'Tests',
        heading: 'Each test, before and after',
        body: checks.length > 0 ? results : html`<p>There were no checks.</p>`,
      },
      {
        id: 'diff',
        tab: 'Diff',
        heading: 'What changed',
        body: [renderHtml(warnings), diffView(finished.changes, patch, remarksOf(state))],
      },
      {
        id: 'unchecked',
        tab: 'Not checked',
        heading: unchecked.heading,
        body: html`<div class="callout">${renderHtml(unchecked.blocks)}</div>`,
      },
      { id: 'artifacts', tab: 'Artifacts', heading: 'Artifacts', body: artifactsView(record) },
    );
  }
  const cost = [renderHtml(take('Cost').blocks), turnPlots(state, events) ?? []].flat();
  const next = renderHtml(take('Next').blocks);
  const sections = [
    ...evidence,
    ...[...parts].map(
      ([heading, blocks]): Section =>
        heading === 'Ran'
          ? { id: 'output', tab: 'Output', heading, body: renderHtml(blocks, GLIMPSE_LINES) }
          : { heading, body: renderHtml(blocks) },
    ),
    { id: 'cost', tab: 'Cost', heading: 'Cost', body: cost },
    { id: 'timeline', tab: 'Timeline', heading: 'Timeline', body: timelineView(events, Boolean(started.judging)) },
    { id: 'next', tab: 'Next', heading: 'Next', body: next },
  ];

  const isTampered = finished && seal.faults.length > 0;
  const header = html`<div class="callout verdict ${isTampered ? 'bad' : tone}"><h1>${verdict}${isTampered && ', but its seal is broken'}</h1>${renderHtml(why)}</div>
<dl>${subject.map(({ heading, blocks }) => html`<dt>${heading}</dt><dd>${renderHtml(blocks, GLIMPSE_LINES)}</dd>`)}${!started.judging && html`<dt>Model</dt><dd>${describeModels(state)}</dd>`}<dt>Seal</dt><dd>${sealView(state, seal)}</dd></dl>
${hasEvidence && tiles(state)}`;
  return framed({
    title: `${isTampered ? 'broken seal: ' : ''}${title}`,
    subject: `${started.repository.split('/').at(-1)} · run ${started.run} · ${started.time.slice(0, 16).replace('T', ' ')} UTC`,
    header,
    sections,
  });
}
