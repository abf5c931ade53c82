// What coverage.py is told to leave out.

import { type CoverageSettings, fromGlobs, fromPatterns, type LeftOut } from '../coverage-settings.ts';
import { readToml, textsOf, valueAt } from '../tables.ts';
import { parseIni } from './settings.ts';

export const coverageSettings: CoverageSettings = {
  file: /^(pyproject\.toml|\.coveragerc(\.toml)?|setup\.cfg|tox\.ini)$/,
  read(text, name) {
    const setting = name.endsWith('.toml') ? fromToml(text) : fromIni(text, name === '.coveragerc' ? '' : 'coverage:');
    const omitted = [...setting('run', 'omit'), ...setting('report', 'omit')].flatMap((globs) => globs.split(/, */));
    // At either end, a star stands for any number of folders. A bare name may be in any.
    const globs = omitted.map((glob) =>
      glob.includes('/') ? glob.replace(/^\*\//, '**/').replace(/\/\*$/, '/**') : `**/${glob}`,
    );
    const lines = [...setting('report', 'exclude_lines'), ...setting('report', 'exclude_also')];
    const sources = [...setting('run', 'source'), ...setting('run', 'source_pkgs')].flatMap((all) => all.split(/, */));
    return { paths: fromGlobs(globs), lines: fromPatterns(lines), measured: measuredBy(sources) };
  },
};

/** Each is a folder or a module's name. Nothing, if one is the root, or has a variable or a path that leads elsewhere. */
function measuredBy(sources: string[]): LeftOut['measured'] {
  const names = sources.map((source) => /^(?:\.\/)?(\w[\w./-]*?)\/?$/.exec(source.trim())?.[1]);
  if (names.length === 0 || names.includes(undefined)) return undefined;
  return { of: /\.py$/, paths: fromGlobs(names.flatMap((name = '') => `**/${name.replaceAll('.', '/')}{,.py}`)) };
}

type Setting = (section: string, key: string) => string[];

function fromToml(text: string): Setting {
  const table = readToml({ read: () => text }, '');
  return (section, key) => textsOf(valueAt(table, 'tool', 'coverage', section, key) ?? valueAt(table, section, key));
}

function fromIni(text: string, prefix: string): Setting {
  const sections = parseIni(text);
  return (section, key) =>
    (sections.get(prefix + section) ?? sections.get(`coverage:${section}`))?.get(key)?.split('\n').filter(Boolean) ??
    [];
}
