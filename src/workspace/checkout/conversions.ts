// Between a commit's blobs and the files of a checkout lie git's conversions: line ends, `ident`, encodings and filters.
// This applies them as the person's git would, and sends all that it writes or fetches to the run's own folder.

import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { LIMITS } from '../../schema/limits.ts';
import { messageOf, SetupError } from '../../util/errors.ts';
import { diskPath, fromNulList, type RawPath, statOf, toNulList } from '../files/raw-paths.ts';
import { PLAIN_INDEX, trimmedOutput } from '../git/git.ts';
import type { FileVersion, Store } from '../git/store.ts';
import { readListing } from '../git/trees.ts';
import { readIndex } from './index-entries.ts';

export interface Converter {
  git(args: string[]): Promise<Buffer>;
  /** The blob that each of these files of the checkout would be committed as, over `listing`. */
  blobsOf(names: RawPath[], listing: Map<RawPath, FileVersion>): Promise<Map<RawPath, FileVersion>>;
  /** Puts these files of `listing` in the store, as a checkout would hold them. `blobs` is from `blobsOf`. */
  checkOut(names: RawPath[], listing: Map<RawPath, FileVersion>, blobs: Map<RawPath, FileVersion>): Promise<CheckedOut>;
}

interface CheckedOut {
  versions: Map<RawPath, FileVersion>;
  /** Git LFS files that stayed pointers, where the checkout has content. */
  unfetched: RawPath[];
}

const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\//;
const LFS_POINTER_BYTES = 1024;

/** For the repository whose files are at `cwd`. */
export async function openConverter(store: Store, cwd: string, scratch: string): Promise<Converter> {
  const folder = join(scratch, randomUUID());
  mkdirSync(join(folder, 'objects'), { recursive: true });
  const [objects, storage, isPartial] = await Promise.all([
    store.git(['rev-parse', '--git-path', 'objects'], { cwd }).then(trimmedOutput),
    store.git(['config', `--default=${join(folder, 'lfs')}`, 'lfs.storage'], { cwd }).then(trimmedOutput),
    store.git(['config', '--get-regexp', 'promisor$|partialclone$'], { cwd }).then(Boolean, () => false),
  ]);
  const settings = ['core.safecrlf=false', `lfs.storage=${storage}`, 'lfs.skipDownloadErrors=true'];
  const git = (args: string[], input?: Buffer, more?: Record<string, string>): Promise<Buffer> =>
    store.git([...PLAIN_INDEX, ...settings.flatMap((setting) => ['-c', setting]), ...args], {
      cwd,
      input,
      // Git LFS, too, looks beside an alternate for what it has already.
      env: {
        GIT_OBJECT_DIRECTORY: join(folder, 'objects'),
        GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(resolve(cwd, objects)),
        ...more,
      },
    });

  /** A diff asks for all that a partial clone lacks at once, where checkout-index would ask for each. */
  async function fetchBlobs(index: { GIT_INDEX_FILE: string }): Promise<void> {
    const emptyTree = trimmedOutput(await git(['hash-object', '-t', 'tree', '/dev/null']));
    await git(['diff-index', '--cached', '--shortstat', emptyTree, '--'], undefined, index).catch((error) => {
      throw new SetupError(
        `This partial clone lacks files of the change, and its remote must be reachable to fetch them. ${messageOf(error)}`,
      );
    });
  }

  /** Rules for a folder that is not checked out are read from the index, so it has those too. */
  async function indexOf(names: RawPath[], listing: Map<RawPath, FileVersion>): Promise<{ GIT_INDEX_FILE: string }> {
    const env = { GIT_INDEX_FILE: join(folder, randomUUID()) };
    const rules = [...listing.keys()].filter((name) => /(^|\/)\.gitattributes$/.test(name));
    const rows = [...names, ...rules].map((name) => `${listing.get(name)?.mode} ${listing.get(name)?.object}\t${name}`);
    await git(['update-index', '-z', '--index-info'], toNulList(rows), env);
    return env;
  }

  async function hasOnlyPointers(): Promise<boolean> {
    const present = fromNulList(await git(['ls-files', '-z', ':(attr:filter=lfs)'])).filter(
      (name) => statOf(cwd, name)?.size,
    );
    return present.length > 0 && present.every((name) => isPointer(cwd, name));
  }

  return {
    git,
    async blobsOf(names, listing) {
      if (names.length === 0) return new Map();
      const env = await indexOf(names, listing);
      await git(['update-index', '--info-only', '-z', '--stdin'], toNulList(names), env);
      return readIndex((args) => git(args, undefined, env));
    },
    async checkOut(names, listing, blobs) {
      if (names.length === 0) return { versions: new Map(), unfetched: [] };
      const staging = { folder: join(folder, randomUUID()), index: join(folder, randomUUID()) };
      mkdirSync(staging.folder);
      const [env, isPointersOnly] = await Promise.all([indexOf(names, listing), hasOnlyPointers()]);
      if (isPartial) await fetchBlobs(env);
      const asPointers = new Set(names.filter((name) => isPointersOnly || isPointer(cwd, name)));
      const asContent = names.filter((name) => !asPointers.has(name));
      const write = ['checkout-index', '-z', '--stdin', `--prefix=${staging.folder}/`];
      if (asPointers.size > 0) await git(write, toNulList(asPointers), { ...env, GIT_LFS_SKIP_SMUDGE: '1' });
      if (asContent.length > 0) await git(write, toNulList(asContent), { ...env, GIT_LFS_SKIP_SMUDGE: '0' });
      for (const name of names) {
        const committed = listing.get(name);
        const checkedOut = blobs.get(name);
        if (committed && checkedOut)
          matchLineEnds(name, { folder: staging.folder, ...committed }, { folder: cwd, ...checkedOut });
      }
      const pointers = asContent.filter((name) => isPointer(staging.folder, name));
      const filters = fromNulList(await git(['check-attr', '-z', '--stdin', 'filter'], toNulList(pointers), env));
      const tree = await store.writeTree(
        staging,
        Promise.resolve({ files: new Map(names.map((name) => [name, true])) }),
      );
      return {
        versions: readListing(await store.run(['ls-tree', '-r', '-z', tree])),
        unfetched: pointers.filter((_, position) => filters[position * 3 + 2] === 'lfs'),
      };
    },
  };
}

