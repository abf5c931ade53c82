// Where an ignored file lies among the tree's files, and what is known of one that a change may need.

import { extname } from 'node:path/posix';
import { languageOf } from '../../ecosystems/languages.ts';
import { ancestorsOf, parentOf, stemOf } from '../../util/paths.ts';

export interface Suspect {
  path: string;
  /** The files that come with it: all that a build made in that folder, or the rest of a data set. */
  kin?: string[];
  isData?: boolean;
  /** The change does not name it, and nothing else does: it could only be found by lying where it does. */
  isUnnamed?: boolean;
  /** The change plainly imports it, and nothing says that it is generated. */
  isImported?: boolean;
  /** The change names only its folder. */
  isBystander?: boolean;
  /** The starting code has its whole name. */
  wasNamed?: boolean;
}

/** An output beside such a source, with the same name, was made from it. */
const COMPILERS = [
  { source: /(?<!\.d)\.([cm]?tsx?|coffee|peg(js|gy))$/, output: /\.([cm]?jsx?|d\.[cm]?ts)$/ },
  { source: /\.(s[ac]ss|less)$/, output: /\.(css|d\.ts)$/ },
  { source: /\.(pyx|y|l)$/, output: /\.([ch](pp)?|cc|go|html)$/ },
  { source: /\.(proto|in)$/, output: /./ },
];

export const withoutExtension = (path: string): string => path.replace(/(\.d|\.pb|_pb2(_grpc)?)?\.\w+$/, '');

export interface Layout {
  files: Set<string>;
  /** The folders above an ignored file that hold nothing of the tree's, nearest first. */
  ignoredFolders(path: string): string[];
  isCompiled(path: string): boolean;
  /** As dist/a/b.js is, from src/a/b.ts. */
  isBuilt(path: string): boolean;
  isAmidSource(path: string): boolean;
  /** Its top folder has tracked files of its type, as one of plug-ins or fixtures does. */
  isAmongItsKind(path: string): boolean;
  hasStem(stem: string): boolean;
}

export function layoutOf(paths: string[]): Layout {
  const folders = new Set([...new Set(paths.map(parentOf))].flatMap((folder) => [folder, ...ancestorsOf(folder)]));
  const compiled = COMPILERS.map(({ source, output }) => ({
    names: new Set(paths.filter((path) => source.test(path)).map(withoutExtension)),
    output,
  }));
  const sources = paths.filter((path) => languageOf(path)).map(withoutExtension);
  const tails = new Set(sources.flatMap((path) => ancestorsOf(path).map((folder) => path.slice(folder.length + 1))));
  const stems = new Set(sources.map(stemOf));
  const kindOf = (path: string): string => `${path.split('/')[0]}/*${extname(path)}`;
  const kinds = new Set(paths.map(kindOf));
  const ignoredFolders = (path: string): string[] => ancestorsOf(path).filter((folder) => !folders.has(folder));
  return {
    files: new Set(paths),
    ignoredFolders,
    isCompiled: (path) =>
      compiled.some(({ names, output }) => output.test(path) && (names.has(path) || names.has(withoutExtension(path)))),
    isBuilt: (path) =>
      ignoredFolders(path).some((folder) => tails.has(withoutExtension(path.slice(folder.length + 1)))),
    isAmidSource: (path) => folders.has(ancestorsOf(path).at(-1) ?? ''),
    isAmongItsKind: (path) => extname(path) !== '' && kinds.has(kindOf(path)),
    hasStem: (stem) => stems.has(stem),
  };
}
