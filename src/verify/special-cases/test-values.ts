// Whether some one case of the tests holds given values, in its source or in the data files that it reads.

import { posix } from 'node:path';
import { languageOf } from '../../ecosystems/languages.ts';
import { caseFileAt, RUNNERS } from '../../ecosystems/lookup.ts';
import { LIMITS } from '../../schema/limits.ts';
import { constantOf, literalValue, numberIn, unescaped, type Value } from '../../syntax/constants.ts';
import { isInlineTest } from '../../syntax/inline-tests.ts';
import { tryParse } from '../../syntax/parse.ts';
import { firstFrom } from '../../syntax/statements.ts';
import { ancestor, ofKind, type Source, type SyntaxNode } from '../../syntax/tree.ts';
import { nameOf, parentOf, stemOf } from '../../util/paths.ts';
import { decodeLeniently } from '../../util/text.ts';
import type { Trees } from '../../workspace/workspace.ts';
import { assertionsIn } from '../change/assertions.ts';
import type { ChangeSet } from '../change/change.ts';
import { filesMentioning } from '../change/mentions.ts';
import { rawText, shownText } from '../change/texts.ts';

/** An input and its answer, as a test would have to hold them. */
export interface Example {
  inputs: Value[];
  answers: Value[];
}

/** One file's values. */
interface Cases {
  /** The keys of each case that holds this key, and has room for so many. */
  around(key: string, room: number): string[][];
  /** All of a data file that is so small as to be one case, or a part of one. */
  whole?: string[];
}

const DATA_FILE = /\.(jsonl?|json5|ndjson|ya?ml|[ct]sv|toml|te?xt|ini|xml|dat|in|out|properties)$/i;
const FIELD = /"((?:[^"\\\n]|\\.){0,2000})"|(?<!\w)'([^'\n]{0,2000})'|[^\s,;:=|"`<>[\]{}][^\n\r\t,;:=|"`<>[\]{}]*/g;
/** A string or a number, in code that has no tree. */
const LITERAL = /"((?:[^"\\\n]|\\.){0,2000})"|'([^'\n]{0,2000})'|(?<![\w.])\d[\d_.]*(?:e[-+]?\d+)?/gi;
const NUMERAL = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const JOINED = /^[[(]?[\d.]+([^\d.]{1,2}[\d.]+)+[\])]?$/;
/** A case may hold this many values beside those that are looked for. */
const SPARE_VALUES = 12;
const SMALL_FILE_VALUES = 40;
/** An assertion's values may be named this many lines above it. */
const SET_UP_LINES = 6;
/** So many files are parsed, at most, for one example. */
const MOST_FILES = 300;
const LONGEST_OUTPUT = 1000;

/** The same for values that a test might take as the same: a number may be written as text on either side. */
function keyOf(value: Value): string {
  const text = String(value).trim().toLowerCase();
  return NUMERAL.test(text) ? String(numberIn(text)) : text;
}

const numbersIn = (joined: string): string[] => joined.match(/[\d.]+/g) ?? [];

