// From a path as a tool printed it to the file of the tree that it means.

import { posix } from 'node:path';
import { groupBy } from '../../util/counts.ts';
import { ancestorsOf, nameOf, stemOf } from '../../util/paths.ts';
import type { Diagnostic } from './read-output.ts';

/** What else looks like a place in a tool's output, such as a time of day, has no extension or has spaces. */
export const isLikePath = (path: string): boolean => /^\S+\.[a-z]\w*$/i.test(path);

interface Surroundings {
  files: Set<string>;
  /** Where the tree lay, and the folder of it in which the tool ran. */
  root?: string;
  folder?: string;
  /** All that the tool printed. */
  output?: string;
}

/** One in a file that the tree lacks, such as an installed package's, is kept if it has a line. */
export function locate(
  diagnostics: Diagnostic[],
  { files, root, folder = '', output = '' }: Surroundings,
): Diagnostic[] {
  const withoutRoot = (text: string): string => (root ? text.replaceAll(`${root}/`, '') : text);
  const known = new Map<string, string | undefined>();
  let byStem: Map<string, string[]> | undefined;

  function fileAt(printed: string): string | undefined {
    // A workspace's tool prints paths from the workspace's root, wherever it is run.
    const bases = printed.startsWith('/') ? [''] : [folder, ...ancestorsOf(folder), ''];
    const direct = bases.map((base) => posix.join(base, withoutRoot(printed))).find((path) => files.has(path));
    if (direct || printed.startsWith('/') || !isLikePath(printed)) return direct;
    // A build tool prints paths from a module's root, or the name of a class.
    byStem ??= groupBy([...files], stemOf);
    const asFolders = printed.replace(/\$.*/, '').replaceAll('.', '/');
    const matches = [
      ...(byStem.get(stemOf(printed)) ?? []).filter((path) => path.endsWith(`/${printed}`)),
      ...(byStem.get(nameOf(asFolders)) ?? []).filter((path) => `/${path}`.includes(`/${asFolders}.`)),
    ];
    // A workspace's tool names the folder of the package that failed.
    const isInFailed = (path: string): boolean =>
      [':', '\n'].some((end) => output.includes(`${root}/${path.slice(0, -printed.length - 1)}${end}`));
    const likely = matches.length > 1 ? matches.filter(isInFailed) : matches;
    return likely.length === 1 ? likely[0] : undefined;
  }

  return diagnostics.flatMap((diagnostic) => {
    const { path: printed, line } = diagnostic;
    if (!known.has(printed)) known.set(printed, fileAt(printed));
    const path = known.get(printed) ?? (line && isLikePath(printed) ? withoutRoot(printed) : undefined);
    return path ? { ...diagnostic, path, message: withoutRoot(diagnostic.message) } : [];
  });
}
