// A reply as it arrives. Each Markdown block, list item and line of code is printed once it is whole.

import { Markdown, type MarkdownTheme } from '@earendil-works/pi-tui/dist/components/markdown.js';
import { setCapabilities } from '@earendil-works/pi-tui/dist/terminal-image.js';
import { accent, bold, dim, hangingIndent, italic, strikethrough, terminalText, underline, yellow } from './style.ts';

// A link must show where it leads.
setCapabilities({ images: null, trueColor: false, hyperlinks: false });

const THEME: MarkdownTheme = {
  heading: bold,
  link: accent,
  linkUrl: dim,
  code: accent,
  codeBlock: yellow,
  codeBlockBorder: dim,
  quote: italic,
  quoteBorder: dim,
  hr: dim,
  listBullet: dim,
  bold,
  italic,
  strikethrough,
  underline,
};
const AS_WRITTEN = { preserveOrderedListMarkers: true, renderLatex: false };
/** Parsing a larger block could hold up the keys. */
const PARSED_CHARS = { whole: 20_000, arriving: 4000 };
/** A row that a smaller terminal pushes off its top can never be erased, so few are drawn. */
const ARRIVING_ROWS = 5;
const ITEM = /^([-*+]|\d{1,9}[.)]) /;
/** Markdown would take `__init__` and `2*3*4` for emphasis. Code, which is matched first, is left alone. */
const LITERAL = /(`+)[\s\S]*?\1|__\w+__|(?<=\w)\*\*?(?=\w)/g;

function render(block: string, width: number): string[] {
  const text = terminalText(block).trimEnd();
  if (!text.trim()) return [];
  if (text.length > PARSED_CHARS.whole) return text.split('\n').map((line) => `  ${line}`);
  const escaped = text.replace(LITERAL, (found, code) => (code ? found : found.replace(/[_*]/g, '\\$&')));
  try {
    const rows = new Markdown(escaped, 0, 0, THEME, undefined, AS_WRITTEN).render(Math.max(8, width - 3));
    return rows.map((row) => `  ${row}`.trimEnd());
  } catch {
    return hangingIndent('  ', text, width); // nested too deeply
  }
}

export class MarkdownStream {
  private taken = '';
  private line = '';
  private block = '';
  /** What will end the code or the reasoning that it is in. */
  private closer?: string;
  private needsGap = true;
  private followsGap = false;

  /** The lines that this piece makes final. */
  add(piece: string, width: number): string[] {
    const [rest = '', ...later] = piece.split('\n');
    const lines = [this.line + rest, ...later];
    this.line = lines.pop() as string;
    this.taken += piece;
    return lines
      .flatMap((line) => line.split(/(?<=^<think>)(?=.)|(?=<\/think>)|(?<=<\/think>)(?=.)/))
      .flatMap((line) => this.takeLine(line, width));
  }

  arriving(width: number): string[] {
    const { block, line, closer } = this;
    const isParsed = !closer && block.length + line.length <= PARSED_CHARS.arriving;
    const tail = (): string => terminalText((block.slice(-1000) + line.slice(-1000)).slice(-1000));
    const rows = isParsed ? render(block + line, width) : hangingIndent('  ', dim(tail()), width);
    return [...(this.needsGap && rows.length > 0 ? [''] : []), ...rows.slice(-ARRIVING_ROWS)];
  }

  /** `whole` is the reply as it was recorded. It is shorter than what came if a call was written as text. */
  end(width: number, whole = this.taken): string[] {
    const taken = this.taken.trimStart();
    const text = whole.trimStart();
    const unprinted = this.block.length + this.line.length;
    if (text.startsWith(taken)) return [...this.add(`${text.slice(taken.length)}\n`, width), ...this.flush(width)];
    if (!taken.startsWith(text)) return new MarkdownStream().end(width, text);
    this.block = (this.block + this.line).slice(0, Math.max(0, unprinted - (taken.length - text.length)));
    return this.flush(width);
  }

  private takeLine(line: string, width: number): string[] {
    const { closer } = this;
    if (closer) {
      const isEnd =
        line.startsWith(closer) && line.replaceAll(closer.charAt(0), '').trim() === closer.replace(/[`~<]/g, '');
      if (isEnd) {
        this.closer = undefined;
        this.needsGap = true;
      }
      if (closer === '</think>')
        return isEnd || !line.trim() ? [] : hangingIndent('  ', dim(italic(terminalText(line))), width);
      return [`  ${(isEnd ? dim : yellow)(terminalText(line))}`];
    }
    const opener = /^(`{3,}(?!.*`)|~{3,}|<think>)/.exec(line)?.[0];
    if (opener) {
      this.closer = opener === '<think>' ? '</think>' : opener;
      return [...this.flush(width), '', dim(`  ${opener === '<think>' ? 'Thinking:' : terminalText(line)}`)];
    }
    const isNewBlock = /^\S/.test(line) && (this.followsGap || ITEM.test(line));
    const done = isNewBlock ? this.flush(width) : [];
    if (isNewBlock) this.needsGap ||= this.followsGap;
    this.followsGap = line.trim() === '';
    this.block += `${line}\n`;
    return done;
  }

  private flush(width: number): string[] {
    const rows = render(this.block, width);
    const gap = this.needsGap && rows.length > 0 ? [''] : [];
    this.block = '';
    if (rows.length > 0) this.needsGap = false;
    return gap.concat(rows);
  }
}
