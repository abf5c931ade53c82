// assay's own git directory for one repository. It holds trees byte for byte, and borrows no object from the user's.

import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gather } from '../../ecosystems/lookup.ts';
import type { Change } from '../../schema/events.ts';
import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { SetupError } from '../../util/errors.ts';
import { shellQuote } from '../../util/text.ts';
import { MB } from '../../util/units.ts';
import { fromNulList, fromRaw, type RawPath, toNulList } from '../files/raw-paths.ts';
import { type Git, GitError, type GitOptions, trimmedOutput } from './git.ts';

export const MODES = { file: '100644', executable: '100755', link: '120000', submodule: '160000' };

const FILES = {
  HEAD: 'ref: refs/heads/none\n',
  config:
    '[core]\nrepositoryformatversion = 0\nbare = false\nlooseCompression = 1\nquotePath = false\nprotectHFS = true\n[gc]\nauto = 0\n',
  // These outrank every .gitattributes, so no filter runs and no line end changes.
  'info/attributes': '* -text -eol -filter -ident -working-tree-encoding !diff\n',
  // By-products and secrets that belong in no patch, even where a project has not ignored them.
  'info/exclude': `${[...gather(({ ignored }) => ignored?.neverInPatch), '.DS_Store', '.env', '.env.local'].join('\n')}\n`,
};

export const NO_SETTINGS = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_COUNT: '0' };
/** git does not sync loose objects, and never writes one again that has a file, even an empty one. */
const DAMAGE = /object file .* is empty|is corrupt|unable to read (sha1 file|tree)|bad (tree )?object|invalid object/;

const KEPT_DIFFS = 8;
const DIFF = ['-c', `core.bigFileThreshold=${LIMITS.treeFileBytes}`, 'diff-tree', '-r', '--no-renames'];
/** A large file is written out in a patch only if it compresses to less. */
const PATCHED_BYTES = 10 * MB;

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** One side of a changed path. */
export interface FileVersion {
  mode: string;
  object: string;
}

export interface FileDifference {
  path: RawPath;
  before?: FileVersion;
  after?: FileVersion;
}

/** An index file, and the folder that it describes. */
export interface Staging {
  index: string;
  folder: string;
  /** Confines the one command that reads the folder's files. */
  reader?: string[];
}

export class Store {
  readonly dir: string;
  readonly git: Git;
  private readonly diffs = new Map<string, Promise<RawPath[]>>();

  constructor(dir: string, git: Git) {
    this.dir = dir;
    this.git = git;
    if (!existsSync(dir)) create(dir);
  }

  /** Reads no configuration but assay's own. */
  run(args: string[], staging?: Staging, more?: Pick<GitOptions, 'input' | 'wrapper'>): Promise<Buffer> {
    const { folder = this.dir, index = join(this.dir, 'no-index') } = staging ?? {};
    const env = { ...NO_SETTINGS, GIT_DIR: this.dir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index };
    return this.git(args, { cwd: folder, env, ...more }).catch((error) => {
      throw error instanceof GitError && DAMAGE.test(error.complaint) ? this.damaged(error.message) : error;
    });
  }

  private damaged(error: string): SetupError {
    return new SetupError(
      `${error}\nassay's store of this repository's files is damaged, as by a power cut. Each finished run's record has its own copy, so remove it and try again: rm -rf ${shellQuote(this.dir)}`,
    );
  }

  /** Makes the index hold `files` as they are now, and `kept` as it had them. Only what changed is read. */
  async writeTree(
    staging: Staging,
    wanted: Promise<{ files: Map<RawPath, unknown>; kept?: RawPath[] }>,
  ): Promise<TreeId> {
    const [indexed, { files, kept }] = await Promise.all([
      existsSync(staging.index) ? this.run(['ls-files', '-z'], staging).then(fromNulList) : [],
      wanted,
    ]);
    const stale = indexed.filter((path) => !files.has(path) && !kept?.includes(path));
    if (stale.length > 0)
      await this.run(['update-index', '--force-remove', '-z', '--stdin'], staging, { input: toNulList(stale) });
    await this.run(['update-index', '--add', '--remove', '--replace', '-z', '--stdin'], staging, {
      input: toNulList(files.keys()),
      wrapper: staging.reader,
    });
    return trimmedOutput(await this.run(['write-tree'], staging));
  }

  async checkOut(
    tree: TreeId,
    staging: Staging,
    { only, except = [] }: { only?: Iterable<RawPath>; except?: RawPath[] } = {},
  ): Promise<void> {
    await this.run(['read-tree', tree], staging);
    if (except.length > 0)
      await this.run(['update-index', '--force-remove', '-z', '--stdin'], staging, { input: toNulList(except) });
    await this.run(['checkout-index', '--force', ...(only ? ['-z', '--stdin'] : ['--all'])], staging, {
      input: only && toNulList([...only].filter((path) => !except.includes(path))),
    });
  }

