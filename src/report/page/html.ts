// Markup, and the packet's blocks as markup. Whatever is put into `html` stays text, unless `html` made it.

import { count, plainText, showInvisible } from '../../util/text.ts';
import type { Block, Inline } from '../blocks.ts';

export class Html {
  readonly markup: string;
  constructor(markup: string) {
    this.markup = markup;
  }
}

export type Content = Html | string | number | false | undefined | readonly Content[];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(markupOf).join('');
  if (content === false || content === undefined) return '';
  return showInvisible(String(content)).replace(/[&<>"']/g, (character) => ENTITIES[character] as string);
}

export const html = (literals: TemplateStringsArray, ...values: Content[]): Html =>
  new Html(literals.map((literal, at) => literal + markupOf(values[at])).join(''));

export const code = (text: string): Html => html`<code>${text.replaceAll('\n', '␊')}</code>`;

const inline = (parts: Inline[]): Content => parts.map((part) => (typeof part === 'string' ? part : code(part.code)));

export const note = (...parts: Inline[]): Html => html`<p class="note">${inline(parts)}</p>`;

/** A browser does not lay out what is folded, which is what keeps a huge page quick. */
export const collapsible = (kind: string, summary: Content, body: Content, isOpen = false): Html =>
  html`<details class="${kind}"${isOpen && html` open`}><summary>${summary}</summary>${body}</details>\n`;

export const inPiecesOf = <T>(size: number, items: T[]): T[][] =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));

/** Of a text that is much longer than `shownLines`, the rest is folded. */
export function renderHtml(blocks: Block[], shownLines = 200): Html[] {
  return blocks.map((block) => {
    if ('title' in block || 'heading' in block) return html`<h3>${'title' in block ? block.title : block.heading}</h3>`;
    if ('line' in block) return html`<p>${inline(block.line)}</p>`;
    if ('items' in block) return html`<ul>${block.items.map((item) => html`<li>${inline(item)}</li>`)}</ul>`;
    const lines = plainText(block.verbatim).split('\n');
    const pre = (some: string[]): Html => html`<pre>\n${some.join('\n')}</pre>`;
    if (lines.length <= shownLines * 2) return pre(lines);
    const rest = lines.splice(shownLines);
    return html`<div class="long">${pre(lines)}${collapsible('more', count(rest.length, 'more line'), pre(rest))}</div>`;
  });
}
