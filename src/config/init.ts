// Writes a project's first config, with the checks that are detected.
import { lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DetectedCheck } from '../ecosystems/ecosystem.ts';
import { detectChecks } from '../project/detect.ts';
import { SetupError } from '../util/errors.ts';
import { refuseMisnamed } from './files/spelling.ts';
import type { Places } from './places.ts';

/** Writes the project's config with the checks that are detected. Returns nothing, and writes nothing, if it is there. */
export function initProject({ repository, projectConfig }: Places): DetectedCheck[] | undefined {
  const folder = dirname(projectConfig);
  if (lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() === false)
    throw new SetupError(`${folder} is not a folder. Move it out of the way.`);
  if (lstatSync(projectConfig, { throwIfNoEntry: false })) return undefined;
  refuseMisnamed(projectConfig);
  const checks = detectChecks(repository);
  const items = checks.map(
    ({ name, run, detectedFrom }) =>
      `  - ${JSON.stringify(name ? { name, run } : run)} # from ${JSON.stringify(detectedFrom)}`,
  );
  const lines = [
    "# assay's defaults for this project. Flags and contracts override them.",
    'version: 1',
    '',
    '# What must pass. Each runs at the root, in the sandbox, on a fresh copy.',
    ...(checks.length > 0 ? ['checks:', ...items] : ['# checks: [make test]']),
    '# For a runner that exits 0 after failures: { run: make test, failIf: "Tests failed: [1-9]" }',
    '',
    '# build: [npm run build]     # before the checks, if they load built files',
    '# setup: [npm ci]            # only if the checkout does not have its dependencies',
    '# protect: [test/golden/**]  # what no run may change',
    '# budget: { turns: 100, time: 30m }',
  ];
  mkdirSync(folder, { recursive: true });
  writeFileSync(projectConfig, `${lines.join('\n')}\n`, { flag: 'wx' });
  return checks;
}
