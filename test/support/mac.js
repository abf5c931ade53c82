// Makes a world a Mac: by emulation on Linux, and by doing nothing on a real one.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { onTestFinished } from 'vitest';

const isReal = process.platform === 'darwin';

/** As Apple's does, this asks the system for the folder, and not TMPDIR. */
const mktemp = (root) => `#!/bin/sh\nexec /usr/bin/mktemp -p "${root}/folders/T/$DIRHELPER_USER_DIR_SUFFIX" "$@"\n`;

export function asMac(w) {
  if (isReal) return w;
  for (const name of ['0', 'T', 'C']) mkdirSync(join(w.root, 'folders', name), { recursive: true });
  w.shim({ mktemp: mktemp(w.root) });
  w.wrapper = [
    '/usr/bin/env',
    `NODE_OPTIONS=--require=${resolve('test/support/mac/preload.cjs')}`,
    `MAC_ROOT=${w.root}`,
  ];
  return w;
}

export const lacksCaseFolding =
  !isReal &&
  spawnSync('sh', ['-c', 'test -w /dev/fuse -a -w "$(losetup -f)" && command -v mount.exfat-fuse']).status !== 0;

/** Moves the repository and assay's copies of it to a file system that ignores case, as a Mac's does. */
export function ignoreCase(w) {
  if (isReal) return w;
  const [image, disk] = [join(w.root, 'image'), join(w.root, 'disk')];
  w.sh(`mkdir ${disk}; truncate -s 64M ${image}; mkfs.exfat ${image}`);
  const device = w.sh(`losetup --find --show ${image}`).trim();
  onTestFinished(() => void execFileSync('sh', ['-c', `umount -l ${disk}; losetup -d ${device}`]));
  w.sh(`mount.exfat-fuse ${device} ${disk}; cp -r ${w.repo} ${disk}`);
  w.repo = join(disk, 'project');
  w.env.ASSAY_SCRATCH = join(disk, 'scratch');
  w.sh('rm -rf .git && git init -q && git add -A && git commit -qm start');
  return w;
}
