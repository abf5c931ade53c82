// The one path of every tool call: validate, decide, log, execute, clip, log.
import { clip, roomFor } from '../context/clip.ts';
import { messageOf } from '../core/errors.ts';
import type { Decision } from '../core/events.ts';
import type { ToolCall } from '../core/model.ts';
import type { Sandbox } from '../core/ports.ts';
import { nearest, shorten } from '../core/text.ts';
import type { Tool, ToolOutput, ValidCall } from '../core/tool.ts';
import { decider } from '../policy/decide.ts';
import type { Journal } from './journal.ts';

export function actor(
  { state, log, ledger }: Journal,
  tools: Tool[],
  agentSandbox: () => Promise<Sandbox>,
  signal: AbortSignal,
): (call: ToolCall) => Promise<void> {
  const decide = decider(state.started.contract);
  const room = roomFor(state.started.window);
  const names = tools.map((tool) => tool.spec.name);
  const unknownTool = (name: string): { invalid: string } => ({
    invalid: `There is no tool "${shorten(name, 60)}". Did you mean ${nearest(name, names)}? The tools are ${names.join(', ')}.`,
  });

  return async (call) => {
    const sandbox = await agentSandbox();
    const valid = tools[names.indexOf(call.name)]?.validate(call.arguments) ?? unknownTool(call.name);
    const decision: Decision =
      'invalid' in valid ? { allow: false, reason: valid.invalid } : decide(valid.effects, sandbox.root);
    log({ type: 'call', ...call, decision });

    const failed = (text: string): ToolOutput => ({ text, isError: true });
    const output = !decision.allow
      ? failed(decision.reason)
      : await (valid as ValidCall)
          .run({ sandbox, blobs: ledger, log, signal, room })
          .catch((error) => failed(messageOf(error)));
    const text = clip(output.text, room, () => ledger.putBlob(Buffer.from(output.text)));
    log({ type: 'result', id: call.id, text, isError: output.isError ?? false, image: output.image });
  };
}
