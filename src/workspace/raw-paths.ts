// File names are bytes, and not always UTF-8. Inside this folder a relative path is those bytes, one to a character.
import { lstatSync, type Stats } from 'node:fs';
import { attempt } from '../core/errors.ts';

export type RawPath = string;

export const shown = (path: RawPath): string => Buffer.from(path, 'latin1').toString();

export const toRaw = (path: string): RawPath => Buffer.from(path).toString('latin1');

export const at = (root: string, path: RawPath): Buffer =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);

export const under = (folder: RawPath, name: RawPath): RawPath => (folder ? `${folder}/${name}` : name);

export const fromList = (output: Buffer): RawPath[] => output.toString('latin1').split('\0').slice(0, -1);

export const toList = (paths: Iterable<RawPath>): Buffer =>
  Buffer.from([...paths].map((path) => `${path}\0`).join(''), 'latin1');

/** Does not follow a link. Anything that cannot be reached counts as absent. */
export const statOf = (root: string, path: RawPath): Stats | undefined =>
  attempt(() => lstatSync(at(root, path), { throwIfNoEntry: false }));
