// The roles that a path alone gets wrong, told from what a file holds and from who reads it.
import type { Check } from '../../core/contract.ts';
import { parentOf } from '../../core/paths.ts';
import type { Trees } from '../../core/ports.ts';
import type { Edit } from './edits.ts';
import { isInTestFolder, isNamedAsFixture, type Role, startedBy } from './roles.ts';
import { languageOf } from './source.ts';
import { readTexts, stemOf } from './texts.ts';

interface Project {
  checks: Check[];
  commands: string;
  roleOf(path: string): Role;
}

const TESTING = /\bdef test|assert|expect|\b(it|test|describe)[.(]|unittest|pytest|fixture|mock|exit|fail|throw|raise/i;
const NAMES_TESTS =
  /['"/ ](tests?|__tests__)['"/]|--test\b|\.test\.|\btest_\w|['"]node:test['"]|\bunittest\b|\bpytest\b/;

export async function roleByContent(trees: Trees, edit: Edit, project: Project): Promise<Role> {
  const { path, role, language, status, before = '' } = edit;
  const { checks, commands } = project;
  if (checks.some(({ locked }) => locked?.referencePath === path)) return 'test';
  if (status === 'added') return role;
  // Such as t_test.py, which is statistics.
  if (
    role === 'test' &&
    (language === 'python' || language === 'javascript') &&
    !isInTestFolder(path) &&
    !edit.named &&
    !TESTING.test(before)
  )
    return (await readersOf(trees, stemOf(path), project)).tests.some((test) => test !== path) &&
      /_test\.\w+$/.test(path)
      ? 'subject'
      : role;
  if (role !== 'subject') return role;
  if (language) return startedBy(commands).has(path) && NAMES_TESTS.test(before) ? 'test' : role;
  return (await isFixture(trees, edit, project)) ? 'test' : role;
}

async function readersOf(
  trees: Trees,
  name: string,
  { roleOf }: Project,
): Promise<{ tests: string[]; code: string[] }> {
  const readers = (await trees.mentions(trees.base, name)).filter((path) => languageOf(path));
  // A Rust source file may name it only in its tests.
  const isTest = (path: string): boolean => roleOf(path) !== 'subject' || path.endsWith('.rs');
  return { tests: readers.filter(isTest), code: readers.filter((path) => !isTest(path)) };
}

/** Data outside the test folders that the tests read, to hold the code against, and that the code itself does not. */
async function isFixture(trees: Trees, { path, named }: Edit, project: Project): Promise<boolean> {
  const isNamed = isNamedAsFixture(path) && !/^docs?\//.test(path);
  if (!isNamed && !/\.(json|[ct]sv|txt|dat|out|ya?ml|xml)$/.test(path)) return false;
  const { tests, code } = await readersOf(trees, path.split('/').at(-1) as string, project);
  if (code.length > 0) return false;
  if (isNamed) {
    // Its name may be put together from a case's name and a folder or an ending.
    const part = /expected|golden/.exec(path)?.[0] ?? parentOf(path).split('/').at(-1);
    return (
      named ||
      tests.length > 0 ||
      project.commands.includes(part || path) ||
      (await readersOf(trees, part || path, project)).tests.length > 0
    );
  }
  const sources = (await trees.list(trees.base)).filter(
    (other) => languageOf(other) && project.roleOf(other) === 'subject',
  );
  const texts = await readTexts(
    trees,
    trees.base,
    tests.filter((test) => project.roleOf(test) === 'test'),
  );
  const words = new Set(texts.flatMap((text) => text?.match(/[\w-]+/g) ?? []));
  return sources.some((source) => words.has(stemOf(source)));
}
