import { LIMITS } from './limits.ts';
import type { Ending, ExecResult } from './ports.ts';
import { formatBytes, formatSeconds } from './text.ts';

export const succeeded = ({ ending }: ExecResult): boolean => ending.how === 'exit' && ending.code === 0;

export function describeEnding(ending: Ending, timeout: number): string {
  switch (ending.how) {
    case 'exit':
      return `exit code ${ending.code}`;
    case 'timeout':
      return `timed out after ${formatSeconds(timeout)}`;
    case 'flood':
      return `ended for printing more than ${formatBytes(LIMITS.outputBytes)}`;
    case 'cancelled':
      return 'cut off when the run was stopped; its effect is unknown';
    case 'lost':
      return 'cut off because the sandbox was killed from inside; its effect is unknown';
    case 'background':
      return `still running as process ${ending.pid}; its output goes to ${ending.log}`;
  }
}

/** What a program prints when an overlay refuses to rename a folder of a lower layer. */
export const RENAME_REFUSED = /\bEXDEV\b|cross-device link/i;
