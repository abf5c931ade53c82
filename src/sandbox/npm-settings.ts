import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CREDENTIAL_HINT } from '../secrets/masking.ts';
import { attempt } from '../util/errors.ts';
import type { SandboxSpec } from './sandbox.ts';

/**
 * An `.npmrc` that is kept out for its tokens still names the mirror. A token that is only a granted variable's name stays too.
 * Gives the file to show in its place, if any.
 */
export function npmSettings(
  { userHome, toolchains }: { userHome: string; toolchains: string[] },
  { state, allow }: SandboxSpec,
): string | undefined {
  const file = join(userHome, '.npmrc');
  const lines = toolchains.includes(file) ? undefined : attempt(() => readFileSync(file, 'utf8').split(/\r?\n/));
  const isGranted = (line: string): boolean =>
    allow.env.includes(/^[^=@]*=\s*"?\$\{(\w+)\}"?\s*$/.exec(line)?.[1] ?? '');
  const kept = lines?.filter(
    (line) => (/^\s*(@[\w.-]+:)?registry\s*=/.test(line) && !CREDENTIAL_HINT.test(line)) || isGranted(line),
  );
  if (!kept?.length) return undefined;
  mkdirSync(state, { recursive: true });
  writeFileSync(join(state, 'npmrc'), `${kept.join('\n')}\n`);
  return join(state, 'npmrc');
}
