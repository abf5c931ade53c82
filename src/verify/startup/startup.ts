// Tells a check that cannot start from one that fails, so that the person hears of it before a model is paid.
//
//   `patienceFor` looks at the machine's files, which takes no time to speak of. A run waits for the checks that it doubts.
//   `diagnose` reads the output of a run that failed. Only that refuses anything.

import { validateAllow } from '../../config/allow.ts';
import type { Places } from '../../config/places.ts';
import { withContract } from '../../sandbox/environment.ts';
import type { Sandbox, SandboxHost } from '../../sandbox/sandbox.ts';
import { type Check, type Contract, testChecks } from '../../schema/contract.ts';
import type { CheckRun } from '../../schema/evidence.ts';
import type { Reason } from '../../schema/result.ts';
import { attempt } from '../../util/errors.ts';
import { once } from '../../util/once.ts';
import { isInside } from '../../util/paths.ts';
import { plainText, shellQuote } from '../../util/text.ts';
import type { Checkout } from '../../workspace/checkout/checkout.ts';
import { fromRaw } from '../../workspace/files/raw-paths.ts';
import type { Diagnose } from '../check.ts';
import {
  describeUnseen,
  loadedBy,
  missingPath,
  missingProgram,
  missingWithheld,
  toolsComplaint,
  unexecutable,
} from './obstacles.ts';
import { outsidePaths } from './outside.ts';
import { lacksProgram, programsIn, STARTUPS, siteOf } from './programs.ts';
import { taskMayProvide } from './task-may-provide.ts';

export interface StartupProbe {
  /** For how many seconds to wait for its first run, after which it is taken to have started. 0 if nothing is in doubt. */
  patienceFor(check: Check): number;
  diagnose: Diagnose;
}

const PATIENCE_SECONDS = { usual: 20, download: 120 };
/** A command that cannot start says so early or last, and briefly. */
const MOST = { bytesAtEachEnd: 50_000, lineChars: 2000 };

export function startupProbe(
  { places, env, contract }: { places: Places; env: NodeJS.ProcessEnv; contract: Contract },
  checkout: Checkout,
  sandboxHost: SandboxHost,
): StartupProbe {
  const { repository, userHome } = places;
  const host = once(() => ({
    repository,
    userHome,
    environments: sandboxHost.environments(),
    env: withContract(env as Record<string, string>, contract.env),
  }));
  const heldOut = contract.checks.flatMap(({ hidden }) => hidden ?? []);
  const isGranted = (path: string): boolean =>
    [...(contract.allow?.read ?? []), ...(contract.allow?.write ?? [])].some((granted) => isInside(path, granted));
  const canBeGranted = (path: string): boolean =>
    Boolean(attempt(() => validateAllow({ read: [path] }, places, heldOut)));
  const outside = once(() =>
    outsidePaths(host(), checkout).filter(({ target }) => !isGranted(target) && canBeGranted(target)),
  );
  const withheld = (): string[] => checkout.withheld.paths().map(fromRaw);

  return {
    patienceFor(given) {
      const check = { ...given, run: [...contract.build, given.run].join('\n') };
      if (programsIn(check.run).length === 0) return 0;
      const site = siteOf(host(), check);
      if (STARTUPS.some(({ wouldDownload }) => wouldDownload?.(site))) return PATIENCE_SECONDS.download;
      const isInDoubt =
        lacksProgram(site, check) ||
        STARTUPS.some(({ mayNotStart }) => mayNotStart?.(site)) ||
        outside().length > 0 ||
        loadedBy(check, site, withheld()).some((path) => !isGranted(`${repository}/${path}`));
      return isInDoubt ? PATIENCE_SECONDS.usual : 0;
    },
    async diagnose(sandbox, check, { ending, output, rows, tally, idle }, signal) {
      if (ending.how !== 'exit' || ending.code === 0) return {};
      // The other tests can go on without it. See idle-checks.ts.
      if (idle === 'no-browser' && check.detectedFrom && testChecks(contract.checks).length > 1) return {};
      const lines = linesOf(output);
      const toDownload = STARTUPS.map(({ notDownloaded }) => notDownloaded?.(check.run, lines)).find(Boolean);
      if (check.kind) return { unseen: toDownload };
      const failure = {
        check,
        site: siteOf(host(), check),
        lines,
        exitCode: ending.code,
        hasPassingTest: Boolean(tally?.passed || rows?.some(([, status]) => status === 'passed')),
      };
      const unseen = await absentFrom(sandbox, outside(), ({ target }) => target, signal);
      const notGiven = await absentFrom(
        sandbox,
        loadedBy(check, failure.site, withheld()),
        (path) => `./${path}`,
        signal,
      );
      const cause =
        missingPath(failure, unseen) ??
        missingWithheld(failure, notGiven) ??
        toolsComplaint(failure) ??
        missingProgram(failure) ??
        unexecutable(failure);
      if (cause)
        return { obstacle: { message: cause.message, mayBeTask: taskMayProvide(contract, cause) || undefined } };
      return { unseen: unseen.length > 0 ? describeUnseen(unseen) : toDownload };
    },
  };
}

function linesOf(output: Buffer): string[] {
  const { bytesAtEachEnd: end, lineChars } = MOST;
  const ends = output.length > 2 * end ? [output.subarray(0, end), output.subarray(-end)] : [output];
  return plainText(ends.join('\n'))
    .split('\n')
    .flatMap((line) => line.slice(0, lineChars).trim() || []);
}

/** The sandbox is asked, as it also has toolchains, caches and whatever was granted during the run. */
async function absentFrom<T>(
  sandbox: Sandbox,
  all: T[],
  pathOf: (item: T) => string,
  signal: AbortSignal,
): Promise<T[]> {
  const items = all.slice(0, 200);
  if (items.length === 0) return [];
  const tests = items.map((item, at) => `[ -e ${shellQuote(pathOf(item))} ] || echo ${at}`);
  const { output } = await sandbox.exec(tests.join('\n'), { timeout: 60, signal });
  const absent = output.toString().split('\n');
  return items.filter((_, at) => absent.includes(String(at)));
}

/** Nothing for a run that started, or one whose obstacle is the task's to remove. */
export function cannotStart({ name, obstacle, heldOut }: CheckRun): Reason | undefined {
  if (!obstacle || obstacle.mayBeTask) return undefined;
  return {
    code: 'cannot-start',
    message: `${heldOut ? 'A held-out check' : `\`${name}\``} cannot start: ${obstacle.message}`,
  };
}
