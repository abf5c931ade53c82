// The contract's `services`: a project's own database or server, started afresh inside a sandbox.

import { succeeded } from '../../sandbox/commands.ts';
import type { Sandbox, SetupFailure } from '../../sandbox/sandbox.ts';
import type { Service } from '../../schema/contract.ts';
import { shellQuote } from '../../util/text.ts';
import { formatSeconds } from '../../util/units.ts';

const DEFAULT_SECONDS = 60;
/** For one with no `ready`, so that a failure at its start is seen. */
const WATCH = 'sleep 0.5';

/** In order, each once the one before is ready. One that exits 0 is taken to have left a daemon. */
export async function startServices(
  sandbox: Sandbox,
  services: Service[],
  signal: AbortSignal,
): Promise<SetupFailure | undefined> {
  for (const [index, { run, ready = WATCH, timeout = DEFAULT_SECONDS }] of services.entries()) {
    const log = shellQuote(`${sandbox.tmp}/assay-service-${index + 1}.log`);
    const script = `rm -f ${log}.failed; { "$BASH" -c -- ${shellQuote(run)} || touch ${log}.failed; } >${log} 2>&1 &
until said=$("$BASH" -c -- ${shellQuote(ready)} 2>&1); do [ -e ${log}.failed ] && exit 1; sleep 0.05; done
[ ! -e ${log}.failed ]`;
    const waited = await sandbox.exec(script, { timeout, signal });
    if (succeeded(waited)) continue;
    const { output } = await sandbox.exec(`tail -c 20000 ${log}`, { timeout: 10 });
    const how =
      waited.ending.how === 'timeout' ? `was not ready after ${formatSeconds(timeout)}, by \`${ready}\`` : 'failed';
    return { stage: 'service', failure: `service \`${run}\` ${how}`, output };
  }
  return undefined;
}
