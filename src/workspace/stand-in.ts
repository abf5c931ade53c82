// What a sandbox gets in place of a `.git`: the history and the index, with no hooks, logs or credentials.
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { attempt } from '../core/errors.ts';
import type { GitStandIn } from '../core/ports.ts';
import { maskUrls } from '../core/text.ts';
import { type Git, line } from './git.ts';

const SAFE_SETTINGS = new RegExp(
  `^(${[
    'core\\.(repositoryformatversion|filemode|ignorecase|symlinks|autocrlf|eol|precomposeunicode|sparsecheckout\\w*)',
    'extensions\\.(objectformat|refstorage|partialclone)',
    'index\\.sparse',
    'remote\\.[^"\\\\]+\\.(url|fetch|promisor|partialclonefilter)',
    'branch\\.[^"\\\\]+\\.(remote|merge)',
    'submodule\\.[^"\\\\]+\\.(url|active)',
    'user\\.(name|email)',
  ].join('|')})$`,
);
// A copy's files have new inodes, and git should not take that for a change.
const OWN_SETTINGS = '[core]\ntrustctime = false\ncheckStat = minimal\n';

/** Also returns the ignore files that this repository's git reads from outside its tree. */
export async function makeStandIn(
  git: Git,
  root: string,
  at: string,
  dir: string,
): Promise<GitStandIn & { excludeFiles: string[] }> {
  const cwd = join(root, at);
  const [folders, listing] = await Promise.all([
    git(['rev-parse', '--git-dir', '--git-common-dir'], { cwd }),
    git(['config', '--list', '-z'], { cwd }),
  ]);
  const [own = '', common = ''] = line(folders)
    .split('\n')
    .map((folder) => resolve(cwd, folder));
  const settings = listing
    .toString()
    .split('\0')
    .map((entry) => entry.split('\n', 2) as [string, string?]);

  const copy = (from: string, names: string[]): void => {
    for (const name of names.filter((candidate) => existsSync(join(from, candidate)))) {
      // A lock, as of an editor's fetch, may be gone by the time it is copied.
      const filter = (path: string): boolean => !path.endsWith('.lock');
      cpSync(join(from, name), join(dir, name), { recursive: true, preserveTimestamps: true, filter });
    }
  };
  mkdirSync(join(dir, 'objects/info'), { recursive: true });
  mkdirSync(join(dir, 'refs'));
  copy(common, ['refs', 'packed-refs', 'reftable', 'shallow', 'info/exclude']);
  copy(own, [
    'HEAD',
    'MERGE_HEAD',
    'index',
    'info/sparse-checkout',
    ...readdirSync(own).filter((name) => name.startsWith('sharedindex.')),
  ]);
  writeFileSync(
    join(dir, 'config'),
    settings
      .filter(([key]) => SAFE_SETTINGS.test(key))
      .map(configEntry)
      .join('') + OWN_SETTINGS,
  );
  const objects = join(common, 'objects');
  writeFileSync(join(dir, 'objects/info/alternates'), `${objects}\n`);
  // With reftable a linked worktree's HEAD is in a table of its own, and the common one has the main worktree's.
  if (own !== common && existsSync(join(dir, 'reftable'))) {
    const set = await git(['symbolic-ref', '-q', 'HEAD'], { cwd }).then(
      (branch) => ['symbolic-ref', 'HEAD', line(branch)],
      async () => ['update-ref', '--no-deref', 'HEAD', line(await git(['rev-parse', 'HEAD'], { cwd }))],
    );
    await git(['-c', 'core.logAllRefUpdates=false', ...set], { cwd, env: { GIT_DIR: dir } });
  }

  const hasOwnExcludes = settings.some(([key]) => key === 'core.excludesfile');
  const personal = hasOwnExcludes
    ? [resolve(cwd, line(await git(['config', '--path', 'core.excludesfile'], { cwd })))]
    : [];
  return {
    at,
    dir,
    objects: [objects, ...borrowedFrom(objects)],
    excludeFiles: [...personal, join(dir, 'info/exclude')].filter((file) => attempt(() => statSync(file).isFile())),
  };
}

function configEntry([key, value = 'true']: [string, string?]): string {
  const [section, ...rest] = key.split('.');
  const name = rest.pop();
  return `[${section}${rest.length > 0 ? ` "${maskUrls(rest.join('.'))}"` : ''}]\n${name} = ${JSON.stringify(maskUrls(value))}\n`;
}

/** git follows such borrowing five levels down. */
function borrowedFrom(objects: string, levels = 5): string[] {
  const file = join(objects, 'info/alternates');
  const lines = levels > 0 && existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  return lines
    .map((path) => resolve(objects, path))
    .filter((path) => path !== objects && basename(path) === 'objects')
    .flatMap((path) => [path, ...borrowedFrom(path, levels - 1)]);
}
