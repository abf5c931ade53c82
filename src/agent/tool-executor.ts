// The one path of every tool call: validate, decide, log, execute, clip, log.

import { relative, resolve } from 'node:path';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { Decision } from '../schema/events.ts';
import type { ToolCall } from '../schema/messages.ts';
import { isStub } from '../state/conversation.ts';
import { CAN_WRITE, endsInRepeat } from '../state/loops.ts';
import { messageOf } from '../util/errors.ts';
import { nearest, shorten } from '../util/text.ts';
import { clip } from './context/clip.ts';
import { fullRoom, roomNow, spaceOf } from './context/window.ts';
import { afterEdit, runHooks } from './hooks/run-hooks.ts';
import { decider } from './policy/decide.ts';
import { modelOf, type RunContext } from './run-context.ts';
import { fileMemory } from './tools/file-memory.ts';
import type { Tool, ToolContext, ToolOutput, ValidCall } from './tools/tool.ts';
import { refusalFor, untrackedGuard } from './untracked-guard.ts';

const COPIED_STUB =
  'Nothing was done: one argument is the mark of an evicted text. Give the real text; recall has the old one.';

const COPIED_MASK =
  'Nothing was done: the text has the mask of part of a secret, or of one that this file does not hold. Edit around that place.';

const failed = (text: string): ToolOutput => ({ text, isError: true });

export interface ToolExecutor {
  call(call: ToolCall): Promise<void>;
  /** The text of a skill that the person names, as `use` would give it. */
  openSkill(skill: string): Promise<string>;
  close(): Promise<void>;
}

