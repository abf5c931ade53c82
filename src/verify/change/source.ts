// Just enough of many languages' syntax to tell code from comments and strings.

const SLASH_COMMENTS = String.raw`\/\/[^\n]*|\/\*[^]*?(?:\*\/|$)`;
const HASH_COMMENTS = String.raw`(?<![$\w{])#[^\n]*`;
// One that is never closed ends with its line, or else each quote in it would be tried in turn.
const DOUBLE = String.raw`"[^"\\\n]*(?:\\[^][^"\\\n]*)*"?`;
const SINGLE = String.raw`(?<!\\)'(?:[^'\\\n]|\\[^]){0,1000}'`;
const CHARACTER = String.raw`'(?:[^'\\\n]{1,4}|\\[^\n][^'\n]{0,8})'`;
const TRIPLE = `"""[^]*?(?:"""|$)`;
const REGEX = String.raw`(?<=[=(,:!&|?] ?)\/(?:[^/\\\n[]|\\.|\[(?:[^\]\\\n]|\\.){0,200}\]){1,300}\/`;

const LANGUAGES = {
  javascript: [
    'js jsx mjs cjs ts tsx mts cts vue svelte',
    SLASH_COMMENTS,
    DOUBLE,
    SINGLE,
    '`[^`\\\\]*(?:\\\\[^][^`\\\\]*)*`?',
    REGEX,
  ],
  python: ['py pyx', HASH_COMMENTS, TRIPLE, `'''[^]*?(?:'''|$)`, DOUBLE, SINGLE],
  go: ['go', SLASH_COMMENTS, DOUBLE, CHARACTER, '`[^`]*`'],
  rust: [
    'rs',
    SLASH_COMMENTS,
    String.raw`\bb?r(#*)"[^]*?(?:"\2|$)`,
    String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"?`,
    String.raw`'(?:[^'\\\n]|[\x80-\xff]{2,4}|\\[^\n][^'\n]{0,8})'`,
  ],
  java: ['java kt kts scala groovy cs swift dart php', SLASH_COMMENTS, TRIPLE, DOUBLE, SINGLE],
  c: ['c h cc cpp cxx hpp hh cu m zig', SLASH_COMMENTS, DOUBLE, CHARACTER],
  fortran: ['f f90 f95 f03 f08 for', '![^\\n]*', DOUBLE, SINGLE],
  shell: ['sh bash bats', HASH_COMMENTS, DOUBLE, SINGLE],
  script: ['rb pl pm t r jl ex exs tcl', HASH_COMMENTS, DOUBLE, SINGLE],
  lua: ['lua hs sql', '--[^\\n]*', DOUBLE, SINGLE],
} as const;

export type Language = keyof typeof LANGUAGES;

const BY_EXTENSION = new Map(
  Object.entries(LANGUAGES).flatMap(([name, [extensions]]) =>
    extensions.split(' ').map((extension) => [extension, name as Language] as const),
  ),
);

export function languageOf(path: string, text = ''): Language | undefined {
  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase();
  if (extension) return extension === 'sql' ? undefined : BY_EXTENSION.get(extension);
  const interpreter = /^#![^\n]*?\b(node|python|\w*sh\b|ruby|perl)/.exec(text)?.[1];
  return interpreter === undefined
    ? undefined
    : (({ node: 'javascript', python: 'python', ruby: 'script', perl: 'script' } as const)[interpreter] ?? 'shell');
}

/** Three views of one text, with every character in the same place. */
export interface Source {
  text: string;
  /** Comments are blank. */
  code: string;
  /** So is what strings hold. */
  bare: string;
}

const blank = (text: string): string => text.replace(/[^\n]/g, ' ');

export function readSource(text: string, language: Language | undefined): Source {
  if (!language) return { text, code: text, bare: text };
  const [, comments, ...strings] = LANGUAGES[language];
  const token = new RegExp(`(${comments})|${strings.join('|')}`, 'g');
  // A docstring is a comment in all but syntax.
  const isComment = (match: string, comment: string | undefined, at: number): boolean =>
    comment !== undefined ||
    (language === 'python' && /^("""|''')/.test(match) && /(^|\n)[ \t]*$/.test(text.slice(Math.max(0, at - 100), at)));
  const view = (ofString: (literal: string) => string): string =>
    text.replace(token, (match: string, comment: string | undefined, ...rest) =>
      isComment(match, comment, rest.at(-2)) ? blank(match) : ofString(match),
    );
  return {
    text,
    code: view((literal) => literal),
    bare: view((literal) => blank(literal).replace(/^ | $/g, '"')),
  };
}

/** Just past the bracket that closes the one at `open`. */
export function closeOf(bare: string, open: number): number {
  let depth = 0;
  for (let at = open; at < bare.length; at++) {
    if ('([{'.includes(bare[at] as string)) depth++;
    else if (')]}'.includes(bare[at] as string) && --depth === 0) return at + 1;
  }
  return bare.length;
}

/** Gives the line, from 1, of each offset in a text. */
export function lineFinder(text: string): (offset: number) => number {
  const breaks = [...text.matchAll(/\n/g)].map(({ index }) => index);
  return (offset) => {
    let [low, high] = [0, breaks.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((breaks[middle] as number) < offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}

/** A longer one is data, or was made by a tool. */
export const LONGEST_LINE = 1000;

export const indentOf = (line: string): number => line.search(/\S/);

/** Words, numbers, strings and marks, less what a formatter may change: spaces, the kind of quote, optional marks. */
export function tokensOf(code: string): string[] {
  // An escaped quote opens no string, or else each one in an unclosed string would be tried in turn.
  const tokens =
    code.match(
      /(?<!\\)(?:"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*')|(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?\w*|\w+|[=!<>]=+|\S/gi,
    ) ?? [];
  return tokens
    .filter((token, at) => token !== ';' && token !== '\\' && !(token === ',' && ')]}'.includes(tokens[at + 1] ?? ')')))
    .map((token) => (/^["']./.test(token) ? `"${token.slice(1, -1).replace(/\\(["'])/g, '$1')}"` : token));
}
