// Finds what in a folder of ignored files names the checkout by an absolute path.

import { execFile } from 'node:child_process';
import { readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { gather } from '../../ecosystems/lookup.ts';
import { attempt } from '../../util/errors.ts';
import { spellingsOf } from '../../util/relocate-paths.ts';
import { diskPath, fromList, type RawPath, statOf } from '../files/raw-paths.ts';
import { SYSTEM_PATH } from '../files/transfer.ts';

export interface References {
  /** The paths that were looked for. */
  names: string[];
  /** Each holds one of those. */
  files: RawPath[];
  /** All of them, wherever they lead. */
  links: RawPath[];
}

/** A larger file is data, and not a build's settings. */
const LARGEST_FILE = '256M';
const SEARCH = [
  '--no-config',
  '--no-ignore',
  '--hidden',
  '--text',
  '--encoding=none',
  '--fixed-strings',
  '-l',
  '--null',
];
/** The files that tell by which path a project was configured or installed. */
const RECORDS = gather(({ relocation }) => relocation?.pathRecord);
const SIGNS = ['(', '-type', 'l', ...RECORDS.flatMap(({ files }) => ['-o', '-path', files]), ')'];
const SOURCE_FOLDER = new RegExp(`(?<=^(${RECORDS.map(({ prefix }) => prefix).join('|')}))/.*`, 'gm');

/** The first of the `known` names is the real path. */
export async function findReferences(folder: string, known: string[], ripgrep: string): Promise<References> {
  const links: RawPath[] = [];
  const paths = new Set<string>();
  for (const path of await list(folder, 'find', ['.', ...SIGNS, '-print0'])) {
    const stat = statOf(folder, path);
    if (stat?.isSymbolicLink()) {
      links.push(path);
      paths.add(readlinkSync(diskPath(folder, path)));
    } else if (stat?.isFile())
      for (const named of attempt(() => readFileSync(diskPath(folder, path), 'utf8').match(SOURCE_FOLDER)) ?? [])
        paths.add(named);
  }
  const names = [...new Set([...known, ...aliasesIn(paths, known[0] as string)])];
  const patterns = names.flatMap(spellingsOf).map((name) => `--regexp=${name}`);
  const files = await list(folder, ripgrep, [...SEARCH, `--max-filesize=${LARGEST_FILE}`, ...patterns, '.']);
  return { names, files, links };
}

/** The other ways in which these paths reach `root`: through a link, or in another case. */
function aliasesIn(paths: Set<string>, root: string): string[] {
  const folders = new Set<string>();
  for (const path of paths)
    for (let folder = path; /^\/[^/]/.test(folder) && !folders.has(folder); folder = dirname(folder))
      folders.add(folder);
  return [...folders].filter(
    (folder) => !/\/\.{0,2}(\/|$)/.test(folder) && attempt(() => realpathSync.native(folder)) === root,
  );
}

function list(cwd: string, program: string, args: string[]): Promise<RawPath[]> {
  const options = { cwd, env: { PATH: SYSTEM_PATH }, encoding: 'buffer', maxBuffer: Number.POSITIVE_INFINITY } as const;
  return new Promise((resolve, reject) => {
    execFile(program, args, options, (error, stdout) => {
      // An exit code says only that nothing was found, or that something cannot be read, by a check either.
      if (error && typeof error.code !== 'number') reject(error);
      else resolve(fromList(stdout).map((path) => path.slice('./'.length)));
    });
  });
}
