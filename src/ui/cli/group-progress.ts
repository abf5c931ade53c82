// The live table of a fleet or a best-of, on stderr. Without a terminal there are only the lines above it.

import type { Streamed } from '../../record/event-log.ts';
import { briefUsage } from '../../report/figures.ts';
import { describeEvent } from '../../report/trace.ts';
import type { RunEvent } from '../../schema/events.ts';
import { type FleetTask, fleetTasksOf } from '../../state/fleet-tasks.ts';
import type { State } from '../../state/state.ts';
import { count, oneLine, shorten } from '../../util/text.ts';
import { formatSeconds } from '../../util/units.ts';
import { isLiveTerminal, printNotice, table } from './output.ts';
import type { Display } from './progress.ts';

const TICK_MS = 200;
const ORDER: FleetTask['status'][] = ['going', 'refused', 'passed', 'left out', 'blocked', 'waiting', 'merged'];

export function groupProgress(state: State): Display {
  const { stderr } = process;
  const began = performance.now();
  const activities = new Map<string, string>();
  let drawn = 0;

  function rows(): string[] {
    const all = fleetTasksOf(state).sort((a, b) => ORDER.indexOf(a.status) - ORDER.indexOf(b.status));
    const cells = all.slice(0, Math.max(1, (stderr.rows || 24) - 6)).map(({ name, status, runs }) => {
      const verdict = runs.at(-1)?.ending?.result?.verdict;
      const word = state.kind === 'best-of' ? (verdict ?? status) : status;
      let detail: string | undefined;
      if (status === 'going') detail = activities.get(name);
      else if (word === 'left out') detail = verdict;
      return [shorten(oneLine(name), 30), word, detail ?? ''];
    });
    const merging = [...state.children.byId.values()].find(({ kind, ending }) => kind === 'merge' && !ending);
    const ended = all.filter(({ status }) => status !== 'going' && status !== 'waiting').length;
    const total = `${ended} of ${all.length} ended, ${formatSeconds(Math.floor((performance.now() - began) / 1000))}, ${briefUsage(state.usage)}`;
    return ['', ...table(cells).trimEnd().split('\n'), total + (merging ? `; ${oneLine(merging.name)}` : '')];
  }

  function erase(): void {
    if (drawn > 0) stderr.write(`\x1b[${drawn}A\x1b[J`);
    drawn = 0;
  }

  function draw(): void {
    const lines = rows();
    erase();
    // With wrapping off, a row wider than the terminal cannot leave rows behind.
    stderr.write(`\x1b[?7l${lines.join('\n')}\n\x1b[?7h`);
    drawn = lines.length;
  }
  const timer = isLiveTerminal(stderr) ? setInterval(draw, TICK_MS) : undefined;

  return {
    show(event: RunEvent | Streamed) {
      if (event.type === 'streamed') {
        activities.set(event.name ?? '', event.text);
        return;
      }
      const isOpening = event.type === 'started' || event.type === 'resumed';
      const { run, group } = state.started;
      const isAboutGroup = ['joined', 'merged', 'refused', 'steered', ...(timer ? [] : ['spawned'])].includes(
        event.type,
      );
      const line = isOpening
        ? `run ${run}: ${count(group?.members.length ?? 0, group?.kind === 'fleet' ? 'task' : 'candidate')}, up to ${group?.parallel} at a time`
        : isAboutGroup && describeEvent(event, false);
      if (!line) return;
      erase();
      printNotice(line);
    },
    whilePaused: (work) => work(),
    close() {
      clearInterval(timer);
      erase();
    },
  };
}
