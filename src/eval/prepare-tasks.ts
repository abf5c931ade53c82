// A suite's tasks as trees in a store, each with the places that its runs will have.

import { basename, join } from 'node:path';
import { locate, type Places } from '../config/places.ts';
import { openStore } from '../run/adapters.ts';
import type { TreeId } from '../schema/evidence.ts';
import { attempt } from '../util/errors.ts';
import { once } from '../util/once.ts';
import { isInside, pathMatcher } from '../util/paths.ts';
import type { Checkout } from '../workspace/checkout/checkout.ts';
import { snapshotCheckout } from '../workspace/checkout/snapshot.ts';
import { shown } from '../workspace/files/raw-paths.ts';
import { treeReader } from '../workspace/git/trees.ts';
import { ownScratch } from '../workspace/scratch.ts';
import { mayBePackages } from '../workspace/untracked/regenerable.ts';
import { CASE_FILES, type Case } from './suite.ts';

export interface PreparedTask extends Case {
  places: Places;
  /** Its own folder in the lab's scratch. */
  scratch: string;
  unseen: string[];
  /** Gives the ignored files. */
  checkout: Checkout;
  /** Its `repo/`, and the tree that an agent starts from. */
  tree: TreeId;
  base: TreeId;
}

export interface Site {
  cwd: string;
  env: NodeJS.ProcessEnv;
  suite: string;
  /** The folders that hold answers. */
  unseen: string[];
  /** Holds all that is thrown away at the end. */
  scratch: string;
  notify(text: string): void;
}

/** What steers an agent, and so belongs to the harness and not to the task. */
const GUIDING =
  /^(AGENTS\.md$|CLAUDE\.md$|\.assay\/(config\.yaml$|scripts\/)|\.(assay|agents|claude|codex|github)\/skills\/)/;

export function taskPreparer({
  cwd,
  env,
  suite,
  unseen,
  scratch: root,
  notify,
}: Site): (given: Case) => Promise<PreparedTask> {
  const here = attempt(() => locate(cwd, env));
  const housed = (places: Places, name: string): Places => ({
    ...places,
    store: join(root, name, 'git'),
    baselines: join(root, name, 'baselines'),
    scratch: ownScratch(places, join(root, name)),
  });
  const project = once(async () => {
    const places = housed(here as Places, 'project');
    const checkout = await snapshotCheckout(places.repository, openStore(places, env), places.scratch);
    return { places, checkout };
  });
  let made = 0;

  return async (given) => {
    const repo = join(given.folder, CASE_FILES.repo);
    const own = housed(locate(cwd, env, repo), `${++made}`);
    const isAtHome = here !== undefined && given.project === basename(here.repository);
    if (given.project && !isAtHome)
      notify(
        `Tasks from the project ${given.project} have its ignored files, settings and instructions only when assay is started in it.`,
      );
    const home = isAtHome ? await project() : undefined;
    const places = home?.places ?? own;
    const store = openStore(places, env);
    const checkout = await snapshotCheckout(own.repository, store, own.scratch);
    const { tree } = checkout;
    const isInSuite = (path: string): boolean => isInside(join(places.repository, path), suite);
    const isGuiding = (path: string): boolean => GUIDING.test(path) && !isInSuite(path);
    const base = home ? await treeReader(store, own.scratch).compose(tree, home.checkout.tree, isGuiding) : tree;
    // Of a project's ignored files, a task gets only installed packages: what was built from today's code holds the fix.
    const isLent = (path: string): boolean =>
      (mayBePackages(path) || pathMatcher(given.borrow)(path)) &&
      !isInSuite(path) &&
      !isInside(suite, join(places.repository, path));
    const lent = home && {
      ...home.checkout,
      ignored: new Set([...home.checkout.ignored].filter((path) => isLent(shown(path)))),
    };
    // A history can hold the fix.
    return {
      ...given,
      places,
      unseen,
      scratch: own.scratch,
      checkout: { ...(lent ?? checkout), repositories: [] },
      tree,
      base,
    };
  };
}
