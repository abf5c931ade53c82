// What a project's own coverage tools are told to leave out. assay asks for no test of that either.

import picomatch from 'picomatch';
import { attempt } from '../util/errors.ts';

export interface CoverageSettings {
  /** The files that may hold them, by their paths from a package's folder or the repository's. */
  file: RegExp;
  read(text: string, name: string): LeftOut | Promise<LeftOut>;
}

export interface LeftOut {
  /** These match a path from that folder. */
  paths: RegExp[];
  /** Where they name what is measured: that, among the files `of` their language. It leaves out the others. */
  measured?: { of: RegExp; paths: RegExp[] };
  /** These match a line. The statement or definition that starts there is left out. */
  lines?: RegExp[];
}

/** Each glob also stands for what is below it. */
export const fromGlobs = (globs: string[]): RegExp[] =>
  globs
    .map((glob) => glob.replace(/^(<rootDir>|\.)?\/|\/$/g, ''))
    .filter((glob) => glob !== '' && !glob.startsWith('!'))
    .flatMap((glob) => [glob, `${glob}/**`])
    .flatMap((glob) => attempt(() => picomatch.makeRe(glob, { dot: true })) ?? []);

/** One that JavaScript cannot read leaves nothing out. */
export const fromPatterns = (patterns: string[]): RegExp[] =>
  patterns.flatMap((pattern) => (pattern && attempt(() => new RegExp(pattern))) || []);
