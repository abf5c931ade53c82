// The file and line citations in an answer, against the files.

import { basename } from 'node:path';
import type { Citation } from '../schema/evidence.ts';
import { LIMITS } from '../schema/limits.ts';
import { count, oneLine, shorten } from '../util/text.ts';
import type { Trees } from '../workspace/workspace.ts';

/** `path:12`, `path:12-20`, `path#L12`, `path (L12)` or `path, line 12`. In backticks, a path may have spaces. */
const CITATION =
  /(?:`([^`\n:#]{1,300})|((?:[\p{L}\p{N}_.@+~/[\]$-]|(?<=\/)\([\w.-]{1,50}\)){1,300}))(?:`?:L?|#L|`?,? \(?(?:lines? |L))(\d{1,7})(?:[-–]L?(\d{1,7}))?(?![\d]|\.\d)/gu;
/** `line 12 of path`, which is turned round. */
const LINE_FIRST = /\blines? (\d{1,7}(?:[-–]\d{1,7})?) (?:of|in) (`[^`\n]{1,300}`|[\w./-]{0,300}\w)/gi;
/** Products that are named like files. A number after one is its version. */
const PRODUCT = /^((node|vue|next|nuxt|nest|react|angular|ember|express|three|d3|chart)\.js|(asp|vb)\.net)$/i;
const MOST = 100;

/** A time, a ratio, a host and its port, or an image and its tag is no citation. */
function isLikeFile(name: string, files: string[]): boolean {
  const [first = '', ...rest] = name.split('/');
  if (/\.(com|org|net|io|dev|local|test|internal|svc|lan)$/.test(first)) return false;
  return /\.[a-z]\w{0,7}$/i.test(name) || (rest.length > 0 && files.some((file) => file.startsWith(`${first}/`)));
}

export async function checkCitations(trees: Trees, answer: string, repository: string): Promise<Citation[]> {
  const byName = new Map<string, string[]>();
  const files = await trees.list(trees.base);
  for (const file of files) byName.get(basename(file))?.push(file) ?? byName.set(basename(file), [file]);
  const namesakes = (path: string): string[] => byName.get(basename(path)) ?? [];
  const text = answer
    .replace(/\b\w{2,10}:\/\/\S+/g, '')
    .replaceAll(`${repository}/`, '')
    .replaceAll('**', '')
    .replace(LINE_FIRST, '$2:$1');
  const cited = new Map<string, Pick<Citation, 'path' | 'line' | 'endLine'>>();
  for (const [, quoted, bare, line, end] of text.matchAll(CITATION)) {
    const forms = [quoted, (quoted?.split(' ').at(-1) ?? bare)?.replace(/^\[?(\.\/)?/, '')].filter(
      (form) => form !== undefined,
    );
    const name = forms.at(-1) as string;
    if (PRODUCT.test(name) && !namesakes(name).includes(name)) continue;
    const alike = namesakes(name).filter((file) => file.endsWith(`/${name}`));
    const path = forms.find((form) => namesakes(form).includes(form)) ?? (alike.length === 1 ? alike[0] : undefined);
    if (!path && !isLikeFile(name, files)) continue;
    cited.set(`${path ?? name}:${line}-${end}`, {
      path: path ?? name,
      line: Number(line),
      endLine: end ? Number(end) : undefined,
    });
    if (cited.size === MOST) break;
  }
  const citations = [...cited.values()];
  const contents = await trees.read(
    trees.base,
    citations.map(({ path }) => path),
    LIMITS.toolFileBytes,
  );
  return citations.map((citation, at) => {
    const { line, endLine = line } = citation;
    const lines = contents[at]?.toString().replace(/\n$/, '').split('\n');
    const invalid = (text: string): Citation => ({ ...citation, valid: false, text });
    if (!lines) return invalid('the repository has no such file');
    if (endLine < line) return invalid('the range runs backwards');
    if (line < 1 || endLine > lines.length) return invalid(`the file has ${count(lines.length, 'line')}`);
    return { ...citation, valid: true, text: shorten(oneLine(lines[line - 1] as string), 200) };
  });
}
