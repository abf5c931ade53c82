// Runs the bundle's start from compiled code. Node's own cache is taken before a file runs, so it lacks every
// function's body. This one is taken at the exit, and holds all that was called.

import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { attempt } from '../util/errors.ts';

const DIGEST_BYTES = 32;
// V8 does not check the code that it is given, and would crash on a file that is damaged or half written.
const digestOf = (code: Buffer): Buffer => hash('sha256', code, 'buffer');

function readCode(file: string): Buffer | undefined {
  const stored = readFileSync(file);
  const code = stored.subarray(DIGEST_BYTES);
  return digestOf(code).equals(stored.subarray(0, DIGEST_BYTES)) ? code : undefined;
}

const writeCode = (file: string, code: Buffer): void => writeFileSync(file, Buffer.concat([digestOf(code), code]));

/** The value of the script at `path`, whose name must change with its text. It is cached only where Node's cache is on. */
export function runCompiled(path: string): unknown {
  const modules = process.getBuiltinModule('node:module') as { getCompileCacheDir?(): string | undefined };
  const folder = modules.getCompileCacheDir?.();
  // A run calls far more than other commands do, and they would pay to load it.
  const file = folder && join(folder, `${basename(path)}.${process.argv[2] === 'run' ? 'run' : 'other'}`);
  const cachedData = file ? attempt(() => readCode(file)) : undefined;
  const { Script } = process.getBuiltinModule('node:vm');
  const script = new Script(readFileSync(path, 'utf8'), { filename: path, cachedData });
  if (file && (!cachedData || script.cachedDataRejected))
    // Exit code 2 is a refusal, which has called too little to be worth keeping.
    process.on('exit', (code) => code === 2 || attempt(() => writeCode(file, script.createCachedData())));
  return script.runInThisContext();
}
