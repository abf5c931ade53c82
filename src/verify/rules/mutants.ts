// Small faults put into the changed lines, one at a time, to see which of them the checks miss.

import type { Check } from '../../schema/contract.ts';
import type { Mutant } from '../../schema/evidence.ts';
import type { Reason } from '../../schema/result.ts';
import { count, listSome, shorten } from '../../util/text.ts';
import type { Trees } from '../../workspace/workspace.ts';
import type { ChangeSet, FileEdit } from '../change/change.ts';
import { addedLines, sourceOf, writtenCode } from '../change/read-change.ts';
import { shownText } from '../change/texts.ts';
import { type CheckRunner, timedOut } from '../comparison.ts';
import type { OnReview, Rule } from './rule.ts';

interface Fault {
  edit: FileEdit;
  line: number;
  text: string;
}

const swap = (pairs: string): [RegExp, (word: string) => string] => {
  const table = new Map(pairs.split(' ').map((pair) => pair.split('→') as [string, string]));
  const words = [...table.keys()]
    .sort((a, b) => b.length - a.length)
    .map((word) => {
      const escaped = word.replace(/[^\w]/g, '\\$&');
      return /^\w/.test(word) ? `\\b${escaped}\\b` : `(?<=[\\w)\\]"] ?)${escaped}(?= ?[\\w("[$!.-])`;
    });
  return [new RegExp(words.join('|'), 'g'), (word) => table.get(word) ?? word];
};

