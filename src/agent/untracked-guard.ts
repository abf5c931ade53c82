// Keeps the person's untracked files safe around each call, and tells the ledger and the model what happened to them.

import { relative, resolve } from 'node:path';
import type { EventLog } from '../record/event-log.ts';
import type { FileLoss } from '../schema/events.ts';
import type { ToolCall } from '../schema/messages.ts';
import type { Reason } from '../schema/result.ts';
import { isCode, suspicionOf } from '../secrets/credential-files.ts';
import type { Checkpoint, State } from '../state/state.ts';
import { describeLoss, isGivenToChecks, withheldFromChecks } from '../state/untracked-files.ts';
import { isInside } from '../util/paths.ts';
import { listSome, textOf } from '../util/text.ts';
import type { UntrackedFindings, UntrackedProtector } from '../workspace/workspace.ts';

interface Parts {
  eventLog: EventLog;
  workspace: UntrackedProtector;
}

const RESTARTED =
  'Your sandbox started again, to cover a file with credentials that has just been saved. Files stay, and processes ended.';

export interface UntrackedGuard {
  /** Each gives remarks for the model. */
  beforeCall(): Promise<string[]>;
  watch(call: ToolCall, mayWrite: boolean): (output: string) => Promise<string[]>;
}

export function untrackedGuard(parts: Parts): UntrackedGuard {
  const { eventLog, workspace } = parts;
  const remarksOn = ({ loss, hasEndedProcesses }: UntrackedFindings): string[] => [
    ...(hasEndedProcesses ? [RESTARTED] : []),
    ...logUntrackedChanges(parts, loss),
  ];
  let exchange: Checkpoint | undefined;
  let step: number | undefined;
  return {
    async beforeCall() {
      const latest = eventLog.state.session?.checkpoints.at(-1);
      const { stepBegan } = eventLog.state.progress;
      // A plan's step can be taken back by itself, as an exchange can.
      const findings = await workspace.beforeCall(latest !== exchange || stepBegan !== step);
      [exchange, step] = [latest, stepBegan];
      return remarksOn(findings);
    },
    watch(call, mayWrite) {
      const assess = mayWrite ? workspace.watchCall(textOf(call.arguments)) : undefined;
      return async (output) => {
        const findings = await assess?.();
        await workspace.screen(output);
        return findings ? remarksOn(findings) : [];
      };
    },
  };
}

/** Logs what is new, and gives what the model should know of it. */
export function logUntrackedChanges({ eventLog: { state, log }, workspace }: Parts, loss?: FileLoss): string[] {
  const beyond = (paths: string[], known: string[]): string[] => paths.filter((path) => !known.includes(path));
  const withheld = beyond(workspace.withheld(), state.untracked.withheld);
  const frozen = beyond(workspace.readOnly(), state.untracked.readOnly);
  if (withheld.length > 0) log({ type: 'withheld', paths: withheld });
  if (frozen.length > 0) log({ type: 'frozen', paths: frozen });
  if (loss) log({ type: 'lost', ...loss });
  const remarks = [
    withheld.length > 0 && `Withheld from you, for the credentials in them: ${listSome(withheld)}.`,
    frozen.length > 0 && `Read-only, as they are too large for assay to keep a copy: ${listSome(frozen)}.`,
    loss && `${describeLoss(loss)}. These are the person's own files, which git does not have. They have been told.`,
  ];
  return remarks.filter((remark) => typeof remark === 'string');
}

/** Why a file tool cannot have this path, which would otherwise seem empty, absent or broken. */
export function refusalFor(
  { workspace }: Parts,
  { name, arguments: { path } }: ToolCall,
  root: string,
): string | undefined {
  if (typeof path !== 'string' || !['read', 'edit', 'write'].includes(name)) return undefined;
  const file = relative(root, resolve(root, path));
  if (workspace.withheld().includes(file))
    return `${file} is withheld from you, as it holds credentials. Do without it, or ask the person to change it.`;
  if (name !== 'read' && workspace.readOnly().some((folder) => isInside(file, folder)))
    return `${file} is read-only, as it is too large for assay to keep a copy. Only the person can grant writing to it.`;
  return undefined;
}

/** Tests that the checks never ran; and for `verify`, any code that a commit of the working tree would have. */
export function withheldCode({ eventLog: { state }, workspace }: Parts): Reason[] {
  const { judging } = state.started;
  const counts = (path: string): boolean =>
    judging ? judging.head === null && isCode(path) : suspicionOf(path) === 'tests';
  const paths = workspace.withheldFromTree().filter((path) => counts(path) && !isGivenToChecks(state, path));
  const message = `No check saw ${listSome(paths)}: untracked code with what looks like a credential is withheld. Take that out, or if it is a made-up one, \`git add\` the file.`;
  return paths.length > 0 ? [{ code: 'not-checked', message }] : [];
}

/** A check that fails may have needed a file that it was not given. */
export function namingWithheld(state: State, reasons: Reason[]): Reason[] {
  const first = reasons.find(({ code }) => ['check-failed', 'check-did-not-run', 'already-failing'].includes(code));
  return reasons.map((reason) =>
    reason === first ? { ...reason, message: [reason.message, ...withheldFromChecks(state)].join(' ') } : reason,
  );
}
