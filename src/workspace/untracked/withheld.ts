// The checkout's untracked files that hold credentials. No sandbox gets one, and their values are masked.

import { isUtf8 } from 'node:buffer';
import { closeSync, constants, openSync, readSync, realpathSync, statSync } from 'node:fs';
import { basename, relative } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { LIMITS } from '../../schema/limits.ts';
import {
  hasOnlyPublicContent,
  isCode,
  isCredentialFile,
  isCredentialFolder,
  suspicionOf,
} from '../../secrets/credential-files.ts';
import { type Credential, credentialsIn, isPlainSettings, isRandom } from '../../secrets/credentials.ts';
import type { Secrets } from '../../secrets/masking.ts';
import { limiter } from '../../util/async.ts';
import { attempt } from '../../util/errors.ts';
import { ancestorsOf, isInside } from '../../util/paths.ts';
import { decodeLeniently } from '../../util/text.ts';
import { KB } from '../../util/units.ts';
import { diskPath, fromRaw, type RawPath, statOf, toRaw } from '../files/raw-paths.ts';
import type { Git } from '../git/git.ts';
import { type FileWithStat, isUnchanged, type Tracked } from './listing.ts';

interface Suspect extends CredentialScan {
  path: RawPath;
  /** Where its content lies on the host, which for a link is elsewhere. */
  source: Buffer;
}

/** A value that such a tracked file has too is one for development, and masking it would garble honest work. */
const SAMPLES = ['*.example*', '*.sample*', '*.template*', '*.dist', '*compose*', '*test*/*', '*.test.*', '*_test.*'];

export class Withheld {
  private readonly root: string;
  private readonly git: Git;
  private readonly tracked: Tracked;
  private readonly examined = new Map<RawPath, FileWithStat[1]>();
  private readonly sources = new Map<RawPath, Buffer>();
  /** For a file or folder that a link with a telling name leads to: that name. */
  private readonly aliases = new Map<RawPath, RawPath>();
  private readonly credentials = new Map<string, Credential>();
  private readonly maskers = new Set<(credential: Credential) => void>();
  private readonly rareWordFinders = new Set<() => Promise<void>>();
  /** The arguments of the model's calls. A value that it wrote itself is no secret from it, nor is a file that it made. */
  private readonly calls: string[];
  private currentCall?: string;
  private readonly modelsOwn = new Set<RawPath>();
  /** Some text was too large to be searched whole. */
  private isPartial = false;
  private readonly enqueue = limiter(1);

  constructor(root: string, git: Git, tracked: Tracked, earlierCalls: string[]) {
    this.root = root;
    this.git = git;
    this.tracked = tracked;
    this.calls = earlierCalls;
  }

  has(path: RawPath): boolean {
    return this.sources.has(path);
  }

  paths(): RawPath[] {
    return [...this.sources.keys()].sort();
  }

  sourceOf(path: RawPath): Buffer | undefined {
    return this.sources.get(path);
  }

  /** Gives `secrets` every value that is found, now or later, but for those that the person has put into `commands`. */
  maskIn(secrets: Secrets, commands: string): void {
    const masker = (credential: Credential): void => {
      if (!commands.includes(credential.value)) secrets.withhold(credential);
    };
    this.maskers.add(masker);
    for (const credential of this.credentials.values()) masker(credential);
  }

  /** Has `secrets` mask a plain word everywhere, now or later, if neither `ordinary` text nor a tracked file has it. */
  maskRareWordsIn(secrets: Secrets, ordinary: string): Promise<void> {
    const isRare = async (value: string): Promise<boolean> =>
      !ordinary.includes(value) && (await this.privateAmong([{ name: '', value }])).length > 0;
    const findRare = (): Promise<void> => secrets.findRareWords(isRare);
    this.rareWordFinders.add(findRare);
    return findRare();
  }

  /** For a call that works in the checkout itself. */
  beginCall(text: string): void {
    this.calls.push(text);
    this.currentCall = text;
  }

  endCall(): void {
    this.currentCall = undefined;
  }

  /** Reads those that are new, or have changed since they were last read. */
  examine(files: FileWithStat[]): Promise<void> {
    return this.enqueue(() => this.examineChanged(files));
  }

  /** Looks again at every file that it has read, and for no new one. */
  reexamine(): Promise<void> {
    return this.examine(this.present(this.examined.keys()));
  }

  /** For a command's output, which may quote the part of a large file that was never searched. */
  async screen(text: string): Promise<void> {
    for (const findRare of this.rareWordFinders) await findRare();
    if (!this.isPartial) return;
    const found = (await credentialsIn(text, 'text')).filter(({ value }) => !this.credentials.has(value));
    for (const credential of await this.privateAmong(found)) this.mask(credential);
  }