  /** Each step of a verification asks about the same few pairs, and trees never change. */
  private diffTree(from: TreeId, to: TreeId, ...flags: string[]): Promise<RawPath[]> {
    const key = [from, to, ...flags].join();
    const fields = this.diffs.get(key) ?? this.run([...DIFF, '-z', ...flags, from, to]).then(fromNulList);
    this.diffs.set(key, fields);
    fields.catch(() => this.diffs.delete(key));
    if (this.diffs.size > KEPT_DIFFS) this.diffs.delete(this.diffs.keys().next().value as string);
    return fields;
  }

  async differences(from: TreeId, to: TreeId): Promise<FileDifference[]> {
    if (from === to) return [];
    const fields = await this.diffTree(from, to);
    return fields.flatMap((field, position) => {
      if (position % 2 === 1) return [];
      const [oldMode = '', newMode = '', oldObject = '', newObject = ''] = field.slice(1).split(' ');
      const version = (mode: string, object: string): FileVersion | undefined =>
        Number(mode) ? { mode, object } : undefined;
      return [
        { path: fields[position + 1] ?? '', before: version(oldMode, oldObject), after: version(newMode, newObject) },
      ];
    });
  }

  async changes(from: TreeId, to: TreeId): Promise<Change[]> {
    if (from === to) return [];
    const [differences, counts] = await Promise.all([this.differences(from, to), this.diffTree(from, to, '--numstat')]);
    return differences.map(({ path, before, after }, position) => {
      const [added = null, removed = null] = (counts[position] ?? '')
        .split('\t', 2)
        .map((lines) => (lines === '-' ? null : Number(lines)));
      const statusIfOld = after ? 'modified' : 'deleted';
      return {
        path: fromRaw(path),
        status: before ? statusIfOld : 'added',
        added,
        removed,
        object: after?.object,
      };
    });
  }

  /** Of a bulky file it has only the ids, which are enough in a store that has the objects. */
  async patch(from: TreeId, to: TreeId): Promise<Buffer> {
    if (from === to) return Buffer.alloc(0);
    const bulky = await this.bulkyAmong(await this.differences(from, to));
    const diff = (flag: string, magic: string): Promise<Buffer> =>
      this.run([...DIFF, '-p', flag, from, to, '--', ...bulky.map((path) => `:(${magic})${fromRaw(path)}`)]);
    const rest = await diff('--binary', 'exclude,literal');
    return bulky.length > 0 ? Buffer.concat([rest, await diff('--full-index', 'literal')]) : rest;
  }

  private async bulkyAmong(differences: FileDifference[]): Promise<RawPath[]> {
    const objectsOf = ({ before, after }: FileDifference): string[] =>
      [before?.object ?? [], after?.object ?? []].flat();
    const rows = await this.run(
      ['cat-file', '--batch-check=%(objectname) %(objectsize) %(objectsize:disk)'],
      undefined,
      {
        input: `${differences.flatMap(objectsOf).join('\n')}\n`,
      },
    );
    const bulky = new Set(
      [...rows.toString().matchAll(/^(\w+) (\d+) (\d+)$/gm)].flatMap(([, object, size, stored]) =>
        Number(size) > LIMITS.treeFileBytes && Number(stored) > PATCHED_BYTES ? object : [],
      ),
    );
    return differences.flatMap((difference) =>
      objectsOf(difference).some((object) => bulky.has(object)) ? difference.path : [],
    );
  }

  /** In bytes. An object that the store lacks is left out. */
  async sizes(objects: string[]): Promise<Map<string, number>> {
    if (objects.length === 0) return new Map();
    const rows = await this.run(['cat-file', '--batch-check'], undefined, { input: `${objects.join('\n')}\n` });
    return new Map(
      [...rows.toString().matchAll(/^(\w+) (?:tree|blob) (\d+)$/gm)].map(([, id = '', size]) => [id, Number(size)]),
    );
  }

  /** Fetches these versions in one go, and returns a function that gives each one's bytes. */
  async read(versions: (FileVersion | undefined)[]): Promise<(version: FileVersion) => Buffer> {
    const objects = [...new Set(versions.flatMap((version) => version?.object ?? []))];
    const output =
      objects.length === 0
        ? Buffer.alloc(0)
        : await this.run(['cat-file', '--batch'], undefined, {
            input: objects.map((object) => `${object}\n`).join(''),
          });
    const contents = new Map<string, Buffer>();
    let offset = 0;
    for (const object of objects) {
      const start = output.indexOf('\n', offset) + 1;
      const size = Number(output.toString('latin1', offset, start).split(' ')[2]);
      if (Number.isNaN(size)) throw this.damaged(`The object ${object} is lost.`);
      contents.set(object, output.subarray(start, start + size));
      offset = start + size + 1;
    }
    return ({ object }) => contents.get(object) as Buffer;
  }
}

/** Whole or not at all, since several runs may start at once. */
function create(dir: string): void {
  mkdirSync(dirname(dir), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(`${dir}-`);
  for (const folder of ['objects', 'refs', 'info']) mkdirSync(join(draft, folder));
  for (const [name, content] of Object.entries(FILES)) writeFileSync(join(draft, name), content);
  try {
    renameSync(draft, dir);
  } catch (error) {
    rmSync(draft, { recursive: true });
    if (!existsSync(dir)) throw error;
  }
}
