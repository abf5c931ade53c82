// Puts the whole program (runner, scripted server and peers) in private Linux namespaces:
//   network  loopback only, so nothing can leave the machine;
//   PID      every other process we can see is a peer's, and none outlives the race;
//   mount    /home, /opt and /tmp are replaced by our own folders. The sandboxes under test
//            treat /tmp as writable, so a throwaway HOME under /tmp would be an unfair test.
// The environment is emptied, and everything runs as an ordinary user, as it would for real.
// Needs util-linux (unshare, setpriv, mount) and iproute2. There is no unisolated fallback.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Where things appear inside the namespaces. */
export const INSIDE = { peers: '/opt/peers', code: '/opt/race', node: '/opt/node', home: '/home', out: '/opt/out' };
const UID = 4242;

// Runs as PID 1. The final `exit` keeps the shell alive as the reaper of orphaned processes.
const SETUP = `set -e
scratch=$1 peers=$2 code=$3 node=$4 out=$5; shift 5
ip link set lo up
cd "$scratch"
mount --bind -o ro "$peers" opt/peers
mount --bind -o ro "$code" opt/race
mount --bind -o ro "$node" opt/node
mount --bind "$out" opt/out
mount --no-canonicalize --rbind opt /opt
mount --no-canonicalize --bind passwd /etc/passwd
for file in /etc/profile /etc/bash.bashrc /etc/gitconfig; do # the host's shell and git settings
  if [ -e $file ]; then mount --no-canonicalize --bind empty $file; fi
done
mount --no-canonicalize --bind home /home
mount --no-canonicalize --bind tmp /tmp
cd /
"$@"
exit $?`;

/** True once inside. Checks the network itself, not only the marker variable. */
export function isIsolated() {
  if (!process.env.RACE_ISOLATED) return false;
  const interfaces = Object.keys(os.networkInterfaces());
  if (interfaces.join() !== 'lo' || process.ppid !== 1) throw new Error('not in the private namespaces');
  return true;
}

/** Runs race.mjs again inside the namespaces, copies what it wrote to `out`, returns its exit code. */
export function relaunch({ peers, code, out }, args) {
  fs.mkdirSync(out, { recursive: true });
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'race-'));
  fs.chmodSync(scratch, 0o755); // Codex's sandbox walks every path that leads to /tmp, this one included
  const at = (name) => path.join(scratch, name);
  for (const dir of ['home', 'tmp', 'out', 'opt/peers', 'opt/race', 'opt/out'])
    fs.mkdirSync(at(dir), { recursive: true });
  for (const file of ['opt/node', 'empty']) fs.writeFileSync(at(file), '');
  fs.writeFileSync(at('passwd'), `root:x:0:0::/root:/bin/bash\nrace:x:${UID}:${UID}::/home/race:/bin/bash\n`);
  fs.chmodSync(at('tmp'), 0o1777);

  const root = process.getuid() === 0;
  if (root) for (const dir of ['home', 'out']) fs.chownSync(at(dir), UID, UID);
  const becomeUser = root
    ? ['setpriv', `--reuid=${UID}`, `--regid=${UID}`, '--clear-groups']
    : ['unshare', `--map-user=${UID}`, `--map-group=${UID}`];

  const { status, error } = spawnSync(
    'unshare',
    [
      ...(root ? [] : ['--map-root-user']),
      '--net',
      '--pid',
      '--mount',
      '--mount-proc',
      '--fork',
      '--kill-child',
      'sh',
      '-c',
      SETUP,
      'sh',
      scratch,
      peers,
      code,
      process.execPath,
      at('out'),
      ...becomeUser,
      INSIDE.node,
      `${INSIDE.code}/race.mjs`,
      ...args,
    ],
    { stdio: ['ignore', 'inherit', 'inherit'], env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin', RACE_ISOLATED: '1' } },
  );

  // The mounts existed only inside, so this removes nothing but our own scratch files.
  for (const name of fs.readdirSync(at('out')))
    fs.writeFileSync(path.join(out, name), fs.readFileSync(at(`out/${name}`)));
  fs.rmSync(scratch, { recursive: true, force: true });
  if (error) throw error;
  return status ?? 1;
}