  private async examineChanged(files: FileWithStat[]): Promise<void> {
    for (const path of this.sources.keys()) if (!statOf(this.root, path)) this.sources.delete(path);
    const changed = files.filter(([path, stat]) => !isUnchanged(this.examined.get(path), stat));
    if (changed.length === 0) return;
    const read = [...changed, ...this.targetsOf(changed)];
    const confirmed = await this.confirm(await this.suspectsAmong(read));

    // All at once, so that no sandbox is opened on a list that is half made.
    for (const [path, stat] of read) {
      this.examined.set(path, stat);
      this.sources.delete(path);
    }
    for (const { path, source, credentials } of confirmed) {
      if (!this.tracked.hasFile(path)) this.sources.set(path, source);
      for (const credential of credentials) this.mask(credential);
    }
    this.addHardLinks();
  }

  /** The untracked files that links such as `.env` or `secrets` lead to, whatever they are called. */
  private targetsOf(files: FileWithStat[]): FileWithStat[] {
    const links = files.filter(
      ([path, stat]) => stat.isSymbolicLink() && (isCredentialFile(path) || isCredentialFolder(path)),
    );
    const targets = links.flatMap(([link]) => {
      const target = this.pathInside(link);
      if (!target || this.tracked.hasFile(target)) return [];
      this.aliases.set(target, link);
      return [target, ...[...this.examined.keys()].filter((path) => path.startsWith(`${target}/`))];
    });
    return this.present(targets);
  }

  private nameOf(path: RawPath): RawPath {
    const linked = this.aliases.size > 0 && [path, ...ancestorsOf(path)].find((part) => this.aliases.has(part));
    return linked ? this.aliases.get(linked) + path.slice(linked.length) : path;
  }

  /** Smallest first, as settings are small and data is large. */
  private async suspectsAmong(files: FileWithStat[]): Promise<Suspect[]> {
    const suspects: Suspect[] = [];
    let room: number = LIMITS.searchedBytes;
    for (const [position, [path, stat]] of files.toSorted(([, a], [, b]) => a.size - b.size).entries()) {
      if (position % 500 === 499) await yieldToEventLoop();
      const source = stat.isSymbolicLink() ? this.follow(path) : diskPath(this.root, path);
      if (!source) continue;
      const name = this.nameOf(path);
      const size = stat.isSymbolicLink() ? (attempt(() => statSync(source).size) ?? 0) : stat.size;
      const isWhole = size <= HEAD_BYTES || (size <= LIMITS.analysedBytes && (room > 0 || isCredentialFile(name)));
      const scan = await readForCredentials(source, name, isWhole ? size : HEAD_BYTES);
      if (scan.isText && isWhole) room -= size;
      this.isPartial ||= scan.isText && !isWhole;
      if (scan.isNamed || scan.credentials.length > 0) suspects.push({ ...scan, path, source });
    }
    return suspects;
  }

  /** Only a link with a telling name is followed, and never one that the model may have made to lead outside. */
  private follow(link: RawPath): Buffer | undefined {
    const real = isCredentialFile(link) ? attempt(() => realpathSync(diskPath(this.root, link), 'buffer')) : undefined;
    if (!real || !attempt(() => statSync(real).isFile())) return undefined;
    const target = this.pathInside(link);
    if (target === undefined) return this.currentCall === undefined ? real : undefined;
    return this.tracked.hasFile(target) ? undefined : real;
  }

  /** Leaves out what is no secret from the model: its own files, and values that the repository shows anyway. */
  private async confirm(suspects: Suspect[]): Promise<Suspect[]> {
    const named = suspects.flatMap(({ isNamed, credentials }) => (isNamed ? credentials : []));
    const others = suspects.flatMap(({ isNamed, credentials }) => (isNamed ? [] : credentials));
    const chosenByPeople = named.filter(({ value }) => !isRandom(value));
    const secret = new Set([
      ...named.filter(({ value }) => isRandom(value) && !this.wasWritten(value)),
      ...(await this.privateAmong(chosenByPeople, SAMPLES)),
      ...(await this.privateAmong(others)),
    ]);
    return suspects
      .map((suspect) => ({
        ...suspect,
        credentials: suspect.credentials.filter((credential) => secret.has(credential)),
      }))
      .filter((suspect) => suspect.credentials.length > 0 || (suspect.isNamed && !this.isModelsOwn(suspect)));
  }

