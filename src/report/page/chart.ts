// One chart, as SVG. Places are percentages and text is not scaled, so it fits any width.

import { type Content, type Html, html } from './html.ts';

export interface Chart {
  title: Content;
  /** What it shows, in words. */
  gist: string;
  x: { name: string; from: number; to: number };
  /** From the bottom to the top. */
  ticks: [y: number, label: string][];
  limit?: [y: number, label: string];
  shape: 'bar' | 'dot';
  /** A dot's `span` is its interval. */
  marks: { x: number; y: number; span?: [number, number]; tone: string; tip: string }[];
  legend?: [tone: string, label: string][];
}

const percent = (share: number): string => `${Number((share * 100).toFixed(2))}%`;

function roundStep(least: number): number {
  const unit = 10 ** Math.floor(Math.log10(least));
  return unit * ([1, 2, 5].find((times) => times * unit >= least) ?? 10);
}

/** Zero and round steps, up to one that is at least `most`. */
export function roundTicks(most: number, label: (value: number) => string): Chart['ticks'] {
  const step = roundStep(most / 4 || 1);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, at) => [at * step, label(at * step)]);
}

export function chart({ title, gist, x, ticks, limit, shape, marks, legend = [] }: Chart): Html {
  const [bottom = 0, top = 1] = [ticks[0]?.[0], ticks.at(-1)?.[0]];
  const height = (y: number): number => (y - bottom) / (top - bottom);
  const level = (y: number): string => percent(1 - height(y));
  const slots = x.to - x.from + 1;
  const width = Math.min(0.08, (marks.length > 60 ? 1 : 0.7) / Math.min(slots, Math.max(marks.length, 100)));
  const place = (value: number): number => (value - x.from + 0.5) / slots;
  const rule = (y: number, kind: string): Html =>
    html`<line class="${kind}" x2="100%" y1="${level(y)}" y2="${level(y)}"/>`;
  const drawn = marks.map(({ x, y, tone, tip }) =>
    shape === 'dot'
      ? html`<circle class="${tone}" cx="${percent(place(x))}" cy="${level(y)}" r="3"><title>${tip}</title></circle>`
      : html`<rect class="${tone}" x="${percent(place(x) - width / 2)}" y="${level(y)}" width="${percent(width)}" height="${percent(height(y))}"><title>${tip}</title></rect>`,
  );
  const step = Math.max(1, roundStep(slots / 5));
  const stops = Array.from({ length: 6 }, (_, at) => (Math.ceil(x.from / step) + at) * step).filter((at) => at <= x.to);
  return html`<figure class="box chart"><figcaption>${title}<small>${gist}</small></figcaption><svg role="img" aria-label="${gist}">${[
    ticks.map(
      ([y, label]) => html`${rule(y, 'grid')}<text x="-8" y="${level(y)}" dy="4" text-anchor="end">${label}</text>`,
    ),
    stops.map((stop) => html`<text x="${percent(place(stop))}" y="100%" dy="18" text-anchor="middle">${stop}</text>`),
    html`<text x="50%" y="100%" dy="34" text-anchor="middle">${x.name}</text>`,
    marks.map(
      ({ x, span }) =>
        span &&
        html`<line class="span" x1="${percent(place(x))}" x2="${percent(place(x))}" y1="${level(span[0])}" y2="${level(span[1])}"/>`,
    ),
    drawn,
    limit &&
      html`${rule(limit[0], 'limit')}<text class="limit" x="4" y="${level(limit[0])}" dy="-5">${limit[1]}</text>`,
  ]}</svg>${legend.length > 0 && html`<p class="legend">${legend.map(([tone, label]) => html`<span><b class="${tone}">●</b> ${label}</span>`)}</p>`}</figure>`;
}
