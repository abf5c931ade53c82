// File names are bytes, and not always UTF-8. Inside this folder a relative path is those bytes, one to a character.

import { isUtf8 } from 'node:buffer';
import { lstatSync, type Stats } from 'node:fs';
import { attempt } from '../../util/errors.ts';

export type RawPath = string;

export const fromRaw = (path: RawPath): string => Buffer.from(path, 'latin1').toString();

/** As `fromRaw`, but with nothing lost: each high byte of a name that is not UTF-8 becomes a lone surrogate, as in Python. */
export const surrogateEscaped = (path: RawPath): string =>
  path.replace(/[^/]+/g, (name) =>
    isUtf8(Buffer.from(name, 'latin1'))
      ? fromRaw(name)
      : name.replace(/[\x80-\xff]/g, (byte) => String.fromCharCode(0xdc00 + byte.charCodeAt(0))),
  );

export const toRaw = (path: string): RawPath => Buffer.from(path).toString('latin1');

/** The full path, as bytes, for a call to the file system. */
export const diskPath = (root: string, path: RawPath): Buffer =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);

export const childPath = (folder: RawPath, name: RawPath): RawPath => (folder ? `${folder}/${name}` : name);

/** The NUL-terminated lists that git reads and writes with `-z`. */
export const fromNulList = (output: Buffer): RawPath[] => output.toString('latin1').split('\0').slice(0, -1);

export const toNulList = (paths: Iterable<RawPath>): Buffer =>
  Buffer.from([...paths].map((path) => `${path}\0`).join(''), 'latin1');

/** Does not follow a link. Anything that cannot be reached counts as absent. */
export const statOf = (root: string, path: RawPath): Stats | undefined =>
  attempt(() => lstatSync(diskPath(root, path), { throwIfNoEntry: false }));
