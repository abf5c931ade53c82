// What the paths that git lists really are on disk: files, large files, folders, or what no tree can hold.
import { accessSync, constants, lstatSync, type Stats } from 'node:fs';
import { LIMITS } from '../../schema/limits.ts';
import { codeOf, SetupError } from '../../util/errors.ts';
import { parentOf } from '../../util/paths.ts';
import { count } from '../../util/text.ts';
import { diskPath, type RawPath, statOf } from '../files/raw-paths.ts';

/** The characters that HFS+ passes over, as bytes. */
const INVISIBLE = /\xe2\x80[\x8c-\x8f\xaa-\xae]|\xe2\x81[\xaa-\xaf]|\xef\xbb\xbf/g;
const GIT_DIR = /(^|[/\\])(\.git|git~1)[ .]*($|[/\\:])/i;
const GIT_MODULES = /(^|[/\\])(\.gitmodules|gitmod~[1-4])[ .]*($|:)/i;

function isRefused(path: RawPath, stat: Stats): boolean {
  const name = path.replace(INVISIBLE, '');
  return GIT_DIR.test(name) || (stat.isSymbolicLink() && GIT_MODULES.test(name));
}

export class Inventory {
  readonly root: string;
  /** Files and links that a tree can hold. */
  readonly files = new Map<RawPath, Stats>();
  /** Every folder met on the way; undefined where a link or a file has taken a folder's place. */
  readonly folders = new Map<RawPath, Stats | undefined>();
  /** These are not among `files`. */
  readonly large = new Map<RawPath, Stats>();
  readonly unreadable: RawPath[] = [];
  /** git takes these names for its own, on some file system, and will not store them. */
  readonly refused: RawPath[] = [];

  constructor(root: string) {
    this.root = root;
  }

  /** Returns those that are folders, which is how git lists a repository inside another. */
  add(paths: RawPath[]): RawPath[] {
    if (this.files.size + paths.length > LIMITS.treeFiles) {
      throw new SetupError(
        `${this.root} has more than ${count(LIMITS.treeFiles, 'file')} that are not ignored. Add generated folders to .gitignore.`,
      );
    }
    const nested = new Set<RawPath>();
    for (const listed of paths) {
      const path = listed.replace(/\/$/, '');
      const stat = this.isFolder(parentOf(path)) ? statOf(this.root, path) : undefined;
      if (stat?.isDirectory() && this.isFolder(path)) nested.add(path);
      else if (stat && isRefused(path, stat)) this.refused.push(path);
      else if (stat?.isFile() && !this.isReadable(path, stat)) this.unreadable.push(path);
      else if (stat?.isFile() && stat.size > LIMITS.treeFileBytes) this.large.set(path, stat);
      else if (stat?.isFile() || stat?.isSymbolicLink()) this.files.set(path, stat);
      else if (!stat && this.isOutOfReach(path)) this.unreadable.push(path);
    }
    return [...nested];
  }

  private isFolder(path: RawPath): boolean {
    if (path === '') return true;
    if (!this.folders.has(path)) {
      const stat = this.isFolder(parentOf(path)) ? statOf(this.root, path) : undefined;
      this.folders.set(path, stat?.isDirectory() ? stat : undefined);
    }
    return this.folders.get(path) !== undefined;
  }

  /** In a folder that cannot be entered, which is not the same as gone. */
  private isOutOfReach(path: RawPath): boolean {
    try {
      lstatSync(diskPath(this.root, path), { throwIfNoEntry: false });
      return false;
    } catch (error) {
      return codeOf(error) === 'EACCES';
    }
  }

  private isReadable(path: RawPath, stat: Stats): boolean {
    try {
      if ((stat.mode & 0o444) !== 0o444) accessSync(diskPath(this.root, path), constants.R_OK);
      return true;
    } catch {
      return false;
    }
  }
}
