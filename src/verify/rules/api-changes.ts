// A public name that is gone, or whose old uses no longer fit. The project's own tests cannot speak for its users' code.

import type { Contract } from '../../schema/contract.ts';
import type { Finding } from '../../schema/evidence.ts';
import {
  type Declared,
  declaredIn,
  EVERYTHING,
  fullNameOf,
  incompatibility,
  type Surface,
} from '../../syntax/surface.ts';
import { groupBy, lacking } from '../../util/counts.ts';
import { nameOf, pathMatcher } from '../../util/paths.ts';
import type { FileEdit } from '../change/change.ts';
import { isCosmetic } from '../change/parsed.ts';
import { findingAt } from '../change/read-change.ts';
import { isForTool, isWrittenByTool } from '../coverage/exempt-files.ts';
import { asWord, isPublic } from '../surface/audience.ts';
import type { Rule } from './rule.ts';

type Offered = Declared & { edit: FileEdit };

interface Break {
  old: Declared;
  now?: Offered;
  message: string;
}

/** Each takes a search of the tree. */
const MOST_NAMES = 40;
const ASKS_FOR_CHANGE = /\b(remov|delet|drop|renam|replac|mov(e|ing)\b|breaking|signature|parameter|argument|private)/i;

export const apiChangesRule: Rule = {
  name: 'api-changes',
  async examine({ contract, state, workspace, change }) {
    if (state.kind === 'merge') return {};
    const code = change.edits.filter(
      (edit) => edit.role === 'subject' && !edit.cap && !isWrittenByTool(edit) && !isForTool(edit, change),
    );
    const arrivals = groupBy(code.flatMap(newNamesIn), fullNameOf);
    const candidates = code
      .filter((edit) => !isCosmetic(edit) && !edit.parsed.after?.errors.length)
      .flatMap((edit) => breaksIn(edit, arrivals).map((found) => ({ ...found, edit })))
      .filter(({ old, edit }) => !isForeseen(contract, state.userMessages, old, edit.path));
    const findings: Finding[] = [];
    for (const { edit, old, now, message } of candidates.slice(0, MOST_NAMES)) {
      const surface = edit.language?.surface as Surface;
      if (!(await isPublic({ trees: workspace, change, tree: workspace.base, path: edit.path, surface }, old)))
        continue;
      const [at, side, { node }] = now ? ([now.edit, 'after', now] as const) : ([edit, 'before', old] as const);
      findings.push(findingAt(at, side, (node.part('name') ?? node).line, 'api-changed', message));
    }
    return { findings };
  },
};

const exportsOf = (edit: FileEdit, side: 'before' | 'after'): Offered[] => {
  const source = edit.parsed[side];
  return (source ? declaredIn(source) : []).flatMap((one) => (one.isExported ? { ...one, edit } : []));
};

const newNamesIn = (edit: FileEdit): Offered[] =>
  lacking(exportsOf(edit, 'after'), exportsOf(edit, 'before'), fullNameOf);

/** `arrivals` are the names that are new in any changed file, to which one of this file's may have moved. */
function breaksIn(edit: FileEdit, arrivals: Map<string, Offered[]>): Break[] {
  const { before, after } = edit.parsed;
  const surface = edit.language?.surface;
  // A script with no extension is run, and never imported.
  if (!before || !surface || !nameOf(edit.path).includes('.')) return [];
  const namespace = surface.namespaceOf(edit.path);
  // Where the tests followed a file to its new name, its names are taken to have come along.
  const isHeir = ({ path, status, language }: FileEdit): boolean =>
    language?.surface === surface &&
    (surface.namespaceOf(path) === namespace ||
      (surface.entry?.isOnlyWayIn !== undefined && surface.entry.path.test(path)) ||
      (!after && status === 'added' && surface.entry !== undefined));
  const own = groupBy(exportsOf(edit, 'after'), fullNameOf);
  const successorsOf = (name: string): Offered[] =>
    own.get(name) ?? (arrivals.get(name) ?? []).filter((one) => isHeir(one.edit));
  const olds = declaredIn(before);
  const mayBeElsewhere = own.get(EVERYTHING)?.some(({ node }) => !before.text.includes(node.text));

  return olds.flatMap((old): Break | [] => {
    if (!old.isExported || old.isBorrowed || old.name === EVERYTHING) return [];
    const successors = successorsOf(fullNameOf(old));
    if (successors.length === 0) {
      const isSaidOfOwner =
        olds.some((one) => fullNameOf(one) === old.owner) && !isStillDefined(successorsOf(old.owner ?? ''), old);
      return mayBeElsewhere || isSaidOfOwner ? [] : { old, message: `the public \`${fullNameOf(old)}\` is gone` };
    }
    const messages = successors.map((now) => breakBetween(old, now, successors.length));
    return messages.every(Boolean) ? { old, now: successors[0], message: messages[0] ?? '' } : [];
  });
}

/** `namesakes` counts the declarations that now have its name. */
function breakBetween(old: Declared, now: Offered, namesakes: number): string | undefined {
  const name = fullNameOf(old);
  const broken = old.promises?.find((promise) => now.promises?.includes(promise) === false);
  if (broken) return `the public \`${name}\` is no longer ${broken}`;
  const demanded = old.demands && now.demands?.find((member) => !old.demands?.includes(member));
  if (demanded) return `the public \`${name}\` gains \`${demanded}\`, which its users' code must now name`;
  const why = old.parameters && now.parameters && incompatibility(old.parameters, now.parameters);
  const isOverloaded = now.edit.language?.surface?.hasOverloads && namesakes > 1;
  return (
    why &&
    `old calls of the public \`${name}\` no longer fit: ${isOverloaded ? 'no overload takes the old parameters' : why}`
  );
}

/** A member's absence tells nothing if its owner is gone, is now imported, or has a new base that it may have moved to. */
function isStillDefined(owners: Declared[], member: Declared): boolean {
  const headOf = (text = ''): string => text.split(/[{:]\s*$/m, 1)[0]?.replace(/\s+/g, '') ?? '';
  const oldHead = headOf(member.node.parent?.parent?.text);
  return owners.some(
    ({ node, isBorrowed }) =>
      !isBorrowed &&
      node.kind !== 'import' &&
      (!/extends|[<(]\w/.test(headOf(node.text)) || headOf(node.text) === oldHead),
  );
}

function isForeseen({ goal, mayChangeApi = [] }: Contract, messages: string[], old: Declared, path: string): boolean {
  const names = [old.name, fullNameOf(old), ...(old.owner ? [old.owner] : [])];
  if ([...names, path].some(pathMatcher(mayChangeApi))) return true;
  const sentences = [goal, ...messages].flatMap((text) => text.split(/(?<=[.;!?])\s|\n/));
  return sentences.some(
    (sentence) =>
      asWord(old.name).test(sentence) &&
      ASKS_FOR_CHANGE.test(sentence.replace(asWord(old.name), '')) &&
      !/\b(not|never|without|keep)\b|n't/i.test(sentence),
  );
}
