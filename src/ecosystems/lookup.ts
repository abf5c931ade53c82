// How the rest of assay asks all the ecosystems at once.

import { isAbsolute, join } from 'node:path';
import type { BuildFile, Ecosystem, Host, HostFiles } from './ecosystem.ts';
import { ECOSYSTEMS } from './index.ts';
import type { TestRunner } from './test-runner.ts';

/** One field of every ecosystem that has it, as one list. */
export const gather = <T>(field: (ecosystem: Ecosystem) => T | T[] | undefined): T[] =>
  ECOSYSTEMS.flatMap((ecosystem) => field(ecosystem) ?? []);

/** Tests a text against one field of every ecosystem. */
export function matcher(field: (ecosystem: Ecosystem) => RegExp | RegExp[] | undefined): (text: string) => boolean {
  const patterns = gather(field);
  return (text) => patterns.some((pattern) => pattern.test(text));
}

export const RUNNERS: TestRunner[] = gather(({ runners }) => runners);

const BUILD_FILES = gather(({ buildFiles }) => buildFiles);

export const buildFileAt = (path: string): BuildFile | undefined => BUILD_FILES.find((file) => file.path.test(path));

/** Absolute paths of one kind. One that a variable left relative names nothing outside the repository. */
export function hostPaths(host: Host, kind: 'toolchains' | 'programs' | 'settings' | 'stores' | 'caches'): string[] {
  return hostFiles(host)
    .flatMap((files) => files[kind] ?? [])
    .map((path) => path.replace(/^~\//, () => join(host.userHome, '/')))
    .filter((path) => isAbsolute(path));
}

export const hostFiles = (host: Host): HostFiles[] => gather((ecosystem) => ecosystem.hostFiles?.(host));

export const BYTECODE_FOLDERS = gather(({ ignored }) => ignored?.bytecode);

/** Files that tools write, where a reviewer does not look and a change can hide. */
export const isGenerated = matcher(({ roles }) => roles?.generated);
