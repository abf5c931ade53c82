// `sandbox-exec -p PROFILE COMMAND...` for Linux: the profile's rules for paths, as bubblewrap's mounts. No path moves.
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const { dirname } = require('node:path');

const [, profile, ...command] = process.argv.slice(2);
const isInside = (path, folder) => path === folder || path.startsWith(`${folder}/`);

const rules = profile.split(/\n(?=\()/).flatMap((rule) => {
  const [, action, operation] = /^\((allow|deny) file-(read\*|write\*|write-unlink)\n/.exec(rule) ?? [];
  const paths = action ? [...rule.matchAll(/\((?:subpath|literal) ("(?:[^"\\]|\\.)*")\)/g)] : [];
  return paths.map(([, path]) => ({ isAllowed: action === 'allow', operation, path: JSON.parse(path) }));
});
/** The last rule that matches wins. */
const may = (operation, path) =>
  rules.findLast((rule) => rule.operation === operation && isInside(path, rule.path))?.isAllowed ??
  operation === 'read*';

const paths = [...new Set(rules.map(({ path }) => path))].filter(fs.existsSync).sort((a, b) => a.length - b.length);
const [mounts, sealed] = [[], []];
for (const path of paths) {
  const isLink = fs.lstatSync(path).isSymbolicLink();
  if (isLink && may('read*', dirname(path))) continue;
  // A mount point cannot be renamed or removed either.
  if (may('read*', path)) mounts.push(may('write*', path) ? '--bind' : '--ro-bind', path, path);
  else if (fs.statSync(path).isDirectory()) {
    mounts.push('--tmpfs', path);
    sealed.push('--remount-ro', path);
  } else mounts.push('--ro-bind', '/dev/null', path); // a device that is bound so cannot be opened
}
const isolation = ['--dev', '/dev', '--unshare-net', '--die-with-parent', '--cap-drop', 'ALL'];
const args = ['--ro-bind', '/', '/', ...isolation, ...mounts, ...sealed, '--', ...command];
process.exit(spawnSync('bwrap', args, { stdio: 'inherit' }).status ?? 1);
