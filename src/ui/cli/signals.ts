// Ctrl-C and other signals: a clean stop at the first, and an exit at the second.
import { setMaxListeners } from 'node:events';
import { constants } from 'node:os';
import { printNotice } from './output.ts';

const exitCodeFor = (name: NodeJS.Signals): number => 128 + constants.signals[name];
/** npx and a terminal each pass on the same Ctrl-C, and that is not a second one. */
const ECHO_MS = 500;

/** The first signal asks for a clean stop. A second one exits at once, and the sandboxes die with the process. */
export function watchSignals(notify: (text: string) => void = printNotice): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal); // each running run listens
  let first = 0;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(name, () => {
      if (!controller.signal.aborted) {
        first = Date.now();
        notify(`\nStopping on ${name}.`);
        controller.abort(name);
      } else if (Date.now() - first > ECHO_MS) process.exit(exitCodeFor(name));
    });
  }
  return controller.signal;
}

export const interruptedExit = (signal: AbortSignal): number | undefined =>
  signal.aborted ? exitCodeFor(signal.reason) : undefined;
