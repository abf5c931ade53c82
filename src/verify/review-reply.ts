// Reads a reviewer's reply, however untidy. Only a plain list of no doubts counts as having none.

import type { Finding } from '../schema/evidence.ts';
import { LIMITS } from '../schema/limits.ts';
import { attempt } from '../util/errors.ts';
import { oneLine, shorten } from '../util/text.ts';
import type { Trees } from '../workspace/workspace.ts';

export interface Review {
  /** Those that cite a line that exists. */
  doubts: Finding[];
  /** What it held against the change with no such line. */
  unplaced: string[];
  /** It has the list that was asked for, or cites a line. */
  isUnderstood: boolean;
}

interface Doubt {
  path: string;
  line: number;
  message: string;
}

const MOST_DOUBTS = 50;
const MOST_JSON_TRIES = 100;
const LISTS = /^(doubts|findings|issues|concerns|problems|bugs|defects|blockers|objections)$/i;
const CITATION = /(?:`([^`\n:#]{1,300})|([\p{L}\p{N}_@+./\\-]{1,300}))[`"*]{0,2}(?::|#L|,? \(?lines? )(\d+)/u;

/** Words against the change, which an empty list beside them does not take back. */
const OBJECTION = new RegExp(
  [
    /(\bnot|n['’]t|\bcannot|\bnever)( (be|ready to|safe to))? (merge|approve|ship)/,
    /request(ing)?[ _-]changes|changes[ _-]requested|\bI reject|^\W{0,9}(reject(ed)?|blocking|nack)\W{0,3}([.:!]|$)/,
    /(?<!\b(nothing|not|no)\b[^.\n]{0,30}|n['’]t )\bneeds? (more )?(work|changes|fixing)|\b(change|fix|patch|diff) is (wrong|incorrect|broken|unsafe|incomplete)/,
    /(\bcannot|(\bcan|\bcould)( ?not|n?['’]t)|\bunable to) (review|assess)|"error": ?["{]/,
    // A list that was cut off, or is otherwise not JSON.
    /\bdoubts["']?: ?\[\s*[{"']/,
    /(?<!\b(no|non|not a|any|without|no \w+ n?or)[ -])\b(blocker|blocking (issue|bug|finding|problem|concern|defect))/,
    /"(verdict|decision|status|recommendation)": ?"(reject|block|fail|deny|needs)/,
    /"(approved?|merge|lgtm)": ?false|"block(ing|ed)?": ?true|\bconcern["']?: ?["']/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'im',
);

export async function readReview(trees: Trees, tree: string, reply: string): Promise<Review> {
  // Some servers leave a model's thinking in its text.
  const text = reply.replace(/^\s*<think>.*?<\/think>/s, '');
  const lists = jsonIn(text).flatMap((value) => listsIn(value, text));
  const listed = lists.flat().slice(0, MOST_DOUBTS).map(asDoubt);
  const cited = lists.length > 0 ? listed : inProse(text);
  const placed = await place(trees, tree, cited);
  const doubts = placed.filter((finding) => finding !== undefined);
  const unplaced = cited
    .filter((_, at) => !placed[at])
    .map(({ path, line, message }) => (path ? `${shorten(oneLine(path), 200)}:${line || '?'} (${message})` : message));
  if (cited.length === 0 && OBJECTION.test(text.replaceAll('*', ''))) unplaced.push(shorten(oneLine(text), 500));
  return { doubts, unplaced, isUnderstood: lists.length > 0 || doubts.length > 0 };
}

/** Each outermost JSON object or array, wherever it stands among fences and prose. */
function jsonIn(text: string): unknown[] {
  const values: unknown[] = [];
  const opening = /\{(?=\s*")|\[(?=\s*[{\]])/g;
  for (let tries = 0; tries < MOST_JSON_TRIES; tries++) {
    const start = opening.exec(text)?.index;
    if (start === undefined) break;
    const end = closingOf(text, start);
    const value = attempt(() => JSON.parse(text.slice(start, end)));
    if (value === undefined) continue;
    values.push(value);
    opening.lastIndex = end;
  }
  return values;
}

function closingOf(text: string, start: number): number {
  let [depth, isInString] = [0, false];
  for (let at = start; at < text.length; at++) {
    const character = text[at];
    if (character === '"') isInString = !isInString;
    else if (isInString) at += character === '\\' ? 1 : 0;
    else if (character === '{' || character === '[') depth++;
    else if ((character === '}' || character === ']') && --depth === 0) return at + 1;
  }
  return text.length;
}

function listsIn(value: unknown, reply: string): unknown[][] {
  if (Array.isArray(value)) {
    // In a sentence, [] is more likely code than an answer.
    const isAnswer = value.length === 0 ? /^\s*(```\w*\s*)?\[\s*\]\s*(```\s*)?$/.test(reply) : value.some(isDoubt);
    return isAnswer ? [value] : [];
  }
  if (isDoubt(value)) return [[value]];
  return Object.entries(value ?? {}).flatMap(([key, list]) =>
    LISTS.test(key) && typeof list === 'object' && list !== null ? [[list].flat()] : [],
  );
}

/** The first of its fields that has one of these names, in either case. */
function field(value: unknown, names: RegExp): string | undefined {
  const found = Object.entries(value ?? {}).find(([key, given]) => names.test(key) && given !== null)?.[1];
  // JSON can make a value that has no text, such as {"toString": 1}.
  return found === undefined ? undefined : attempt(() => String(found));
}

const pathOf = (value: unknown): string | undefined => field(value, /^(path|file|file_?(name|path)|location)$/i);
const concernOf = (value: unknown): string | undefined =>
  field(value, /^(concern|message|description|issue|problem|reason|comment)$/i);
const isDoubt = (value: unknown): boolean => pathOf(value) !== undefined && concernOf(value) !== undefined;

function asDoubt(value: unknown): Doubt {
  if (typeof value === 'string') return inProse(value)[0] ?? { path: '', line: 0, message: brief(value) };
  const [path = '', suffix] = (pathOf(value) ?? '').split(/(?::|#L)(?=\d)/);
  const line = field(value, /^(start_?)?lines?(_?number)?$/i) ?? suffix ?? '';
  return { path, line: Number(/\d+/.exec(line)?.[0] ?? 0), message: brief(concernOf(value) ?? 'no reason was given') };
}

const brief = (text: string): string => shorten(oneLine(text), 500);

const inProse = (text: string): Doubt[] =>
  text
    .split('\n')
    .flatMap((sentence) => {
      const [, quoted, bare, line] = CITATION.exec(sentence.slice(0, 2000)) ?? [];
      const path = quoted ?? bare;
      // A time or a ratio cites nothing.
      return path && /\p{L}/u.test(path) ? { path, line: Number(line), message: brief(sentence) } : [];
    })
    .slice(0, MOST_DOUBTS);

async function place(trees: Trees, tree: string, cited: Doubt[]): Promise<(Finding | undefined)[]> {
  if (cited.length === 0) return [];
  const sides = [tree, trees.base];
  const files = [...new Set((await Promise.all(sides.map((side) => trees.list(side)))).flat())];
  const paths = cited.map(({ path }) => fileMeant(path, files) ?? '');
  const [finals = [], deleted = []] = await Promise.all(
    sides.map((side) => trees.read(side, paths, LIMITS.treeFileBytes)),
  );
  return cited.map(({ line, message }, at) => {
    const path = paths[at];
    const text = (finals[at] ?? deleted[at])?.toString().replace(/\n$/, '').split('\n')[line - 1];
    if (!path || text === undefined) return undefined;
    return { code: 'reviewer-doubt', path, line, message, hunk: ` ${shorten(text, 200)}` };
  });
}

/** A name may have a diff's `b/`, `./` or the folders above the repository before it, be cut short, or be in another case. */
function fileMeant(name: string, files: string[]): string | undefined {
  const given = name
    .slice(0, 1000)
    .replaceAll('\\', '/')
    .replace(/^[\s`'"]+|[\s`'"]+$/g, '');
  const parts = given.split('/').filter((part) => part !== '.');
  const isAbsolute = /^(\/|~|file:|[a-z]:)/i.test(given);
  const diffPrefixes = /^[ab]\//.test(given) ? 1 : 0;
  const droppable = isAbsolute ? parts.length - 1 : diffPrefixes;
  const forms = Array.from({ length: droppable + 1 }, (_, dropped) => parts.slice(dropped).join('/'));
  const base = parts.at(-1)?.toLowerCase() ?? '';
  const namesakes = files.filter((file) => file.toLowerCase().endsWith(base));
  for (const form of forms) {
    if (namesakes.includes(form)) return form;
    const inAnyCase = namesakes.find((file) => file.toLowerCase() === form.toLowerCase());
    if (inAnyCase) return inAnyCase;
  }
  const longer = namesakes.filter((file) => file.toLowerCase().endsWith(`/${forms.at(-1)?.toLowerCase()}`));
  return longer.length === 1 ? longer[0] : undefined;
}