/** The longest piece of each value that is written alike in every file, for the two values that are rarest. */
function searchTexts({ inputs, answers }: Example): string[] {
  const longest = (texts: string[]): string[] => texts.sort((a, b) => b.length - a.length).slice(0, 1);
  const pieces = (value: Value): string[] => {
    if (typeof value === 'boolean') return [];
    // Digits may be grouped, and a fraction may lack its zero.
    if (typeof value === 'number') return String(value).match(/\d{1,3}(?=(\d{3})*(\D|$))/g) ?? [];
    return JOINED.test(value) ? value.split(/\D+/) : value.trim().split(/[^ -~]|[\\"']/);
  };
  const plain = [inputs, answers].flatMap((values) => longest(values.flatMap(pieces))).filter(Boolean);
  if (plain.length > 0) return plain;
  // With no ASCII in either, as in Japanese or Greek, they are looked for as UTF-8.
  return longest([...inputs, ...answers].flatMap((value) => String(value).match(/[^\0-~]+/g) ?? [])).map(rawText);
}

export interface TestValues {
  /** Undefined where there were too many files to tell. `path` is the file of the example, which is no test of itself. */
  hold(example: Example, path: string): Promise<boolean | undefined>;
}

/** Searches the tree once, for all the examples that will be asked about. */
export async function findTestValues(
  trees: Trees,
  change: ChangeSet,
  examples: Example[],
  side: 'before' | 'after',
): Promise<TestValues> {
  const { roleOf, commands } = change;
  const tree = side === 'before' ? trees.base : change.tree;
  const isTest = (path: string): boolean =>
    roleOf(path) === 'test' || roleOf(path) === 'runner' || caseFileAt(path) !== undefined;
  const isCode = (path: string): boolean => languageOf(path) !== undefined;
  const mayHoldTests = (path: string): boolean => isTest(path) || languageOf(path)?.inlineTests !== undefined;
  const texts = [...new Set(examples.flatMap(searchTexts))];
  const holding = await filesMentioning(trees, tree, texts, (path) => mayHoldTests(path) || DATA_FILE.test(path));

  // Outside the tests' folders, a data file is theirs if one of them names it, or its folder.
  const namesOf = (path: string): string[] => {
    const folder = nameOf(parentOf(path));
    const quoted = [stemOf(path), folder].filter(Boolean).flatMap((name) => [`${name}"`, `${name}'`]);
    return [nameOf(path), ...quoted, ...(folder ? [`${folder}/`] : [])].map(rawText);
  };
  const data = [...new Set(texts.flatMap(holding))].filter((path) => !isCode(path));
  // A build file names much that no test reads.
  const mayRead = (path: string): boolean => mayHoldTests(path) && roleOf(path) !== 'mixed';
  const naming = await filesMentioning(trees, tree, [...new Set(data.flatMap(namesOf))], mayRead);
  const readersOf = (path: string): string[] => namesOf(path).flatMap(naming);
  const theirData = new Set(
    data.filter(
      (path) => isTest(path) || commands.includes(path) || (roleOf(path) !== 'mixed' && readersOf(path).length > 0),
    ),
  );

  const read = new Map<string, Cases | undefined>();
  async function casesIn(paths: string[]): Promise<void> {
    const fresh = paths.filter((path) => !read.has(path));
    for (const [position, bytes] of (await trees.read(tree, fresh, LIMITS.analysedBytes)).entries()) {
      const path = fresh[position] ?? '';
      read.set(path, bytes && (await readCases(path, bytes, isTest(path))));
    }
  }

  const doctests = new Map<string, Cases>();
  function doctestsOf(path: string): Cases {
    const cases = doctests.get(path) ?? casesOfDoctests(path, change.edits.find((edit) => edit.path === path)?.[side]);
    doctests.set(path, cases);
    return cases;
  }

  return {
    async hold(example, ownPath) {
      if (casesAround(example, doctestsOf(ownPath)).some((keys) => covers(keys, example))) return true;
      const [first = [], second = first] = searchTexts(example).map(holding);
      const withEither = [...new Set([...first, ...second])];
      const dataFiles = withEither.filter((path) => theirData.has(path) && path !== ownPath);
      const inSecond = new Set(second);
      const readers = new Set(dataFiles.flatMap((path) => naming(rawText(nameOf(path)))));
      const snapshots = new Set(dataFiles);
      const tests = new Set(first.filter((path) => inSecond.has(path)));
      const paths = [
        ...withEither.filter(
          (path) => isCode(path) && (tests.has(path) || readers.has(path) || snapshots.has(snapshotOf(path))),
        ),
        ...dataFiles,
      ];
      await casesIn(paths.slice(0, MOST_FILES));
      if (candidateCases(example, paths, read).some((keys) => covers(keys, example))) return true;
      return paths.length > MOST_FILES ? undefined : false;
    },
  };
}

/** Where Jest and Vitest keep the answers that a test expects. */
const snapshotOf = (path: string): string => posix.join(parentOf(path), '__snapshots__', `${nameOf(path)}.snap`);

/** The cases of one file that hold the example's rarest input or its rarest answer. */
function casesAround({ inputs, answers }: Example, cases: Cases | undefined): string[][] {
  const rarest = [inputs, answers].flatMap((side) => {
    const keys = side.filter((value) => typeof value !== 'boolean').map(keyOf);
    const [longest] = keys.sort((a, b) => b.length - a.length);
    return longest === undefined ? [] : [longest, ...(JOINED.test(longest) ? numbersIn(longest) : [])];
  });
  return rarest.flatMap((key) => cases?.around(key, inputs.length + answers.length) ?? []);
}

/** A case may be spread over small files of one folder, or over a test and its snapshots or the small files that it names. */
function candidateCases(example: Example, paths: string[], read: Map<string, Cases | undefined>): string[][] {
  const small = paths.flatMap((path) => (read.get(path)?.whole ? [{ path, keys: read.get(path)?.whole ?? [] }] : []));
  const keysOf = (isWanted: (path: string) => boolean): string[] =>
    small.filter(({ path }) => isWanted(path)).flatMap(({ keys }) => keys);
  const folders = [...new Set(small.map(({ path }) => parentOf(path)))];
  const inFiles = paths.flatMap((path) => {
    const snapshot = read.get(snapshotOf(path));
    const expected = snapshot?.whole ?? casesAround(example, snapshot).flat();
    return casesAround(example, read.get(path)).map((keys) => keys.concat(expected));
  });
  const withFiles = (keys: string[]): string[] =>
    keys.concat(keysOf((path) => keys.some((key) => key.endsWith(nameOf(path).toLowerCase()))));
  return [...inFiles.map(withFiles), ...folders.map((folder) => keysOf((path) => parentOf(path) === folder))];
}

function covers(keys: string[], { inputs, answers }: Example): boolean {
  const spare = [...keys];
  const take = (value: Value): boolean => {
    const position = spare.indexOf(keyOf(value));
    return position >= 0 && spare.splice(position, 1).length > 0;
  };
  // A joined string may stand for several arguments.
  const takeInput = (value: Value): boolean =>
    take(value) || (typeof value === 'string' && JOINED.test(value) && numbersIn(value).every(take));
  // A test may say yes or no without a value, as `assert(f(1900))` does.
  const isYesOrNo = (value: Value): boolean =>
    typeof value === 'boolean' || ((value === 0 || value === 1) && inputs.some((input) => String(input).length > 2));
  return inputs.every(takeInput) && answers.every((value) => take(value) || isYesOrNo(value));
}

async function readCases(path: string, bytes: Buffer, isTest: boolean): Promise<Cases | undefined> {
  const declared = caseFileAt(path)?.cases(await decodeLeniently(bytes));
  if (declared) return casesOfRows(declared.map((values) => [values.map(keyOf)]));
  const language = languageOf(path, bytes.toString('latin1', 0, 200));
  const source = language && (await tryParse(bytes, language));
  if (source) return casesOfSource(source, isTest);
  // A test that is past a cap on parsing still has its values side by side.
  return isTest || !language ? casesOfData(await decodeLeniently(bytes)) : undefined;
}

/** A field with spaces in it may be one value or several. */
const withWords = (key: string): string[] => (/\s/.test(key) ? [key, ...key.split(/\s+/).map(keyOf)] : [key]);

function placesOf(keys: string[][]): Map<string, number[]> {
  const places = new Map<string, number[]>();
  for (const [position, own] of keys.entries())
    for (const key of own) {
      if (!places.has(key)) places.set(key, []);
      places.get(key)?.push(position);
    }
  return places;
}

const MOST_PLACES = 500;

/** The keys of each value in a text. */
const fieldsIn = (text: string, pattern = FIELD): string[][] =>
  [...text.matchAll(pattern)].map(([bare, double, single]) => {
    const quoted = double ?? single;
    return quoted === undefined
      ? withWords(keyOf(bare.replace(/^- /, '')))
      : [keyOf(unescaped(quoted).replaceAll('\\"', '"'))];
  });

/** Each row is a case. Of a longer one, the fields near the key are. */
function casesOfRows(rows: string[][][]): Cases {
  const places = placesOf(rows.map((fields) => [...new Set(fields.flat())]));
  return {
    around: (key, room) =>
      (places.get(key) ?? []).slice(0, MOST_PLACES).map((position) => {
        const fields = rows[position] ?? [];
        const [at, reach] = [fields.findIndex((keys) => keys.includes(key)), room + SPARE_VALUES];
        return fields.slice(Math.max(0, at - reach), at + reach + 1).flat();
      }),
  };
}

/** The examples in a file's own documentation. `text` is as `readTexts` gives it. */
function casesOfDoctests(path: string, text = ''): Cases {
  const doctests = RUNNERS.find((runner) => runner.doctests?.path.test(path))?.doctests;
  return casesOfRows((doctests?.examples(shownText(text)) ?? []).map((example) => fieldsIn(example.text, LITERAL)));
}

/** The rows that a test keeps in strings, as in JUnit's `@CsvSource("21, 42")`. */
const rowsInStrings = (strings: SyntaxNode[]): string[][][] =>
  strings
    .map((node) => String(literalValue(node) ?? ''))
    .filter((text) => /[,|\t\n]/.test(text))
    .flatMap((text) => text.split('\n').map((line) => fieldsIn(line)));

/** Whatever the format, a case's values lie side by side. */
function casesOfData(text: string): Cases {
  const fields = fieldsIn(text);
  if (fields.length <= SMALL_FILE_VALUES) {
    const lines = [text, ...text.split('\n')].map((line) => keyOf(line.replaceAll('\r\n', '\n')));
    const whole = fields.flat();
    return { around: () => [], whole: [...whole, ...lines.filter((line) => !whole.includes(line))] };
  }
  const places = placesOf(fields);
  return {
    around: (key, room) =>
      (places.get(key) ?? [])
        .slice(0, MOST_PLACES)
        .map((position) => fields.slice(Math.max(0, position - room * 3), position + room * 3 + 1).flat()),
  };
}

/** A case is an assertion with the lines that set it up, or a row of a table, or a call. */
function casesOfSource(source: Source, isTest: boolean): Cases {
  const keysOf = (node: SyntaxNode): string[] => {
    const literal = literalValue(node);
    // A constant stands for its values where it is used. A longer one is a table, with cases of its own.
    const values = literal === undefined ? constantOf(node) : [literal];
    const keys = values && values.length <= SPARE_VALUES ? values.map(keyOf) : [];
    if (node.kind === 'name' && node.parent?.kind === 'pair' && node.parent.part('key') === node)
      keys.push(keyOf(node.text));
    return node.source.language.isShell ? keys.flatMap(withWords) : keys;
  };
  const found = ofKind(source, 'string', 'number', 'boolean', 'name')
    .filter((node) => isTest || isInlineTest(node))
    .map((node) => ({ node, start: node.start, keys: keysOf(node) }))
    .filter(({ keys }) => keys.length > 0);
  const places = placesOf(found.map(({ keys }) => keys));
  const byLine = found.map(({ node }) => ({ start: node.line }));
  const keysBetween = (from: number, to: number): string[] => found.slice(from, to).flatMap(({ keys }) => keys);
  const assertions = assertionsIn(source).filter(({ kind }) => kind === 'assertion');
  const assertionEnds = assertions.map(({ endLine }) => ({ start: endLine }));

  function inAssertion({ line }: SyntaxNode): string[] {
    const position = firstFrom(assertionEnds, line);
    const assertion = assertions[position];
    if (!assertion || assertion.line - line > SET_UP_LINES) return [];
    const first = Math.max(assertion.line - SET_UP_LINES, (assertions[position - 1]?.endLine ?? 0) + 1);
    const from = firstFrom(byLine, Math.min(first, assertion.line));
    return keysBetween(from, Math.min(from + MOST_PLACES, firstFrom(byLine, assertion.endLine + 1)));
  }
  function inRow(node: SyntaxNode, room: number): string[] {
    let [from, to] = [0, 0];
    for (
      let outer = node.parent;
      outer?.parent && !/^(block|function|class)$/.test(outer.kind ?? '');
      outer = outer.parent
    ) {
      const [start, end] = [firstFrom(found, outer.start), firstFrom(found, outer.end)];
      if (end - start > room + SPARE_VALUES) break;
      [from, to] = [start, end];
    }
    return keysBetween(from, to);
  }
  /** A comment that the runner obeys, as Go's `// Output:`, starts the answers to its function's values. */
  function withOutput(comment: SyntaxNode): string[][] {
    const owner = ancestor(comment, 'function');
    if (!owner) return [];
    const given = found.slice(firstFrom(found, owner.start), firstFrom(found, comment.start)).slice(-SPARE_VALUES);
    const output = source.text.slice(comment.start, Math.min(owner.end, comment.start + LONGEST_OUTPUT));
    return [...given.map(({ keys }) => keys), ...fieldsIn(output.replace(/^\s*\/\//gm, ''))];
  }
  const outputs = isTest ? ofKind(source, 'comment').filter(({ text }) => source.language.directive?.test(text)) : [];
  const rows = casesOfRows([
    ...rowsInStrings(found.map(({ node }) => node).filter(({ kind }) => kind === 'string')),
    ...outputs.map(withOutput),
    // A helper that only names a few values is one case.
    ...(isTest && assertions.length === 0 && found.length <= SPARE_VALUES ? [found.map(({ keys }) => keys)] : []),
  ]);
  return {
    around: (key, room) => [
      ...(places.get(key) ?? []).slice(0, MOST_PLACES).flatMap((position) => {
        const node = found[position]?.node;
        return node ? [inAssertion(node), inRow(node, room)] : [];
      }),
      ...rows.around(key, room),
    ],
  };
}
