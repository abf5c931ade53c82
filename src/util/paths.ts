// Paths and globs, as text. Nothing here reads the disk or imports from Node, as the schema is bundled without it.
import picomatch from 'picomatch';
import { once } from './once.ts';

export const isInside = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(folder.endsWith('/') ? folder : `${folder}/`);

/** For a relative path. The root is the empty string. */
export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** Nearest first, without the root. */
export function ancestorsOf(path: string): string[] {
  const parent = parentOf(path);
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

export const isInDataFolder = (path: string): boolean => /(^|\/)(data(sets?)?|downloads)\//i.test(path);

/** The folder or file that a glob starts from. */
export const globBase = (glob: string): string => picomatch.scan(glob).base;

/** PATH for programs that run outside the sandbox: no folder that the repository, or the agent, could have filled. */
export const hostPath = (env: NodeJS.ProcessEnv, repository: string): string =>
  (env.PATH ?? '/usr/local/bin:/usr/bin:/bin')
    .split(':')
    .filter((folder) => folder.startsWith('/') && !isInside(folder, repository))
    .join(':');

/** Matches paths from the repository's root. A folder's name covers all it holds, and `!glob` takes paths out. */
export function pathMatcher(globs: readonly string[]): (path: string) => boolean {
  const matcher = (list: string[]): ((path: string) => boolean) => {
    // Names such as `app/[id]` and `app/(admin)` are meant literally far more often than as patterns.
    const byGlob = once(() =>
      picomatch(
        // picomatch throws on an empty glob, and on a very long one.
        list.flatMap((glob) => (glob && glob.length < 65_000 ? [glob, `${glob}/**`] : [])),
        { dot: true, nonegate: true, flags: 's' },
      ),
    );
    const folders = list.map((glob) => glob.replace(/\/\*\*$/, ''));
    return (path) => folders.some((folder) => isInside(path, folder)) || byGlob()(path);
  };
  const included = globs.filter((glob) => !glob.startsWith('!'));
  const isIncluded = included.length === 0 && globs.length > 0 ? () => true : matcher(included);
  const isExcluded = matcher(globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)));
  return (path) => isIncluded(path) && !isExcluded(path);
}

export const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** A file's name, up to its first dot. */
export const stemOf = (path: string): string => nameOf(path).split('.')[0] ?? '';
