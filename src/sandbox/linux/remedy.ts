// What to change on this machine, when bubblewrap is there and cannot start.

import { readFileSync } from 'node:fs';
import { attempt } from '../../util/errors.ts';
import { shellQuote } from '../../util/text.ts';

export const WITHOUT = 'To run with no sandbox at all, pass --sandbox none.';

export function remedy(bwrap: string, complaint: string): string {
  const setting = (name: string): string | undefined =>
    attempt(() => readFileSync(`/proc/sys/${name.replace('.', '/')}`, 'utf8').trim());
  if (
    setting('kernel.apparmor_restrict_unprivileged_userns') === '1' ||
    /RTM_NEWADDR|uid map: Permission denied/.test(complaint)
  ) {
    const profile = `abi <abi/4.0>,\\nprofile assay-bwrap "${bwrap}" flags=(unconfined) {\\n  userns,\\n}\\n`;
    return [
      'AppArmor restricts user namespaces, as on Ubuntu 24.04 (kernel.apparmor_restrict_unprivileged_userns). Allow them for bubblewrap:',
      `  printf ${shellQuote(profile)} | sudo tee /etc/apparmor.d/assay-bwrap`,
      '  sudo apparmor_parser -r /etc/apparmor.d/assay-bwrap',
    ].join('\n');
  }
  const off = Object.entries({ 'kernel.unprivileged_userns_clone': 1, 'user.max_user_namespaces': 15000 }).find(
    ([name]) => setting(name) === '0',
  );
  const sysctl = off ? `${off[0]}=${off[1]}` : 'kernel.unprivileged_userns_clone=1 user.max_user_namespaces=15000';
  return [
    'bubblewrap needs user namespaces.',
    `  On a host, allow them: sudo sysctl -w ${sysctl}`,
    '  In Docker, start the container with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined',
  ].join('\n');
}
