// Stands between the agent and the checkout's untracked files: it hides those with credentials, and backs up the rest.

import { type FSWatcher, watch } from 'node:fs';
import { relative } from 'node:path';
import type { Allow } from '../../schema/access.ts';
import type { FileLoss, Restoration } from '../../schema/events.ts';
import { isCredentialFile } from '../../secrets/credential-files.ts';
import { limiter } from '../../util/async.ts';
import { attempt } from '../../util/errors.ts';
import { ancestorsOf, isInside, parentOf } from '../../util/paths.ts';
import type { Checkout } from '../checkout/checkout.ts';
import { diskPath, fromRaw, type RawPath, statOf, toRaw } from '../files/raw-paths.ts';
import { Backup, type Interval } from './backup.ts';
import type { FileWithStat, Listing } from './listing.ts';

interface GuardOptions {
  checkout: Checkout;
  /** The folder for the copies, in assay's home. */
  backup: string;
  /** With no sandbox nothing can be covered, so even a file with credentials needs a copy. */
  canCover: boolean;
  signal: AbortSignal;
}

interface Covers {
  hidden: RawPath[];
  readOnly: RawPath[];
}

const SEARCH_MS = 250;

export class CheckoutGuard {
  /** Is called at once when the person saves a covered file, as a running command could read or overwrite the new one. */
  onSaved?: () => void;
  private readonly options: GuardOptions;
  private readonly backup: Backup;
  /** Files and folders of which there is no copy. */
  private readonly tooLarge = new Set<RawPath>();
  /** The covers of the agent's sandbox, and which files they lie on. */
  private mounted?: string;
  private watchers: FSWatcher[] = [];
  /** A killed run's copies may be all that is left of what its last command destroyed. */
  private isUnattended = true;
  private readonly enqueue = limiter(1);

  constructor(options: GuardOptions) {
    this.options = options;
    this.backup = new Backup(options.checkout.root, options.backup);
  }

  /** Decides what is too large to copy, before anything is copied. */
  survey(): Promise<void> {
    const { files } = this.options.checkout.inventory;
    return this.enqueue(async () =>
      this.markTooLarge(this.backup.needingCopy((await this.scan((path) => files.has(path))).files)),
    );
  }

  hasRoomFor(path: RawPath): boolean {
    return this.tooLarge.size === 0 || ![path, ...ancestorsOf(path)].some((part) => this.tooLarge.has(part));
  }

  /** Takes in what has happened since the last call. `isInTree` tells the files that a snapshot has. */
  beforeCall(isNewTurn: boolean, isInTree: (path: RawPath) => boolean): Promise<FileLoss | undefined> {
    return this.enqueue(async () => {
      const listing = await this.scan(isInTree, !isNewTurn && !this.isUnattended);
      const loss = this.isUnattended ? await this.backup.assess(listing, 'unattended', isInTree) : undefined;
      if (isNewTurn) this.backup.beginTurn();
      const due = this.backup.needingCopy(listing.files);
      this.markTooLarge(due);
      await this.backup.follow(listing, due, (path) => this.hasRoomFor(path), this.options.signal);
      return loss;
    });
  }

  /**
   * A running command has no cover over a new file with credentials, and may print it and remove it. So until the
   * function that this gives is called, such a file's values are learnt at once, and it is copied.
   */
  watchForNew(): () => void {
    const { root, untracked, withheld } = this.options.checkout;
    const covered = new Set(this.hidden());
    let isWaiting = false;
    const search = (): void => {
      if (isWaiting) return;
      isWaiting = true;
      this.enqueue(async () => {
        isWaiting = false;
        const found = untracked.namedAsCredentials().filter(([path, { size }]) => size > 0 && !covered.has(path));
        await withheld.examine(found);
        for (const file of found) if (withheld.has(file[0]) && this.hasRoomFor(file[0])) await this.backup.keep(file);
      }).catch(() => {}); // the scan after the call meets the same fault
    };
    const timer = setInterval(search, SEARCH_MS).unref();
    const onChange = (_: string, name: string | null): unknown => isCredentialFile(name ?? '') && search();
    const watcher = attempt(() => watch(root, { persistent: false }, onChange).on('error', () => {}));
    return () => {
      clearInterval(timer);
      watcher?.close();
    };
  }

  /** `leftRunning` says that a process of the agent's goes on, so that what happens next may be its doing. */
  afterCall(leftRunning: boolean, isInTree: (path: RawPath) => boolean): Promise<FileLoss | undefined> {
    this.isUnattended = leftRunning;
    return this.assess('call', isInTree);
  }

  /** What such a process has destroyed since the last call. */
  async catchUp(isInTree: (path: RawPath) => boolean): Promise<FileLoss | undefined> {
    return this.isUnattended ? this.assess('unattended', isInTree) : undefined;
  }

  undoSince(time: number): Promise<Restoration> {
    return this.enqueue(() => this.backup.log.undoSince(time));
  }

  /** Those that the agent's calls made and that are still there. */
  made(): RawPath[] {
    return [...this.backup.made].filter((path) => statOf(this.options.checkout.root, path));
  }