  /** Its call named the file, or ran something such as a build that wrote plain settings there. */
  private isModelsOwn({ path, isText, isPlain }: Suspect): boolean {
    if (this.currentCall === undefined || !isText || this.has(path)) this.modelsOwn.delete(path);
    else if (isPlain || this.currentCall.includes(basename(fromRaw(path)))) this.modelsOwn.add(path);
    return this.modelsOwn.has(path);
  }

  /** Those that the model did not write, and that no tracked file has, or none that `pathspecs` match. */
  private async privateAmong(credentials: Credential[], pathspecs: string[] = []): Promise<Credential[]> {
    const unwritten = credentials.filter(({ value }) => !this.wasWritten(value));
    if (unwritten.length === 0) return [];
    const input = unwritten.map(({ value }) => `${longestLine(value)}\n`).join('');
    const args = ['grep', '--no-color', '-I', '-F', '-o', '-h', '-f', '-', '--', ...pathspecs];
    // git fails where it finds nothing, or no repository.
    const output = await this.git(args, { cwd: this.root, env: { GIT_DIR: '.git' }, input }).catch(() => '');
    const shared = output.toString();
    return unwritten.filter(({ value }) => !shared.includes(longestLine(value)));
  }

  private wasWritten(value: string): boolean {
    const line = longestLine(value);
    return this.calls.some((text) => text.includes(line));
  }

  private addHardLinks(): void {
    const linked = this.present(this.sources.keys()).filter(([, stat]) => stat.nlink > 1 && stat.isFile());
    for (const [, { ino, dev }] of linked)
      for (const [path, stat] of this.examined)
        if (stat.ino === ino && stat.dev === dev) this.sources.set(path, diskPath(this.root, path));
  }

  private mask(credential: Credential): void {
    if (this.credentials.has(credential.value)) return;
    this.credentials.set(credential.value, credential);
    for (const masker of this.maskers) masker(credential);
  }

  /** Where a link leads, if that is in the repository. */
  private pathInside(link: RawPath): RawPath | undefined {
    const real = attempt(() => realpathSync(diskPath(this.root, link)));
    return real && isInside(real, this.root) ? toRaw(relative(this.root, real)) : undefined;
  }

  private present(paths: Iterable<RawPath>): FileWithStat[] {
    return [...paths].flatMap((path): FileWithStat[] => {
      const stat = statOf(this.root, path);
      return stat?.isFile() || stat?.isSymbolicLink() ? [[path, stat]] : [];
    });
  }
}

const longestLine = (value: string): string =>
  value.split(/\r?\n/).reduce((longest, line) => (line.length > longest.length ? line : longest));

interface CredentialScan {
  credentials: Credential[];
  /** Its name alone is reason enough to withhold it. */
  isNamed: boolean;
  isText: boolean;
  /** Its name is all that speaks against it. */
  isPlain: boolean;
}

/** Enough to tell text from other data. It is all that is read of a very large file. */
const HEAD_BYTES = 8 * KB;

/** ELF and Mach-O, for a built program called `token`; and a zip, which is what Keynote's `.key` is. */
const PROGRAM_OR_SLIDES = /^(7f454c46|cffaedfe|504b0304)/;

/** Reads the first `bytes` of `source` for credentials, and judges them as those of a file called `name`. */
async function readForCredentials(source: Buffer, name: string, bytes: number): Promise<CredentialScan> {
  const suspicion = suspicionOf(name);
  const head = readStart(source, Math.min(bytes, HEAD_BYTES));
  const isUtf16 = /^(fffe|feff)/.test(head.toString('hex', 0, 2));
  if (head.includes(0) && !isUtf16) {
    const isNamed = isCredentialFile(name) && !PROGRAM_OR_SLIDES.test(head.toString('hex', 0, 4));
    return { credentials: [], isNamed, isText: false, isPlain: false };
  }

  const content = bytes > HEAD_BYTES ? readStart(source, bytes) : head;
  const text = isUtf8(content) ? content.toString() : await decodeLeniently(content);
  const isOpen = hasOnlyPublicContent(name, text);
  const credentials = await credentialsIn(text, isOpen ? 'text' : suspicion, isCode(name));
  const isNamed = isCredentialFile(name) && !isOpen;
  return { credentials, isNamed, isText: true, isPlain: isNamed && isPlainSettings(text) };
}

/** Empty if it cannot be read. A pipe or a link that has taken the file's place leads nowhere. */
function readStart(path: Buffer, size: number): Buffer {
  const file = attempt(() => openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW));
  if (file === undefined) return Buffer.alloc(0);
  const bytes = Buffer.allocUnsafe(size);
  const length = attempt(() => readSync(file, bytes, 0, size, 0)) ?? 0;
  closeSync(file);
  return bytes.subarray(0, length);
}
