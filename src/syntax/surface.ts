// What a file offers to other code: its names, and how each function can be called.

import { perSource, type Source, type SyntaxNode } from './tree.ts';

export interface Parameter {
  name: string;
  /** Only where a caller depends on it. Empty for a result that is not there, which a function may gain. */
  type?: string;
  /** For a language in which a type can be widened. */
  accepts?: Accepted[];
  isOptional?: boolean;
  /** It takes all the further arguments, by position or by name. */
  takesRest?: 'positions' | 'names';
  /** How it can be given. Default: by position. */
  by?: 'name' | 'either';
}

/** One member of a union. */
export interface Accepted {
  text: string;
  /** `named` may stand for any other, as an alias can. */
  is: 'anything' | 'primitive' | 'named';
  /** For a literal: its type. */
  within?: string;
}

export interface Declared {
  name: string;
  /** The class or type that it is a member of. */
  owner?: string;
  node: SyntaxNode;
  /** Code in other packages could use it, as far as this file tells. */
  isExported: boolean;
  /** Only for a function. */
  parameters?: Parameter[];
  /** What else users' code may need it to be, in words that follow "is". Missing where that is not known. */
  promises?: string[];
  /** For a type whose users have to spell out every member, as they build, match or implement it: those members. */
  demands?: string[];
  /** It only came by an import. That keeps an old name alive, and is itself no promise. */
  isBorrowed?: boolean;
}

export interface Surface {
  /** `EVERYTHING` stands for all the names of another module. */
  declared(source: Source): Declared[];
  /** Where users look for a file's names. A name can move between files for which this is the same. */
  namespaceOf(path: string): string;
  /** By convention, no other package uses these files. */
  internal?: RegExp;
  /** For a language in which files also export names only for each other. */
  entry?: {
    /** The files that choose what a package offers. */
    path: RegExp;
    /** Of those, the ones that users start from, by their paths in a package. */
    top: RegExp;
    /** Matches a line of one that offers all of this module. */
    offersAll(module: string): RegExp;
    /** No other file can be reached from outside, unless this manifest names it. */
    isOnlyWayIn?: { manifest: string };
  };
  /** Functions of one name may differ in their parameters. */
  hasOverloads?: true;
}

declare module './tree.ts' {
  interface Language {
    surface?: Surface;
  }
}

export const EVERYTHING = '*';

export const declaredIn = perSource((source: Source): Declared[] => source.language.surface?.declared(source) ?? []);

export const fullNameOf = ({ owner, name }: Declared): string => (owner ? `${owner}.${name}` : name);

/** A type with no blanks, so that layout makes no difference. */
export const typeText = (node: SyntaxNode | undefined): string => node?.text.replace(/\s+/g, '') ?? '';

/** Why some call that fits `before` does not fit `after`. Nothing, if all do. */
export function incompatibility(before: Parameter[], after: Parameter[]): string | undefined {
  const byPosition = (all: Parameter[]): Parameter[] => all.filter(({ by, takesRest }) => by !== 'name' && !takesRest);
  const takes = (rest: Parameter['takesRest']): boolean => after.some(({ takesRest }) => takesRest === rest);
  const [old, now] = [byPosition(before), byPosition(after)];
  const successorOf = (parameter: Parameter): Parameter | undefined =>
    parameter.by === 'name' ? after.find(({ name, by }) => by && name === parameter.name) : now[old.indexOf(parameter)];

  for (const parameter of before) {
    const { name, by, type, takesRest, isOptional } = parameter;
    const successor = takesRest ? undefined : successorOf(parameter);
    if (!successor) {
      if (takes(takesRest ?? (by === 'name' ? 'names' : 'positions'))) continue;
      return after.some((other) => other.name === name) ? `\`${name}\` has moved` : `\`${name}\` is gone`;
    }
    if (type && successor.type !== undefined && type !== successor.type) return `\`${name}\` has another type`;
    const lost = noLongerAccepted(parameter.accepts, successor.accepts);
    if (lost) return `\`${name}\` no longer takes \`${lost}\``;
    if (successor.name !== name && now.some((other) => other.name === name)) return `\`${name}\` has moved`;
    if (by && (successor.name !== name || !successor.by) && !takes('names'))
      return `\`${name}\` can no longer be given by name`;
    if (isOptional && !successor.isOptional) return `\`${name}\` is no longer optional`;
  }
  const kept = before.filter(({ takesRest }) => !takesRest).map(successorOf);
  const required = after.find(
    (parameter) => !kept.includes(parameter) && !parameter.isOptional && !parameter.takesRest,
  );
  return required && `\`${required.name}\` is new, and required`;
}

/** Only where the text alone shows it. */
function noLongerAccepted(before: Accepted[] = [], after: Accepted[] = []): string | undefined {
  if (after.length === 0 || after.some(({ is }) => is === 'anything')) return undefined;
  const has = (all: Accepted[], wanted?: string): boolean => all.some(({ text }) => text === wanted);
  const mayBeRenamed = after.some(({ is, text }) => is === 'named' && !has(before, text));
  const isKept = ({ text, is, within }: Accepted): boolean =>
    has(after, text) || has(after, within) || (is === 'named' && after.some((one) => !has(before, one.text)));
  const isLost = (one: Accepted): boolean => one.is === 'anything' || !(mayBeRenamed || isKept(one));
  return before.find(isLost)?.text;
}
