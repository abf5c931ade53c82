// A settings file that is kept out of the sandbox for its tokens still has to name the mirror.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gather } from '../ecosystems/lookup.ts';
import { CREDENTIAL_HINT } from '../secrets/masking.ts';
import { attempt } from '../util/errors.ts';
import type { SandboxSpec } from './sandbox.ts';

/** Writes what can be shown of each. `path` is from the home, and `copy` is the file to show in its place. */
export function redactedSettings(
  { userHome, toolchains }: { userHome: string; toolchains: string[] },
  { state, allow }: SandboxSpec,
): { path: string; copy: string }[] {
  return gather(({ redactedSettings }) => redactedSettings).flatMap(({ path, mirror, variable }) => {
    const file = join(userHome, path);
    const lines = toolchains.includes(file) ? undefined : attempt(() => readFileSync(file, 'utf8').split(/\r?\n/));
    // A token that is only a granted variable's name stays too.
    const kept = lines?.filter(
      (line) =>
        (mirror.test(line) && !CREDENTIAL_HINT.test(line)) || allow.env.includes(variable.exec(line)?.[1] ?? ''),
    );
    if (!kept?.length) return [];
    const copy = join(state, `redacted-${encodeURIComponent(path)}`);
    mkdirSync(state, { recursive: true });
    writeFileSync(copy, `${kept.join('\n')}\n`);
    return { path, copy };
  });
}
