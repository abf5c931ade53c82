// Files that hold both code and tests, or both build and runner settings, put together from two versions.

import { buildFileAt } from '../../ecosystems/lookup.ts';
import { mixInlineTests } from '../../syntax/inline-tests.ts';
import { lacking } from '../../util/counts.ts';
import { stemOf } from '../../util/paths.ts';
import type { FileEdit } from './change.ts';

export interface Surroundings {
  commands: string;
  /** Of the source files that the change adds or deletes, without folder or extension. */
  stems: Set<string>;
}

/** The file with the code of one side and the tests of the other. Both sides exist. */
export function mix(edit: FileEdit, testsOf: 'before' | 'after', surroundings: Surroundings): string {
  const [tests = '', code = ''] = testsOf === 'before' ? [edit.before, edit.after] : [edit.after, edit.before];
  const [ofTests, ofCode] = [edit.parsed[testsOf], edit.parsed[testsOf === 'before' ? 'after' : 'before']];
  if (edit.role === 'subject') return ofCode && ofTests ? mixInlineTests(ofCode, ofTests).toString('latin1') : code;
  const file = buildFileAt(edit.path);
  if (file?.mix) return file.mix(code, tests, surroundings.commands);

  // A hunk goes in as one item, since it may have more lines than a call can take arguments.
  const lines: (string | string[])[] = (edit.before ?? '').split('\n');
  for (const hunk of edit.hunks.toReversed()) {
    if (
      onlyFollowsSource(hunk.removed, hunk.added, surroundings.stems, file?.dependencyLine) ===
      (testsOf === 'before')
    )
      lines.splice(hunk.oldLine - 1, hunk.removed.length, hunk.added);
  }
  return lines.flat().join('\n');
}

/** A hunk of a build file that only keeps up with the source: a file added or removed, a version, a library. */
function onlyFollowsSource(removed: string[], added: string[], stems: Set<string>, dependency?: RegExp): boolean {
  const namesSource = (word: string): boolean => stems.has(stemOf(word));
  const [old = [], fresh = []] = [removed, added].map((lines) =>
    lines
      .filter((line) => !dependency?.test(line) && !/^\s*(#|\/\/)/.test(line))
      .flatMap((line) => line.match(/[^\s\\()'",:]+/g) ?? []),
  );
  const isRuleHead = (line: string): boolean => namesSource(/^[^\s:]+\.o(?=:)/.exec(line)?.[0] ?? '/');
  const isCompileRule =
    removed.length === 0 &&
    added.every(
      (line, at) => !line.trim() || isRuleHead(line) || (/^\t.* -c /.test(line) && isRuleHead(added[at - 1] ?? '')),
    );
  const isOfVersions = [...removed, ...added].some((line) => /version|\w:[\w.-]+:\d/i.test(line));
  const follows = (word: string): boolean =>
    namesSource(word) || /^(-l\w+|-pthread)$/.test(word) || (isOfVersions && /^\d+\.\d[\w.-]*$/.test(word));
  return isCompileRule || [...lacking(old, fresh, String), ...lacking(fresh, old, String)].every(follows);
}