  /** What is too large to copy, and has not been granted. */
  readOnly({ write }: Allow): RawPath[] {
    const { checkout, canCover } = this.options;
    const granted = write.map((path) => toRaw(relative(checkout.root, path)));
    const isKept = (path: RawPath): boolean =>
      statOf(checkout.root, path)?.isSymbolicLink() === false && !granted.some((folder) => isInside(path, folder));
    return canCover ? [...this.tooLarge].filter(isKept).sort() : [];
  }

  /** For a sandbox that is about to start. */
  async cover(allow: Allow): Promise<Covers> {
    await this.enqueue(() => this.scan(() => false));
    this.mounted = this.describeCovers(allow);
    this.watchFiles(this.hidden());
    return { hidden: this.hidden(), readOnly: this.readOnly(allow) };
  }

  /** The sandbox is ending, and the next will ask for covers of its own. */
  uncover(): void {
    this.mounted = undefined;
  }

  /** An editor saves by replacing the file, and a cover does not move to the new one. */
  areCoversOutdated(allow: Allow): boolean {
    return this.options.canCover && this.mounted !== undefined && this.mounted !== this.describeCovers(allow);
  }

  close(): Promise<void> {
    this.watchFiles([]);
    return this.enqueue(() => this.backup.close());
  }

  private assess(interval: Interval, isInTree: (path: RawPath) => boolean): Promise<FileLoss | undefined> {
    return this.enqueue(async () => this.backup.assess(await this.scan(isInTree), interval, isInTree));
  }

  /** Searches what has changed for credentials, and gives the files that need a copy. */
  private async scan(isInTree: (path: RawPath) => boolean, mayReuse = false): Promise<Listing> {
    const { checkout, canCover } = this.options;
    const { withheld } = checkout;
    await checkout.followIndex();
    const listing = checkout.untracked.list(mayReuse);
    await withheld.examine(listing.files.concat(listing.unwatched));
    const covered = new Set(canCover ? this.hidden() : []);
    return { ...listing, files: listing.files.filter(([path]) => !covered.has(path) && !isInTree(path)) };
  }

  /** Where the system has no watches to spare, the next scan finds the change. */
  private watchFiles(paths: RawPath[]): void {
    for (const watcher of this.watchers) watcher.close();
    const watchOne = (path: RawPath): FSWatcher =>
      watch(diskPath(this.options.checkout.root, path), { persistent: false }, () => this.onSaved?.()).on(
        'error',
        () => {},
      );
    this.watchers = paths.flatMap((path) => attempt(() => watchOne(path)) ?? []);
  }

  private hidden(): RawPath[] {
    const { root, withheld } = this.options.checkout;
    return withheld.paths().filter((path) => statOf(root, path)?.isFile());
  }

  private markTooLarge(due: FileWithStat[]): void {
    const { inventory, ignored, untracked } = this.options.checkout;
    const holdsSource = (folder: RawPath): boolean => inventory.folders.has(folder) && !ignored.has(folder);
    const wanted = due.filter(([path]) => this.hasRoomFor(path));
    const excess = wanted.length > 0 ? tooLargeAmong(wanted, this.backup.roomFor(due), holdsSource) : [];
    const crowded = [...untracked.crowded].filter((folder) => !holdsSource(folder));
    for (const path of [...excess, ...crowded]) this.tooLarge.add(path);
  }

  private describeCovers(allow: Allow): string {
    const identity = (path: RawPath): unknown => {
      const stat = statOf(this.options.checkout.root, path);
      return [fromRaw(path), stat?.ino, stat?.birthtimeMs];
    };
    return JSON.stringify([this.hidden().map(identity), this.readOnly(allow).map(identity)]);
  }
}

/** Each is a mount of its own, and a line for the person to read. */
const MAX_READ_ONLY_FILES = 20;
const MAX_READ_ONLY_PATHS = 500;

/** What to make read-only: the files, or folders, without which the rest of `files` fits in `room` bytes. The largest go first. */
function tooLargeAmong(files: FileWithStat[], room: number, holdsSource: (folder: RawPath) => boolean): RawPath[] {
  let excess = files.reduce((bytes, [, { size }]) => bytes + size, 0) - room;
  if (excess <= 0) return [];
  const largest: RawPath[] = [];
  for (const [path, stat] of files.toSorted(([, a], [, b]) => b.size - a.size)) {
    if (excess <= 0) break;
    if (stat.isFile()) largest.push(path);
    excess -= stat.size;
  }

  const dataFolderOf = (path: RawPath): RawPath => ancestorsOf(path).findLast((folder) => !holdsSource(folder)) ?? path;
  const counts = new Map<RawPath, number>();
  for (const folder of largest.map(dataFolderOf)) counts.set(folder, (counts.get(folder) ?? 0) + 1);
  const paths = new Set(
    largest.map((path) =>
      (counts.get(dataFolderOf(path)) as number) > MAX_READ_ONLY_FILES ? dataFolderOf(path) : path,
    ),
  );
  return paths.size <= MAX_READ_ONLY_PATHS
    ? [...paths]
    : [...new Set([...paths].map((path) => parentOf(path) || path))];
}
