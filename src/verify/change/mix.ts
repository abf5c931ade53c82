// Files that hold both code and tests, or both build and runner settings, put together from two versions.

import { attempt } from '../../util/errors.ts';
import type { FileEdit } from './change.ts';
import { scriptsReached } from './roles.ts';
import { mixRust } from './rust.ts';
import { lacking } from './source.ts';
import { stemOf } from './texts.ts';

export interface Surroundings {
  commands: string;
  /** Of the source files that the change adds or deletes, without folder or extension. */
  stems: Set<string>;
}

const RUNNER_KEYS = ['jest', 'mocha', 'ava', 'tap', 'vitest', 'c8', 'nyc', 'config'];
const SECTION_END = String.raw`[^]*?(?=^\[|(?![^]))`;
const RUNNER_SECTIONS: [RegExp, RegExp][] = [
  [/(pyproject\.toml|setup\.cfg)$/, new RegExp(String.raw`^\[(tool[.:])?(pytest|tox|coverage)\b${SECTION_END}`, 'gm')],
  [/Cargo\.toml$/, new RegExp(String.raw`^\[+(profile\b|test\]|patch\b)${SECTION_END}`, 'gm')],
  [/go\.mod$/, /^replace +(\([^()]*\)|.*)/gm],
  [/pom\.xml$/, /<build>(?:[\s\S]*<\/build>|[\s\S]*)/g],
];
const DEPENDENCY = /^\s*(implementation|api|compileOnly|runtimeOnly|find_package|target_link_libraries|import)\b/;

/** The file with the code of one side and the tests of the other. Both sides exist. */
export function mix(edit: FileEdit, testsOf: 'before' | 'after', surroundings: Surroundings): string {
  const [tests = '', code = ''] = testsOf === 'before' ? [edit.before, edit.after] : [edit.after, edit.before];
  if (edit.language === 'rust') return mixRust(code, tests);
  if (edit.path.endsWith('package.json'))
    return attempt(() => mixManifest(code, tests, surroundings.commands)) ?? tests;
  const section = RUNNER_SECTIONS.find(([file]) => file.test(edit.path))?.[1];
  if (section) return mixSections(code, tests, section);

  // A hunk goes in as one item, since it may have more lines than a call can take arguments.
  const lines: (string | string[])[] = (edit.before ?? '').split('\n');
  for (const hunk of edit.hunks.toReversed()) {
    if (onlyFollowsSource(hunk.removed, hunk.added, surroundings.stems) === (testsOf === 'before'))
      lines.splice(hunk.oldLine - 1, hunk.removed.length, hunk.added);
  }
  return lines.flat().join('\n');
}

function mixManifest(code: string, tests: string, commands: string): string {
  const [mixed, other] = [JSON.parse(code), JSON.parse(tests)];
  const unchanged = JSON.stringify(mixed);
  // A workspace's own scripts are started by name, from the root.
  const names = [code, tests].flatMap((manifest) => Object.keys(scriptsReached(`${commands}\nnpm test`, manifest)));
  for (const name of names) mixed.scripts = { ...mixed.scripts, [name]: other.scripts?.[name] };
  for (const key of RUNNER_KEYS) mixed[key] = other[key];
  return JSON.stringify(mixed) === unchanged ? code : `${JSON.stringify(mixed, null, 2)}\n`;
}

function mixSections(code: string, tests: string, section: RegExp): string {
  const [own = '', wanted = ''] = [code, tests].map((text) => (text.match(section) ?? []).join('\n'));
  if (own.trim() === wanted.trim()) return code;
  const rest = code.replace(section, '');
  return rest.includes('</project>') ? rest.replace('</project>', () => `${wanted}</project>`) : `${rest}\n${wanted}`;
}

/** A hunk of a build file that only keeps up with the source: a file added or removed, a version, a library. */
function onlyFollowsSource(removed: string[], added: string[], stems: Set<string>): boolean {
  const namesSource = (word: string): boolean => stems.has(stemOf(word));
  const [old = [], fresh = []] = [removed, added].map((lines) =>
    lines
      .filter((line) => !DEPENDENCY.test(line) && !/^\s*(#|\/\/)/.test(line))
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
