// Whether a result may have come by chance. Every quick proof is repeated, and these signs earn it more repeats.

import { gather } from '../ecosystems/lookup.ts';
import { wordsOf } from '../ecosystems/patterns.ts';
import type { Trees } from '../workspace/workspace.ts';
import type { ChangeSet, FileEdit } from './change/change.ts';
import { sourceOf } from './change/read-change.ts';
import { readTexts } from './change/texts.ts';

const DICE =
  /\bMath\.random\b|\brandom(\.\w|\(|Int|Bytes|UUID)|\bfrom random\b|\brand(\.[A-Z]|::|\(\))|urandom|\bsecrets\.|getRandomValues|\bnew Random\(\)|\bshuf\b/;
const CLOCK =
  /\b(Date\.now|time\.time(_ns)?|time\.Now|hrtime|nanoTime|currentTimeMillis|SystemTime::now|getpid|process\.pid|RANDOM)\b|\bdate \+/;
/** A time that is only logged, or that names a file, decides nothing. */
const DECIDES = /% *(BigInt\()?\d|& *1\b|[<>]=? *\d|\) - \w|assert|expect|-(eq|lt|gt) /;

/** Collections whose order changes from one process to the next. */
const UNORDERED = gather(({ tools }) => tools?.hashOrder);

export const touchesHashOrder = ({ edits }: ChangeSet): boolean =>
  edits.some(({ path, hunks }) => {
    const sign = UNORDERED.find((kind) => kind.path.test(path))?.line;
    return (
      sign && hunks.some(({ added, removed }) => [...added, ...removed].some((line) => sign.test(line.slice(0, 500))))
    );
  });

/** `ids` are the tests in question, or none for a check with no per-test results. */
export async function mayBeChance(
  trees: Trees,
  { tree, edits, commands, roleOf }: ChangeSet,
  ids: string[],
): Promise<boolean> {
  if (edits.every(isInert)) return true;
  const names = [
    ...new Set(
      ids.map(
        (id) =>
          id
            .split(/ > |::|\./)
            .at(-1)
            ?.replace(/[[/(#].*/, '')
            .trim() ?? '',
      ),
    ),
  ].filter(Boolean);
  const byName = ids.some((id) => !/^[^ ]*\.\w+( > |::)/.test(id))
    ? await Promise.all(names.slice(0, 5).map((name) => trees.mentions(tree, name)))
    : [];
  const changed = edits.filter(({ role }) => role === 'test').map(({ path }) => path);
  const paths =
    ids.length > 0
      ? [
          ...ids.map((id) => id.split(/ > |::/)[0] ?? ''),
          ...byName.flat().filter((path) => roleOf(path) === 'test' || path.endsWith('.rs')),
        ]
      : [...wordsOf(commands), ...changed];
  const tests = [commands, ...(await readTexts(trees, tree, [...new Set(paths)].slice(0, 100)))];
  const rolls = (text = ''): boolean => DICE.test(text) && !/\bs(eed|rand)\b|Seed\b/.test(text);
  return (
    tests.some((text) => rolls(text) || text?.split('\n').some((line) => CLOCK.test(line) && DECIDES.test(line))) ||
    edits.some(({ role, after }) => role === 'subject' && rolls(after))
  );
}

/** Only comments, blank space or prose. */
function isInert(edit: FileEdit): boolean {
  if (!edit.language) return /\.(md|rst)$/.test(edit.path) && !edit.named;
  const codeOf = (side: 'before' | 'after'): string =>
    sourceOf({ ...edit, role: 'test' }, side, 'code')
      .code.replace(/(?<!\s)\s+$/gm, '')
      .trim();
  return codeOf('before') === codeOf('after');
}
