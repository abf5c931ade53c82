#!/usr/bin/env node

// The program. It is bundled on its own, so that Node's compile cache is on before the rest is read.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { assayHome, COMPILED } from './config/home.ts';

const home = assayHome(process.env);
// Only in a home that a run has vetted and made, which no sandbox can see. Node 20 has no such cache.
if (existsSync(join(home, 'keys')))
  (process.getBuiltinModule('node:module') as { enableCompileCache?(folder: string): unknown }).enableCompileCache?.(
    join(home, COMPILED),
  );

// A reader that has gone, as after `| head`, must not cost the run its record.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});
const { dispatch, fail } = await import('./ui/cli/dispatch.ts');
process.exitCode = await dispatch(process.argv.slice(2)).catch(fail);