function smallText(folder: string, name: RawPath, maxBytes: number): string | undefined {
  const stat = statOf(folder, name);
  return stat?.isFile() && stat.size <= maxBytes ? readFileSync(diskPath(folder, name), 'latin1') : undefined;
}

const isPointer = (folder: string, name: RawPath): boolean =>
  LFS_POINTER.test(smallText(folder, name, LFS_POINTER_BYTES) ?? '');

/** A file, and the blob that it is in git. */
type Converted = { folder: string; object: string };

/** Where git takes both kinds of line end for the same, a changed file has the checkout's kind on both sides of the diff. */
function matchLineEnds(name: RawPath, written: Converted, checkout: Converted): void {
  const [text, theirs] = [written, checkout].map(({ folder }) => smallText(folder, name, LIMITS.analysedBytes));
  if (text === undefined || theirs === undefined || text.includes('\r\n') === theirs.includes('\r\n')) return;
  const withLf = (crlf: string): string => crlf.replaceAll('\r\n', '\n');
  const rewrite = (content: string): void => writeFileSync(diskPath(written.folder, name), content, 'latin1');
  if (text.includes('\r\n')) {
    if (isBlob(withLf(text), written.object)) rewrite(withLf(text));
  } else if (!/(?<!\r)\n/.test(theirs) && isBlob(withLf(theirs), checkout.object))
    rewrite(text.replaceAll('\n', '\r\n'));
}

const isBlob = (text: string, object: string): boolean =>
  createHash(object.length === 40 ? 'sha1' : 'sha256')
    .update(`blob ${text.length}\0${text}`, 'latin1')
    .digest('hex') === object;