/** Those that are surest to change behaviour come first. */
const OPERATORS: [RegExp, (word: string) => string][] = [
  swap('===→!== !==→=== ==→!= !=→== <=→> >=→< <→>= >→<= -eq→-ne -ne→-eq -lt→-ge -gt→-le -le→-gt -ge→-lt'),
  swap('+→- -→+ *→/ /→* //→* %→* +=→-= -=→+= &&→|| ||→&& and→or or→and'),
  swap('true→false false→true True→False False→True ceil→floor floor→ceil min→max max→min'),
  [/(?<![\w.$])\d{1,9}(?:\.\d+)?(?![\w.])/g, (number) => number.replace(/^\d+/, (whole) => String(Number(whole) + 1))],
  swap('<=→< >=→> <→<= >→>='),
  [/(?<=\breturn ).*[^;\s}](?=;?\s*$)/g, (value) => (/^(None|null|nil|undefined)$/.test(value) ? value : '0')],
];
const BOUNDARY = 4;
/** Declarations, and lines whose marks are not arithmetic. */
const NOT_LOGIC =
  /^\s*(#|import\b|from\b|use\b|package\b|export (type|interface)\b|type\b|template\b|@)|\b(console|log|logger|logging)\.\w+\(/;
/** So many more faults are tried, at most, as have to be valid. */
const TRIES = 4;

export const mutantsRule: Rule<OnReview> = {
  name: 'mutants',
  async examine({ contract, workspace, checkRunner, change, passingChecks }) {
    if (contract.seedBugs === 0 || passingChecks.length === 0) return {};
    const quickFirst = [...passingChecks.filter(({ last }) => !last), ...passingChecks.filter(({ last }) => last)];
    const mutants = await testMutants(workspace, change, quickFirst, contract.seedBugs, checkRunner);
    return { reasons: weakChecks(mutants), measured: { mutants } };
  },
};

function weakChecks(mutants: Mutant[]): Reason[] {
  const survivors = mutants
    .filter(({ fate }) => fate === 'survived')
    .map(({ path, line, after }) => `${path}:${line} \`${after}\``);
  if (survivors.length === 0) return [];
  const valid = mutants.filter(({ fate }) => fate !== 'invalid').length;
  const message = `In mutation testing, the checks missed ${survivors.length} of ${count(valid, 'mutant')}: ${listSome(survivors, 5)}.`;
  return [{ code: 'weak-checks', message }];
}

export async function testMutants(
  trees: Trees,
  change: ChangeSet,
  checks: Check[],
  wanted: number,
  checkRunner: CheckRunner,
): Promise<Mutant[]> {
  const seeded: Mutant[] = [];
  const candidates = writtenCode(change.edits)
    .flatMap(faultsIn)
    .sort((a, b) => a.rank - b.rank)
    .slice(0, wanted * TRIES);
  for (;;) {
    const lacking = wanted - seeded.filter(({ fate }) => fate !== 'invalid').length;
    const batch = candidates.splice(0, lacking);
    if (batch.length === 0) return seeded;
    seeded.push(...(await Promise.all(batch.map((fault) => tryFault(trees, change, checks, fault, checkRunner)))));
  }
}

async function tryFault(
  trees: Trees,
  change: ChangeSet,
  checks: Check[],
  { edit, line, text }: Fault,
  checkRunner: CheckRunner,
): Promise<Mutant> {
  const lines = (edit.after ?? '').split('\n');
  const faulty = Buffer.from(lines.with(line - 1, text).join('\n'), 'latin1');
  const tree = await trees.compose(change.tree, trees.base, (path) => path === edit.path && faulty);
  const [before = '', after = ''] = [lines[line - 1] ?? '', text].map((version) =>
    shorten(shownText(version).trim(), 200),
  );
  for (const check of checks) {
    // A fault may well make a loop endless.
    const { seconds, statuses } = await checkRunner(check, change.tree, 'final');
    const run = await checkRunner(
      { ...check, timeout: Math.min(check.timeout, Math.ceil(seconds * 5 + 10)) },
      tree,
      'seeded',
    );
    // A compiler or a linter stopped it before the tests began.
    const isInvalid = run.unbuilt || !run.ran || (statuses && !run.statuses && !timedOut(run));
    if (!run.passed) return { path: edit.path, line, before, after, fate: isInvalid ? 'invalid' : 'caught' };
  }
  return { path: edit.path, line, before, after, fate: 'survived' };
}

/** Every line gets its first fault before any gets a second, and the lines are spread over the change. */
function faultsIn(edit: FileEdit): (Fault & { rank: number })[] {
  const source = sourceOf(edit, 'after', 'code');
  const [texts, shapes] = [(edit.after ?? '').split('\n'), source.bare.split('\n')];
  return [...addedLines(edit)].flatMap((line, position) => {
    const [text = '', shape = ''] = [texts[line - 1], shapes[line - 1]];
    if (shape.length > 500 || NOT_LOGIC.test(shape)) return [];
    const faults = OPERATORS.flatMap(([pattern, replace], kind) =>
      [...shape.matchAll(pattern)].flatMap(({ 0: word, index }) => {
        const rest = shape.slice(index + word.length);
        // Without spaces, these are far more often generics, pointers and redirections.
        if (
          /^[<>*]$/.test(word) &&
          !(shape[index - 1] === ' ' && rest.startsWith(' ')) &&
          !['python', 'fortran'].includes(edit.language ?? '')
        )
          return [];
        if (edit.language === 'shell' && /^[-<>/*]$/.test(word) && !shape.includes('((')) return [];
        // In `x < low ? low : x`, the boundary makes no difference.
        const bound = /^ *([\w.]+)/.exec(rest)?.[1];
        const isClamp =
          kind === BOUNDARY &&
          `${rest} ${shapes[line] ?? ''}`.split(/[^\w.]+/).filter((other) => other === bound).length > 1;
        const faulty = text.slice(0, index) + replace(word) + text.slice(index + word.length);
        return isClamp || faulty === text ? [] : faulty;
      }),
    );
    // Steps of the golden ratio fall evenly, however many are taken.
    return [...new Set(faults)].map((faulty, nth) => ({
      edit,
      line,
      text: faulty,
      rank: nth + ((position * 0.618) % 1),
    }));
  });
}
