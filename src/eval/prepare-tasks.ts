// A suite's tasks as trees in a store, each with the places that its runs will have.

import { basename, join } from 'node:path';
import { locatePlaces, type Places } from '../config/places.ts';
import { openStore } from '../run/adapters.ts';
import type { TreeId } from '../schema/evidence.ts';
import { attempt } from '../util/errors.ts';
import { once } from '../util/once.ts';
import { isInside, pathMatcher } from '../util/paths.ts';
import type { Checkout } from '../workspace/checkout/checkout.ts';
import { snapshotCheckout } from '../workspace/checkout/snapshot.ts';
import { fromRaw } from '../workspace/files/raw-paths.ts';
import { treeReader } from '../workspace/git/trees.ts';
import { claimScratch } from '../workspace/scratch.ts';
import { mayBePackages } from '../workspace/untracked/regenerable.ts';
import { type SuiteTask, TASK_FILES } from './suite.ts';

export interface PreparedTask extends SuiteTask {
  places: Places;
  /** Its own folder in the evaluation's scratch. */
  scratch: string;
  unseen: string[];
  /** Gives the ignored files. */
  checkout: Checkout;
  /** Its `repo/`, and the tree that an agent starts from. */
  tree: TreeId;
  base: TreeId;
}

interface PrepareOptions {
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
const GUIDANCE_FILE =
  /^(AGENTS\.md$|CLAUDE\.md$|\.assay\/(config\.yaml$|scripts\/)|\.(assay|agents|claude|codex|github)\/skills\/)/;

export function taskPreparer({
  cwd,
  env,
  suite,
  unseen,
  scratch: root,
  notify,
}: PrepareOptions): (given: SuiteTask) => Promise<PreparedTask> {
  const here = attempt(() => locatePlaces(cwd, env));
  const inScratchFolder = (places: Places, name: string): Places => ({
    ...places,
    store: join(root, name, 'git'),
    baselines: join(root, name, 'baselines'),
    scratch: claimScratch(places, join(root, name)),
  });
  const project = once(async () => {
    const places = inScratchFolder(here as Places, 'project');
    const checkout = await snapshotCheckout(places.repository, openStore(places, env), places.scratch);
    return { places, checkout };
  });
  let preparedCount = 0;

  return async (given) => {
    const repo = join(given.folder, TASK_FILES.repo);
    const taskPlaces = inScratchFolder(locatePlaces(cwd, env, repo), `${++preparedCount}`);
    const isInItsProject = here !== undefined && given.project === basename(here.repository);
    if (given.project && !isInItsProject)
      notify(
        `Tasks from the project ${given.project} have its ignored files, settings and instructions only when assay is started in it.`,
      );
    const home = isInItsProject ? await project() : undefined;
    const places = home?.places ?? taskPlaces;
    const store = openStore(places, env);
    const checkout = await snapshotCheckout(taskPlaces.repository, store, taskPlaces.scratch);
    const { tree } = checkout;
    const isInSuite = (path: string): boolean => isInside(join(places.repository, path), suite);
    const isGuidance = (path: string): boolean => GUIDANCE_FILE.test(path) && !isInSuite(path);
    const base = home
      ? await treeReader(store, taskPlaces.scratch).compose(tree, home.checkout.tree, isGuidance)
      : tree;
    // Of a project's ignored files, a task gets only installed packages: what was built from today's code holds the fix.
    const isBorrowed = (path: string): boolean =>
      (mayBePackages(path) || pathMatcher(given.borrow)(path)) &&
      !isInSuite(path) &&
      !isInside(suite, join(places.repository, path));
    const borrowed = home && {
      ...home.checkout,
      ignored: new Set([...home.checkout.ignored].filter((path) => isBorrowed(fromRaw(path)))),
    };
    // A history can hold the fix.
    return {
      ...given,
      places,
      unseen,
      scratch: taskPlaces.scratch,
      checkout: { ...(borrowed ?? checkout), repositories: [] },
      tree,
      base,
    };
  };
}
