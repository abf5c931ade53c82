// Live progress on stderr: a line for each step, and in a terminal a status line that keeps moving.

import type { Streamed } from '../../record/event-log.ts';
import { briefUsage } from '../../report/figures.ts';
import { describeEvent, describeStart } from '../../report/trace.ts';
import type { RunEvent } from '../../schema/events.ts';
import { isVerifyOnly } from '../../schema/run-kind.ts';
import type { State } from '../../state/state.ts';
import { escapeForCi, estimateTokens, oneLine, shorten } from '../../util/text.ts';
import { formatSeconds } from '../../util/units.ts';
import { isLiveTerminal, printNotice } from './output.ts';

/** In a log, a long step is mentioned this often, so that silence does not look like a hang. */
const TICK_MS = { terminal: 200, log: 30_000 };
const ERASE_LINE = '\r\x1b[K';

export interface Display {
  show(event: RunEvent | Streamed): void;
  whilePaused<T>(work: () => Promise<T>): Promise<T>;
  close(): void;
}

export function runProgress(state: Readonly<State>): Display {
  const { stderr } = process;
  const live = isLiveTerminal(stderr);
  const began = process.uptime();
  let step = '';
  // The state can be some events ahead of the one that is shown.
  let turn = state.turns;
  let streamed = 0;
  let isPaused = false;

  const status = (): string => {
    const elapsed = formatSeconds(Math.floor(process.uptime() - began));
    const spent = state.usage.output > 0 ? `, ${briefUsage(state.usage)}` : '';
    return `[${elapsed}${turn ? `, turn ${turn}` : ''}${spent}]`;
  };
  const activity = (): string =>
    streamed > 0 ? `the model is writing (about ${estimateTokens(streamed)} tokens)` : step;
  // With wrapping off, a status wider than the terminal cannot leave rows behind.
  const statusLine = (): string =>
    `\x1b[?7l${shorten(`${status()} ${activity()}`, (stderr.columns || 80) - 1)}\x1b[?7h`;
  const timer = setInterval(
    () => {
      if (isPaused) return;
      stderr.write(live ? ERASE_LINE + statusLine() : `${status()} still going: ${escapeForCi(activity())}\n`);
    },
    live ? TICK_MS.terminal : TICK_MS.log,
  );

  return {
    show(event) {
      if (event.type === 'streamed') {
        if (event.part === 'child') step = oneLine(`${event.name}: ${event.text}`);
        else streamed += event.text.length;
        return;
      }
      streamed = 0;
      if (event.type === 'request') turn = event.turn;
      const line =
        event.type === 'halted' && event.reasons[0]?.code === 'interrupted'
          ? undefined
          : describeEvent(event, isVerifyOnly(state.kind));
      // The baseline runs beside whatever is being waited for.
      const isBackground = 'role' in event && event.role === 'baseline' && !state.claimed;
      if (!isBackground) step = event.type === 'request' ? 'waiting for the model' : (line?.trim() ?? '');
      if (event.type === 'started' || event.type === 'resumed')
        printNotice(describeStart(state.started).map(oneLine).join('\n'));
      if (line === undefined) return;
      stderr.write(live ? `${ERASE_LINE}${line}\n${statusLine()}` : escapeForCi(`${status()} ${line}\n`));
      if (!live) timer.refresh();
    },
    whilePaused(work) {
      isPaused = true;
      if (live) stderr.write(ERASE_LINE);
      return work().finally(() => (isPaused = false));
    },
    close() {
      clearInterval(timer);
      if (live) stderr.write(ERASE_LINE);
    },
  };
}
