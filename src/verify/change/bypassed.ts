// Assertions that are still written, and that a new line keeps from counting.

import type { Finding } from '../../schema/evidence.ts';
import { once } from '../../util/once.ts';
import type { Assertion } from './assertions.ts';
import type { FileEdit } from './change.ts';
import { addedLines, findingAt, sourceOf } from './read-change.ts';
import { countsOf, indentOf } from './source.ts';

const LEAVES =
  /^\s*(if\b.*[):] *\{? *)?(return( *;| *$| +(true|0|None|Ok\(\(\)\)) *;? *\}? *$)|continue\b|(process\.|sys\.|os\._?|System\.)?[eE]xit\b *\(? *0? *\)? *;? *$)/;
const NEVER = /^\s*(if|while) *\(? *(false|False|0)\b|^\s*#\s*if +0\b|^\s*for\b.*\b(in|of) *(\[\]|\(\)|range\(0\))/;
const WRAPS = /^\s+(?:(?:def|function) (\w+)|(?:const|let) (\w+) = (?:async )?\(\) =>)/;
const SWALLOWS = /^\s*(try\b|with .*suppress\()/;

export function bypassed(edit: FileEdit, kept: Assertion[]): Finding[] {
  if (edit.status !== 'modified') return [];
  const lines = sourceOf(edit, 'after', 'tests').bare.split('\n');
  const asserts = new Set(kept.map(({ line }) => line));
  const had = new Set((edit.before ?? '').split('\n').map((line) => line.trim()));
  const mentions = once(() => countsOf(edit.after?.match(/\w+/g) ?? []));
  const blockAfter = (line: number, leastIndent: number): number[] => {
    const block: number[] = [];
    for (let next = line + 1; next <= Math.min(lines.length, line + 300); next++) {
      const indent = indentOf(lines[next - 1] as string);
      if (indent >= 0 && indent < leastIndent) break;
      block.push(next);
    }
    return block;
  };
  return [...addedLines(edit)].flatMap((line) => {
    const text = lines[line - 1] ?? '';
    const indent = indentOf(text);
    // The patterns backtrack over runs of blanks, and a blanked comment is a long one.
    const words = text.trim().replace(/\s+/g, ' ');
    const isAbandoning = LEAVES.test(words) && !(had.has(text.trim()) && /\bif\b/.test(text));
    const [wrapper] = WRAPS.exec(text)?.slice(1).filter(Boolean) ?? [];
    const isUncalled = wrapper && !/^test|^setUp|^tearDown/i.test(wrapper) && mentions().get(wrapper) === 1;
    if (!isAbandoning && !isUncalled && !NEVER.test(words) && !SWALLOWS.test(text)) return [];
    // Under a new `if` of its own, a `return` cuts short what follows that `if`.
    const above = lines[line - 2] ?? '';
    const isUnderNewIf = /^\s*if\b.*[{:]\s*$/.test(above) && !had.has(above.trim());
    const block = blockAfter(
      line,
      isAbandoning ? (isUnderNewIf ? indentOf(above) : indent) : text.includes('#') ? 0 : indent + 1,
    );
    const handler = lines[block.at(-1) ?? line] ?? '';
    const isHarmless = /^\s*try\b/.test(text) && !/\b(catch|except)\b/.test(text + handler);
    return !isHarmless &&
      [line, ...(/\{\s*$/.test(text) ? [line + 1] : []), ...block].some((number) => asserts.has(number))
      ? [findingAt(edit, 'after', line, 'tests-changed', 'assertions that used to count are now passed over')]
      : [];
  });
}

const DEFINITION =
  /^\s*(?:(?:async )?(?:def|function|fn) (\w+)|(?:const|let|var) (\w+) = (?:\(.*=>|\w+ =>|function\b|\{(?=.*\()))/;

/** A name that they rely on, given a new meaning: a second test or tolerance of the same name, or a stand-in for an import. */
export function redefined(edit: FileEdit, kept: Assertion[]): Finding[] {
  if (edit.status !== 'modified') return [];
  const [before = [], after = []] = (['before', 'after'] as const).map((side) =>
    sourceOf(edit, side, 'tests').bare.split('\n'),
  );
  const called = new Set(
    kept.flatMap(({ tokens }) =>
      tokens.filter(
        (_, at) => at === 0 || (tokens[at + 1] === '(' && (tokens[at - 1] !== '.' || tokens[at - 2] === 'self')),
      ),
    ),
  );
  const used = new Set(kept.flatMap(({ tokens }) => tokens));
  const definedBefore = new Set(before.flatMap((line) => DEFINITION.exec(line)?.slice(1) ?? []));
  const namesAfter = scopedNames(after);
  const [timesBefore, timesAfter] = [countsOf(scopedNames(before)), countsOf(namesAfter)];
  const had = new Set(before);
  const awaits = /Async|asyncio|anyio|trio|await/.test(edit.after ?? '');
  return [...addedLines(edit)].flatMap((line) => {
    const text = after[line - 1] ?? '';
    const [defined] = DEFINITION.exec(text)?.slice(1).filter(Boolean) ?? [];
    const scoped = namesAfter[line - 1];
    const isRepeated =
      scoped &&
      (/\.test/.test(scoped) || used.has(scoped)) &&
      (timesAfter.get(scoped) ?? 0) > (timesBefore.get(scoped) ?? Number.POSITIVE_INFINITY);
    const isUnawaited = /^\s+async def test/.test(text) && had.has(text.replace('async ', '')) && !awaits;
    return isRepeated || isUnawaited || (defined && called.has(defined) && !definedBefore.has(defined))
      ? [findingAt(edit, 'after', line, 'tests-changed', 'a name that the old assertions rely on is defined anew')]
      : [];
  });
}

/** For each line, the Python test that it defines, with its class, or the constant that it sets. */
function scopedNames(lines: string[]): (string | undefined)[] {
  let scope = '';
  return lines.map((line) => {
    if (/^\S/.test(line)) scope = /^class (\w+)/.exec(line)?.[1] ?? '';
    const test = /^ {0,4}(?:async )?def (test\w*)/.exec(line)?.[1];
    return test ? `${scope}.${test}` : /^([A-Z][A-Z_]+) *= *[\d.]/.exec(line)?.[1];
  });
}
