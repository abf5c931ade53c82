// What a package manager or a tool can make again, and so is neither the person's data nor their secret.

import { basename } from 'node:path';

/** By its path, by a file in it, or by its name and a file beside it. */
interface Signs {
  path: RegExp;
  holds: string[];
  beside: Record<string, RegExp>;
}

const DEPENDENCIES: Signs = {
  path: new RegExp(
    `(^|/)(${[
      String.raw`node_modules|bower_components|\.pnpm-store|\.yarn/(cache|unplugged)`,
      String.raw`\.?venv|site-packages|__pypackages__|\.tox|\.nox|\.eggs`,
      String.raw`vendor/bundle|renv/library|\.terraform/(providers|modules)|_deps|vcpkg_installed|Pods|\.dart_tool`,
    ].join('|')})$`,
  ),
  holds: ['pyvenv.cfg', 'conda-meta'],
  beside: { vendor: /^(go\.mod|composer\.json|Cargo\.toml|Gemfile)$/, deps: /^mix\.exs$/ },
};

const CACHES: Signs = {
  path: new RegExp(
    `(^|/)(${[
      String.raw`__pycache__|\.\w+[_-]cache|\.cache|\.hypothesis|[^/]+\.egg-info`,
      String.raw`\.next|\.nuxt|\.svelte-kit|\.angular|\.turbo|\.nx|\.vite|\.nyc_output`,
      String.raw`\.gradle|\.ccache|CMakeFiles`,
    ].join('|')})$`,
  ),
  holds: ['CACHEDIR.TAG'],
  beside: { target: /^(pom\.xml|build\.sbt|Cargo\.toml)$/, build: /^build\.gradle(\.kts)?$/ },
};

/** `names` are those in the folder, and `siblings` those beside it. */
export function kindOfFolder(path: string, names: string[], siblings: string[]): 'dependencies' | 'cache' | undefined {
  const shows = ({ path: pattern, holds, beside }: Signs): boolean =>
    pattern.test(path) ||
    holds.some((name) => names.includes(name)) ||
    Object.entries(beside).some(([name, file]) => name === basename(path) && siblings.some((one) => file.test(one)));
  if (shows(DEPENDENCIES)) return 'dependencies';
  return shows(CACHES) ? 'cache' : undefined;
}

/** At the root these hold packages, whatever put them there. Further down they may be source that a rule caught. */
export const isVendored = (path: string): boolean =>
  Object.keys(DEPENDENCIES.beside).includes(path.split('/')[0] ?? '');

/** By its name alone: packages, or what finds them. Not tox's or nox's folder, which has a build of the project too. */
export const mayBePackages = (path: string): boolean =>
  (DEPENDENCIES.path.test(path) && !/\.[tn]ox$/.test(path)) ||
  isVendored(basename(path)) ||
  /^(\.?env|\.bundle|\.yarn|\.pnp\.c?js)$/.test(basename(path));

export const isCacheFile = (path: string): boolean =>
  /(^|\/)(\.DS_Store|\.eslintcache|\.stylelintcache|\.coverage)$|\.(pyc|o|tsbuildinfo)$/.test(path);
