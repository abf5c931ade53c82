// With no proof and no changed statement run, nothing shows that the checks load the change, and not a stale build or
// another copy. So the changed files are broken on purpose, to see whether any check notices.

import { languageOf } from '../../ecosystems/languages.ts';
import { isGenerated } from '../../ecosystems/lookup.ts';
import type { TreeId } from '../../schema/evidence.ts';
import { isSparing } from '../../schema/slurm.ts';
import { pathMatcher } from '../../util/paths.ts';
import { listSome } from '../../util/text.ts';
import { holdsNoLogic, isToolSettings } from '../basis.ts';
import type { FileEdit } from '../change/change.ts';
import { changedCode } from '../change/read-change.ts';
import { gistOf } from '../comparison.ts';
import { isSample } from '../coverage/exempt-files.ts';
import { probeNear } from '../partial/probes.ts';
import type { AfterChecks, Rule } from './rule.ts';

/** No language compiles it, and a shell stops at it. */
export const BROKEN_SOURCE = Buffer.from(') ] } assay broke this file on purpose, to see whether any check loads it\n');

const SETTINGS = /\.(sql|json[c5]?|ya?ml|toml|ini|cfg|conf|properties|xml)$/;
/** A framework may load these, though no code names them. */
const FOUND_BY_CONVENTION = /^(app|conf|settings|param|default|prod|schema|openapi|swagger)|\.sql$/i;

export const notExercisedRule: Rule = {
  name: 'not-exercised',
  async examine(input) {
    const { state, workspace, change, comparisons, proof, coverage, hasFailed } = input;
    if (hasFailed || comparisons.length === 0 || proof.length > 0 || state.kind === 'merge') return {};
    if (coverage?.firstRounds.size || comparisons.some(({ check }) => isSparing(check))) return {};
    const edits = await filesToBreak(input);
    if (edits.length === 0) return {};

    const paths = edits.map(({ path }) => path);
    // What the change deletes is broken in the starting tree, which is the last that had it.
    const isDeleted = edits.every(({ status }) => status === 'deleted');
    const [tree, other] = isDeleted ? [workspace.base, change.tree] : [change.tree, workspace.base];
    const broken = await workspace.compose(tree, other, (path) => paths.includes(path) && BROKEN_SOURCE);
    if (await isNoticed(input, broken, isDeleted)) return { measured: { exercised: true } };
    const message = `The checks gave the same result with ${listSome(paths, 5)} broken on purpose, so they do not load the change. If they test built files, give the contract a \`build\`.`;
    return { reasons: [{ code: 'not-exercised', message }], measured: { exercised: false } };
  },
};

async function filesToBreak(input: AfterChecks): Promise<FileEdit[]> {
  const { contract, change, comparisons, coverage } = input;
  const edits = change.edits.filter((edit) => edit.role === 'subject' && !holdsNoLogic(edit));
  const code = changedCode(edits);
  if (code.length > 0) return code.filter((edit) => !coverage?.exempt.has(edit));
  // Tests that still pass without a file show that it was dead. A check that names no test may have none.
  const deleted = edits.filter(({ language, status }) => language && status === 'deleted');
  if (deleted.length > 0) return comparisons.some(({ final: [{ tests, tally }] }) => tests ?? tally) ? [] : deleted;

  const exemptions = [
    pathMatcher(contract.untested ?? []),
    isGenerated,
    (path: string) => isSample(path, change),
    isToolSettings,
  ];
  const settings = edits.filter(
    ({ path, status }) => status !== 'deleted' && SETTINGS.test(path) && !exemptions.some((isExempt) => isExempt(path)),
  );
  const mayBeRead = await Promise.all(settings.map(({ path }) => mayCodeRead(input, path)));
  return settings.filter((_, at) => mayBeRead[at]);
}

/** A package's root holds the settings of more tools than any list has. Those are the files that no code names. */
async function mayCodeRead({ workspace, change }: AfterChecks, path: string): Promise<boolean> {
  const name = change.inPackage(path);
  if (name.includes('/') || FOUND_BY_CONVENTION.test(name) || change.commands.includes(name)) return true;
  const stem = name.replace(/\.\w+$/, '');
  const naming = await workspace.mentions(change.tree, [name, `${stem}'`, `${stem}"`].join('\n'));
  return naming.some((other) => languageOf(other) !== undefined);
}

async function isNoticed(input: AfterChecks, broken: TreeId, isAtStart: boolean): Promise<boolean> {
  const { workspace, checkRunner, readBlob, change, comparisons } = input;
  const probe = probeNear(workspace, change, checkRunner, ({ output }) =>
    readBlob(output).includes(BROKEN_SOURCE.toString().trim()),
  );
  for (const { check } of isAtStart ? [] : comparisons) if (await probe(check, broken, 'broken')) return true;
  for (const { check, baseline, final } of comparisons) {
    const result = await checkRunner(check, broken, 'broken');
    if (gistOf(result) !== gistOf(isAtStart ? baseline[0] : final[0])) return true;
  }
  return false;
}
