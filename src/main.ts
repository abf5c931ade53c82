#!/usr/bin/env node

// The program. It turns on Node's compile cache, and only then loads the command line.

import { existsSync } from 'node:fs';
import modules from 'node:module';
import { join } from 'node:path';
import { assayHome, COMPILED } from './config/home.ts';

const home = assayHome(process.env);
// Only in a home that a run has checked and made, which no sandbox can see. Node 20 has no such cache.
const { enableCompileCache }: typeof modules & { enableCompileCache?(folder: string): unknown } = modules;
if (existsSync(join(home, 'keys'))) enableCompileCache?.(join(home, COMPILED));

// A reader that has gone, as after `| head`, must not cost the run its record.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
const { dispatch, fail } = await import('./ui/cli/dispatch.ts');
process.exitCode = await dispatch(process.argv.slice(2)).catch(fail);
