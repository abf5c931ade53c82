// The index of one of the person's repositories.

import { fromNulList, type RawPath } from '../files/raw-paths.ts';
import type { FileVersion } from '../git/store.ts';

export interface IndexEntry extends FileVersion {
  /** Marked `skip-worktree`, as files outside a sparse checkout are. */
  isSparse: boolean;
  /** git has been told, in either way, not to look at the file. */
  isOverlooked: boolean;
}

export async function readIndex(git: (args: string[]) => Promise<Buffer>): Promise<Map<RawPath, IndexEntry>> {
  return new Map(
    fromNulList(await git(['ls-files', '--stage', '-v', '-z'])).map((row) => {
      const tab = row.indexOf('\t');
      const [flag = '', mode = '', object = ''] = row.slice(0, tab).split(' ');
      return [row.slice(tab + 1), { mode, object, isSparse: /s/i.test(flag), isOverlooked: flag !== 'H' }];
    }),
  );
}
