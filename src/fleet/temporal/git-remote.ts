// Carries jobs and records between a store and a git remote.
// Each is a commit under a ref named by its own hash, so no two senders race.

import { mkdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TreeId } from '../../schema/evidence.ts';
import { LIMITS } from '../../schema/limits.ts';
import { messageOf } from '../../util/errors.ts';
import { maskUrls, oneLine } from '../../util/text.ts';
import { fromNulList } from '../../workspace/files/raw-paths.ts';
import { GitError, trimmedOutput } from '../../workspace/git/git.ts';
import { NO_SETTINGS, type Store } from '../../workspace/git/store.ts';
import { readListing } from '../../workspace/git/trees.ts';
import { Unreachable } from './queue.ts';

export const OBJECT_ID = /^[\da-f]{40}$/;

const SIGN_IN_VARIABLES = /^GIT_(SSH|ASKPASS|SSL_|PROXY_)/;
const SETTINGS = ['http.lowSpeedLimit=1', 'http.lowSpeedTime=60'];
/** These would sign in to whatever host is named. */
const NO_SIGN_IN = ['credential.helper=', 'http.extraHeader=', 'core.askPass='];
const RETRY_MS = [500, 2000];
const TRANSFERS_AT_ONCE = 8;
const REFS_AT_ONCE = 500;

/** The user of an ssh URL is no secret. */
export const maskRemote = (url: string): string => (/^ssh:\/\/[\w.-]+@[^@?]*$/.test(url) ? url : maskUrls(url));

/** The same tree always gives the same commit. What `parent` holds is not sent again. */
export async function commitOf(store: Store, tree: TreeId, parent?: string): Promise<string> {
  const person = 'assay <assay@invalid> 0 +0000';
  const input = `tree ${tree}\n${parent ? `parent ${parent}\n` : ''}author ${person}\ncommitter ${person}\n\nassay\n`;
  return trimmedOutput(await store.run(['hash-object', '-w', '-t', 'commit', '--stdin'], undefined, { input }));
}

export async function treeOfFolder(store: Store, folder: string, index: string): Promise<TreeId> {
  const files = fromNulList(await store.run(['ls-files', '-z', '-o'], { folder, index }));
  return store.writeTree({ folder, index }, Promise.resolve({ files: new Map(files.map((path) => [path, true])) }));
}

/** Plain files only. git itself refuses a path that leaves the folder, or has a `.git` in it. */
export async function writeOut(store: Store, tree: string, folder: string, index: string): Promise<void> {
  const entries = [...readListing(await store.run(['ls-tree', '-r', '-z', tree])).values()];
  if (entries.some(({ mode }) => !mode.startsWith('100'))) throw new Error('it holds more than plain files.');
  const sizes = await store.sizes(entries.map(({ object }) => object));
  if (entries.reduce((sum, { object }) => sum + (sizes.get(object) ?? 0), 0) > LIMITS.bundleBytes)
    throw new Error('it is too large.');
  await store.checkOut(tree, { folder, index });
}

export interface Remote {
  send(commit: string): Promise<void>;
  /** With `keepAs`, a ref in the store holds it, so that what it shares with a later one is not fetched again. */
  receive(commit: string, keepAs?: string): Promise<void>;
  clear(): Promise<void>;
}

/** One fleet's refs. `isOwn` says that the person on this machine named the URL. */
export function openRemote(store: Store, url: string, fleet: string, hostEnv: NodeJS.ProcessEnv, isOwn = true): Remote {
  const refs = `refs/assay/${fleet}`;
  const env = {
    ...Object.fromEntries(Object.entries(hostEnv).filter(([name]) => SIGN_IN_VARIABLES.test(name))),
    ...(!isOwn && { GIT_ALLOW_PROTOCOL: 'file:git:http:https:ssh', GIT_ASKPASS: '', SSH_ASKPASS: '' }),
    GIT_DIR: store.dir,
  };
  const settings = [...SETTINGS, ...(isOwn ? [] : NO_SIGN_IN)].flatMap((setting) => ['-c', setting]);
  const lanes: Promise<unknown>[] = Array(TRANSFERS_AT_ONCE).fill(Promise.resolve());

  async function persist(args: string[], [wait, ...later]: number[]): Promise<Buffer> {
    try {
      // Unlike the store's own commands this reads the person's git configuration, which has their credentials.
      return await store.git([...settings, ...args], { cwd: store.dir, env });
    } catch (error) {
      if (wait) return sleep(wait).then(() => persist(args, later));
      const said = oneLine(maskUrls(error instanceof GitError ? error.complaint : messageOf(error)));
      throw new Unreachable(`The git remote ${maskRemote(url)} cannot be used: ${said}`);
    }
  }
  function git(command: string[], refspecs: string[]): Promise<Buffer> {
    const done = (lanes.shift() as Promise<unknown>).then(() =>
      persist([...command, '--', url, ...refspecs], RETRY_MS),
    );
    lanes.push(done.catch(() => {}));
    return done;
  }
  const push = (refspecs: string[]): Promise<Buffer> =>
    git(['push', '-q', '--no-signed', '--recurse-submodules=no'], refspecs);

  return {
    async send(commit) {
      await push([`${commit}:${refs}/${commit}`]);
    },
    async receive(commit, keepAs = '') {
      if (!OBJECT_ID.test(commit)) throw new Error('What came through the queue is not a commit.');
      const quietly = ['-q', '--no-tags', '--no-write-fetch-head', '--no-auto-gc', '--recurse-submodules=no'];
      await git(['fetch', ...quietly], [`+${refs}/${commit}:${keepAs}`]);
    },
    async clear() {
      const found = (await git(['ls-remote'], [`${refs}/*`])).toString().match(/(?<=\t)refs\/assay\/\S+/g) ?? [];
      while (found.length > 0) await push(found.splice(0, REFS_AT_ONCE).map((ref) => `:${ref}`));
    },
  };
}

/** A repository of one commit. It borrows nothing from the store, which also has the held-out files. */
export async function layOutClone(store: Store, tree: TreeId, folder: string): Promise<void> {
  const env = { ...NO_SETTINGS, GIT_DEFAULT_HASH: 'sha1' }; // the store's, and not git 3's default
  const git = (args: string[], input?: Buffer): Promise<Buffer> => store.git(args, { cwd: folder, env, input });
  mkdirSync(folder);
  await store.checkOut(tree, { folder, index: `${folder}-index` });
  const commit = await commitOf(store, tree);
  const pack = await store.run(['pack-objects', '-q', '--revs', '--stdout', '--window=0'], undefined, {
    input: `${commit}\n`,
  });
  await git(['init', '-q', '--template=']);
  await git(['index-pack', '--stdin'], pack);
  await git(['reset', '-q', commit]);
}
