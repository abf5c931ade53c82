// Where a copy cannot be mounted at the checkout's path, its ignored files are made to name the copy: editable installs,
// build folders, a virtual environment's scripts, absolute links. Otherwise a check would test the checkout's code.
import { execFile } from 'node:child_process';
import { existsSync, readFileSync, readlinkSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isInside } from '../core/paths.ts';
import type { Relocation, Sandbox } from '../core/ports.ts';
import { type Move, relocator, spellingsOf } from '../core/relocation.ts';
import { hasClearWay } from './plain-files.ts';
import { at, fromList, type RawPath, shown, statOf, toRaw, under } from './raw-paths.ts';
import { keepTimes, SYSTEM_PATH } from './transfer.ts';

/** What in a folder may name the old place. */
interface References {
  files: RawPath[];
  links: RawPath[];
}

/** A larger file is data, and not a build's settings. */
const LARGEST_FILE = '256M';
/** Older than any source, and late enough for a zip file. */
export const LONG_AGO = new Date('1981-01-01');
/** An installed package's own files, as opposed to what its installer wrote beside them. */
const PACKAGED = /(^|\/)(node_modules\/(?!\.)(?!.*\/\.bin\/)|site-packages\/[^/]+(?<!-info|__pycache__)\/)/;
/** Files that their tools make again when they are missing, and not when they are old. */
const REMADE = /(^|\/)(\.ninja_deps$|\.gradle\/.*\.bin$)/;
/** Each shows that a tool made the folder that holds it. */
const GENERATED = ['pyvenv.cfg', 'conda-meta', 'CMakeCache.txt', 'build.ninja', 'config.status', 'CACHEDIR.TAG'];
const CARGO_OUTPUT = /^(.*\/)(deps\/|examples\/|build\/[^/]+\/build.script)/;

/** In a copy's folder: the path at which it was made. What `setup` leaves is kept at another. */
const ORIGIN = 'origin';

export class Relocator {
  private readonly relocation: Relocation;
  /** By the folder that copies are made from, which is searched only once. */
  private readonly references = new Map<string, Promise<References>>();

  constructor(relocation: Relocation) {
    this.relocation = relocation;
  }

  /** `folder` has just been given a copy of what `setup` left in `seed`, or else of the `ignored` files. */
  async settle(folder: string, { seed, ignored }: { seed?: string; ignored: string }): Promise<void> {
    writeFileSync(join(folder, ORIGIN), folder);
    if (!seed) {
      const { names } = this.relocation;
      const files = join(folder, 'files');
      return this.rewrite(
        files,
        ignored,
        names[0] as string,
        names.map((name) => [name, files]),
      );
    }
    const origin = readFileSync(join(seed, ORIGIN), 'utf8');
    for (const part of ['files', 'state/home'].filter((name) => existsSync(join(seed, name))))
      await this.rewrite(join(folder, part), join(seed, part), join(origin, part), [[origin, folder]]);
  }

  /** An environment or a build folder that nobody has ignored is part of the tree, so it is rewritten only for a check. */
  async settleUntracked(files: string, untracked: RawPath[]): Promise<void> {
    const { names } = this.relocation;
    const isFolder = (path: RawPath): boolean =>
      hasClearWay(files, path) && Boolean(statOf(files, path)?.isDirectory());
    const generated = untracked.filter(
      (path) => GENERATED.some((sign) => statOf(files, under(path, sign))) && isFolder(path),
    );
    for (const path of generated.map(shown)) {
      const moves = names.map((name): Move => [name, files]);
      const found = await findReferences(join(files, path), moves, await this.relocation.ripgrep());
      relocate(join(files, path), join(names[0] as string, path), moves, found);
    }
  }

  /** The same sandbox, but a command that names the checkout gets the copy. */
  redirect(sandbox: Sandbox): Sandbox {
    // assay may itself be installed in the checkout.
    const kept = [sandbox.hooks, sandbox.ripgrep, process.execPath].map((path): Move => [path, path]);
    const moved = relocator([...kept, ...this.relocation.names.map((name): Move => [name, sandbox.root])]);
    return { ...sandbox, exec: (command, options) => sandbox.exec(moved(command), options) };
  }

  private async rewrite(copy: string, source: string, origin: string, moves: Move[]): Promise<void> {
    const found =
      this.references.get(source) ??
      this.relocation.ripgrep().then((ripgrep) => findReferences(source, moves, ripgrep));
    this.references.set(source, found);
    relocate(copy, origin, moves, await found);
  }
}

async function findReferences(folder: string, moves: Move[], ripgrep: string): Promise<References> {
  const flags = ['--no-config', '--no-ignore', '--hidden', '--text', '--encoding=none', '--fixed-strings'];
  const patterns = spellingsOf(moves).map((path) => `--regexp=${path}`);
  const [files, links] = await Promise.all([
    list(folder, ripgrep, [...flags, `--max-filesize=${LARGEST_FILE}`, '-l', '--null', ...patterns, '.']),
    list(folder, 'find', ['.', '-type', 'l', '-print0']),
  ]);
  return { files, links };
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

/** `folder` is a fresh copy of the one that `references` were found in, which lay at `origin`. */
function relocate(folder: string, origin: string, moves: Move[], { files, links }: References): void {
  const moved = relocator(moves, toRaw);
  for (const path of links) {
    if (!statOf(folder, path)?.isSymbolicLink()) continue;
    const written = readlinkSync(at(folder, path), 'latin1');
    const target = resolve(toRaw(origin), dirname(path), written);
    // A relative link may leave the folder and come back in by its name.
    const isSound = isInside(resolve(toRaw(folder), dirname(path), written), toRaw(folder));
    if (isSound || moved(target) === target) continue;
    rmSync(at(folder, path));
    symlinkSync(Buffer.from(moved(target), 'latin1'), at(folder, path));
  }

  // A path such as /app is in many a package by chance.
  const isDistinctive = moves.every(([from]) => from.lastIndexOf('/') > 0);
  const named = new Set(files);
  for (const path of files) {
    const stat = statOf(folder, path);
    const isPackaged = PACKAGED.test(path);
    if (!stat?.isFile() || (isPackaged && !isDistinctive)) continue;
    // Python mends the path in a compiled module as it loads it, and compiling them all again is slow.
    if (isPackaged && path.endsWith('.pyc') && !named.has(sourceOf(path))) continue;
    const file = at(folder, path);
    if (isRemade(folder, path)) {
      rmSync(file);
      continue;
    }
    const bytes = readFileSync(file);
    if (bytes.includes(0)) {
      // A path that is compiled in cannot be rewritten, so the next build must make the file again.
      if (!isPackaged) utimesSync(file, LONG_AGO, LONG_AGO);
      continue;
    }
    // Replaced and not overwritten, as it may be read-only.
    rmSync(file);
    writeFileSync(file, moved(bytes.toString('latin1')), { encoding: 'latin1', mode: stat.mode });
    keepTimes(file, stat);
  }
}

const sourceOf = (compiled: RawPath): RawPath => compiled.replace(/__pycache__\/([^/.]+)[^/]*$/, '$1.py');

function isRemade(folder: string, path: RawPath): boolean {
  // A compiled module with no source beside it cannot be made again.
  if (path.endsWith('.pyc')) return path.includes('__pycache__/');
  const profile = CARGO_OUTPUT.exec(path)?.[1];
  return REMADE.test(path) || (profile !== undefined && statOf(folder, join(profile, '.fingerprint')) !== undefined);
}