export function toolExecutor(context: RunContext, all: Tool[]): ToolExecutor {
  const { eventLog, workspace, secrets } = context;
  const { state, log, ledger } = eventLog;
  const { contract, inPlace } = state.started;
  const guard = untrackedGuard(context);
  const byPolicy = decider(contract);
  const tools = all.filter(({ spec }) => contract.tuning?.tools?.[spec.name] !== false);
  const names = tools.map((tool) => tool.spec.name);
  async function validate(call: ToolCall, sandbox: Sandbox): Promise<ReturnType<Tool['validate']>> {
    const { name, arguments: given } = call;
    const texts =
      name === 'edit' || name === 'write'
        ? ['old_string', 'new_string', 'content'].filter((key) => typeof given[key] === 'string')
        : [];
    const hasMask = texts.some((key) => (given[key] as string).includes('[secret '));
    const old = hasMask ? await sandbox.read(String(given.path)).catch(() => undefined) : undefined;
    const holds = (value: string): boolean => old?.kind === 'file' && old.bytes.includes(value);
    const restored = texts.map((key) => [key, secrets.unmask(given[key] as string, holds)]);
    if (restored.some(([, text]) => text === undefined)) return { invalid: COPIED_MASK };
    const refusal = refusalFor(context, call, sandbox.root);
    if (refusal) return { invalid: refusal };
    if (Object.values(given).some(isStub)) return { invalid: COPIED_STUB };
    return (
      tools[names.indexOf(name)]?.validate({ ...given, ...Object.fromEntries(restored) }) ?? {
        invalid: `There is no tool "${shorten(name, 60)}". Did you mean ${nearest(name, names)}? The tools are ${names.join(', ')}.`,
      }
    );
  }

  /** The read-only tier is a copy that is thrown away, on which even a granted folder can only be read. */
  let throwaway: Sandbox | undefined;
  async function sandboxFor(isReadOnly: boolean): Promise<Sandbox> {
    if (!isReadOnly) return workspace.sandbox();
    const opened =
      throwaway ?? (await workspace.open(state.progress.goodTree, { signal: context.signal, readOnly: true }));
    if ('failure' in opened) throw new Error(`the contract's ${opened.failure}`);
    throwaway = opened;
    return opened;
  }
  async function close(): Promise<void> {
    await throwaway?.close();
    throwaway = undefined;
  }

  /** A hook can only narrow what policy allows. */
  async function decide(
    call: ToolCall,
    valid: ReturnType<Tool['validate']>,
    root: string,
    isReadOnly: boolean,
  ): Promise<[Decision, string?]> {
    if ('invalid' in valid) return [{ allow: false, reason: valid.invalid }];
    const decision = byPolicy(valid.effects, root, isReadOnly, state.grants.now);
    if (!decision.allow || !contract.hooks?.PreToolUse || call.name === 'blocked') return [decision];
    const { isBlocked, feedback } = await runHooks(context, 'PreToolUse', {}, call);
    return isBlocked ? [{ allow: false, reason: `A hook blocked this call: ${feedback}` }] : [decision, feedback];
  }

  async function feedbackOn(
    call: ToolCall,
    { effects: { writes } }: ValidCall,
    sandbox: Sandbox,
    output: ToolOutput,
  ): Promise<string[]> {
    if (context.signal.aborted || state.halted) return [];
    const path = writes && !output.isError && relative(sandbox.root, resolve(sandbox.root, writes));
    const linted = path && !path.startsWith('../') ? await afterEdit(context, sandbox, path) : '';
    const response = { tool_response: { output: output.text, success: !output.isError } };
    return [
      linted,
      contract.hooks?.PostToolUse ? (await runHooks(context, 'PostToolUse', response, call)).feedback : '',
    ];
  }

  function contextOn(sandbox: Sandbox): ToolContext {
    const space = spaceOf(state, modelOf(context));
    return {
      sandbox,
      blobs: ledger,
      memory: fileMemory(state, sandbox.root),
      state,
      log,
      signal: context.signal,
      room: roomNow(state, space),
      fullRoom: fullRoom(space),
    };
  }

  async function open(name: string): Promise<string> {
    const toolContext = contextOn(await workspace.sandbox());
    const call = all.find(({ spec }) => spec.name === 'use')?.validate({ name }) as ValidCall;
    const { text } = await call.run(toolContext).catch((error) => failed(messageOf(error)));
    return clip(text, toolContext.fullRoom, () => ledger.putBlob(Buffer.from(text)));
  }

  async function act(asked: ToolCall): Promise<void> {
    const { signal } = context;
    const resolved = await tools[names.indexOf(asked.name)]?.resolve?.(asked.arguments, signal);
    const call = { ...asked, arguments: resolved ?? asked.arguments };
    const isReadOnly = state.lastAsked.role === 'plan' || contract.ask === true;
    const news = await guard.beforeCall();
    const sandbox = await sandboxFor(isReadOnly);
    const valid = await validate(call, sandbox);
    const [decision, remark] = await decide(call, valid, sandbox.root, isReadOnly);
    // In place, a rollback or an undo must take back only what the agent did.
    const mayWrite = CAN_WRITE.includes(call.name) || call.name === 'use';
    const isWatched = inPlace && (state.session || state.progress.step !== undefined) && !isReadOnly && mayWrite;
    const look = isWatched && decision.allow ? await workspace.watch() : undefined;
    signal.throwIfAborted();
    log({ type: 'call', ...call, decision });
    try {
      const watched = guard.watch(call, mayWrite && !isReadOnly && decision.allow);
      await execute(call, valid, sandbox, decision, remark, async (text) => [...news, ...(await watched(text))]);
    } finally {
      const delta = await look?.();
      if (delta && delta.from !== delta.to)
        log({ type: 'stroke', ...delta, patch: ledger.putBlob(await workspace.patch(delta.to, delta.from)) });
    }
    if (endsInRepeat(state.recentCalls) && !signal.aborted) log({ type: 'saved', tree: await workspace.snapshot() });
    if (!contract.ask && !state.progress.isPlanning && state.pending.length === 0) await close();
  }

  async function execute(
    call: ToolCall,
    valid: ReturnType<Tool['validate']>,
    sandbox: Sandbox,
    decision: Decision,
    remark: string | undefined,
    afterwards: (output: string) => Promise<string[]>,
  ): Promise<void> {
    const toolContext = contextOn(sandbox);
    const given = !decision.allow
      ? failed(decision.reason)
      : await (valid as ValidCall).run(toolContext).catch((error) => failed(messageOf(error)));
    // It may find a credential that the output has.
    const notices = await afterwards(given.text);
    // Before the clip, which could cut a secret in two.
    const output = { ...given, text: secrets.maskText(given.text) };
    const said = decision.allow ? [remark, ...(await feedbackOn(call, valid as ValidCall, sandbox, output))] : [];
    const clipped = clip(output.text, output.isWhole ? toolContext.fullRoom : toolContext.room, () =>
      ledger.putBlob(Buffer.from(output.text)),
    );
    const text = [
      clipped,
      ...notices.map((notice) => `[${notice}]`),
      ...said.flatMap((words) => (words ? `[hook] ${words}` : [])),
    ].join('\n');
    log({
      type: 'result',
      id: call.id,
      text,
      isError: output.isError ?? false,
      image: output.image,
      seen: output.seen,
    });
  }
  return { call: act, openSkill: open, close };
}
