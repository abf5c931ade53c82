// The one path of every tool call: validate, decide, log, execute, clip, log.
import { clip } from '../context/clip.ts';
import { fullRoom, roomNow, spaceOf } from '../context/window.ts';
import { isStub } from '../core/conversation.ts';
import { messageOf } from '../core/errors.ts';
import type { Decision } from '../core/events.ts';
import type { ToolCall } from '../core/model.ts';
import type { Sandbox } from '../core/ports.ts';
import { CAN_WRITE, endsInRepeat } from '../core/repeats.ts';
import { nearest, shorten } from '../core/text.ts';
import type { Tool, ToolOutput, ValidCall } from '../core/tool.ts';
import { decider } from '../policy/decide.ts';
import { modelOf, type Rig } from './rig.ts';

const COPIED_STUB =
  'Nothing was done: one argument is the mark of an evicted text. Give the real text; recall has the old one.';

export function actor(rig: Rig, tools: Tool[]): { act(call: ToolCall): Promise<void>; close(): Promise<void> } {
  const { journal, workspace, signal } = rig;
  const { state, log, ledger } = journal;
  const decide = decider(state.started.contract);
  const names = tools.map((tool) => tool.spec.name);
  const validate = ({ name, arguments: args }: ToolCall): ReturnType<Tool['validate']> =>
    Object.values(args).some(isStub)
      ? { invalid: COPIED_STUB }
      : (tools[names.indexOf(name)]?.validate(args) ?? {
          invalid: `There is no tool "${shorten(name, 60)}". Did you mean ${nearest(name, names)}? The tools are ${names.join(', ')}.`,
        });

  /** The planner's commands run on a copy that is thrown away, which is what makes it read-only. */
  let plannersCopy: Sandbox | undefined;
  async function sandboxFor(isPlanner: boolean): Promise<Sandbox> {
    if (!isPlanner) return workspace.sandbox();
    const opened = plannersCopy ?? (await workspace.open(state.course.goodTree, { signal }));
    if ('failure' in opened) throw new Error(`the contract's ${opened.failure}`);
    plannersCopy = opened;
    return opened;
  }
  async function close(): Promise<void> {
    await plannersCopy?.close();
    plannersCopy = undefined;
  }

  async function act(call: ToolCall): Promise<void> {
    const isPlanner = state.asked.role === 'plan';
    const sandbox = await sandboxFor(isPlanner);
    const valid = validate(call);
    const decision: Decision =
      'invalid' in valid ? { allow: false, reason: valid.invalid } : decide(valid.effects, sandbox.root, isPlanner);
    // A rollback in place must undo only what the agent did.
    const isWatched =
      state.started.inPlace && state.course.step !== undefined && !isPlanner && CAN_WRITE.includes(call.name);
    const before = isWatched ? await workspace.snapshot() : undefined;
    signal.throwIfAborted();
    log({ type: 'call', ...call, decision });

    const space = spaceOf(state, modelOf(rig));
    const rooms = { room: roomNow(state, space), fullRoom: fullRoom(space) };
    const failed = (text: string): ToolOutput => ({ text, isError: true });
    const output = !decision.allow
      ? failed(decision.reason)
      : await (valid as ValidCall)
          .run({ sandbox, blobs: ledger, state, log, signal, ...rooms })
          .catch((error) => failed(messageOf(error)));
    const room = output.isWhole ? rooms.fullRoom : rooms.room;
    const text = clip(output.text, room, () => ledger.putBlob(Buffer.from(output.text)));
    log({ type: 'result', id: call.id, text, isError: output.isError ?? false, image: output.image });

    if (before || (endsInRepeat(state.deeds) && !signal.aborted)) {
      const tree = await workspace.snapshot();
      log({
        type: 'saved',
        tree,
        touched: before ? (await workspace.changes(tree, before)).map(({ path }) => path) : undefined,
      });
    }
    if (!state.course.isPlanning && state.pending.length === 0) await close();
  }
  return { act, close };
}
