import { SetupError } from '../core/errors.ts';
import type { SandboxHost } from '../core/ports.ts';
import { bubblewrapHost } from './bubblewrap.ts';
import { fingerprint } from './fingerprint.ts';
import { type BackEnd, findProgram, type HostOptions } from './launch.ts';
import { unsandboxedHost } from './relocated.ts';

/** Never falls back to running without a sandbox: only `none` does that. */
export async function sandboxHost(given: Omit<HostOptions, 'bash'> & { none: boolean }): Promise<SandboxHost> {
  const bash = findProgram('bash', given);
  if (!bash) throw new SetupError('Commands and checks run in bash, and there is none on PATH. Install bash.');
  const options = { ...given, bash };
  return { ...(await backEnd(options)), environment: () => fingerprint(options) };
}

async function backEnd(options: HostOptions & { none: boolean }): Promise<BackEnd> {
  if (options.none) return unsandboxedHost(options);
  if (process.platform === 'linux') return bubblewrapHost(options);
  if (process.platform === 'darwin') return (await import('./seatbelt.ts')).seatbeltHost(options);
  throw new SetupError(`There is no sandbox for ${process.platform}. Use Linux, WSL 2 or macOS.`);
}
