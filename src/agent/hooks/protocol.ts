// Claude Code's convention for hooks: which ones an event calls, what they are given, and what their answer means.

import { resolve } from 'node:path';
import type { Hooks } from '../../schema/hooks.ts';
import type { ToolCall } from '../../schema/messages.ts';
import { attempt } from '../../util/errors.ts';
import { isInside } from '../../util/paths.ts';

const TOOL_NAMES: Record<string, string> = {
  bash: 'Bash',
  edit: 'Edit',
  write: 'Write',
  read: 'Read',
  search: 'Grep',
  fetch: 'WebFetch',
};

export interface HookAnswer {
  outcome: 'passed' | 'blocked' | 'failed';
  /** For the model; or if it failed, for the person. */
  text: string;
  /** `continue: false`. */
  stops?: boolean;
}

/** What `use` reaches goes by its own name. `root` is the repository as the hook sees it. */
export function describeCall(
  { id, name, arguments: args }: ToolCall,
  root: string,
  repository: string,
): Record<string, unknown> & { tool_name: string } {
  const inner = name === 'use' ? String(args.name) : name;
  const given = name === 'use' ? args.arguments : args;
  // Some servers can only send strings, and a hook must see what the tool will.
  const input = ((typeof given === 'string' ? attempt(() => JSON.parse(given)) : given) ?? {}) as Record<
    string,
    unknown
  >;
  const path = typeof input.path === 'string' ? resolve(repository, input.path) : undefined;
  const file = path && { file_path: isInside(path, repository) ? root + path.slice(repository.length) : path };
  return {
    tool_name: Object.hasOwn(TOOL_NAMES, inner) ? (TOOL_NAMES[inner] as string) : inner,
    tool_input: { ...input, ...file },
    tool_use_id: id,
  };
}

export const hooksFor = (groups: Hooks['Stop'] = [], names: string[]): NonNullable<Hooks['Stop']>[number]['hooks'] =>
  groups.flatMap(({ matcher, hooks }) =>
    !matcher ||
    matcher === '*' ||
    names.length === 0 ||
    names.some((name) => new RegExp(`^(?:${matcher})$`, 'i').test(name))
      ? hooks
      : [],
  );

/** Exit 2 blocks. So can JSON on stdout, which can never allow what policy has not. See also `guardFault`. */
export function readHook(
  code: number | undefined,
  stdout: string,
  stderr: string,
  isPlainTextHeard: boolean,
): HookAnswer {
  if (code === 2) return { outcome: 'blocked', text: stderr.trim() || 'It gave no reason.' };
  if (code !== 0)
    return {
      outcome: 'failed',
      text: code === undefined ? 'It ran out of time, or was killed.' : `Exit code ${code}. ${stderr.trim()}`,
    };
  if (!stdout.trimStart().startsWith('{')) return { outcome: 'passed', text: isPlainTextHeard ? stdout.trim() : '' };
  const said = attempt(() => JSON.parse(stdout.trim()));
  if (!said) return { outcome: 'failed', text: 'Its output is malformed JSON.' };
  const { permissionDecision, permissionDecisionReason, additionalContext, updatedInput } =
    said.hookSpecificOutput ?? {};
  // The call as it stands is not what the hook allowed.
  if (updatedInput)
    return {
      outcome: 'blocked',
      text: `It allows this instead: ${attempt(() => JSON.stringify(updatedInput)) ?? 'another call'}`,
    };
  const stops = said.continue === false;
  const decisions = [said.decision, said.permissionDecision, permissionDecision];
  const blocks = stops || decisions.some((word) => typeof word === 'string' && /^(block|deny|ask)$/i.test(word));
  const words = [
    blocks && (permissionDecisionReason ?? said.reason ?? said.stopReason ?? 'It gave no reason.'),
    additionalContext,
  ];
  return {
    outcome: blocks ? 'blocked' : 'passed',
    text: words.filter((part) => typeof part === 'string').join('\n'),
    stops,
  };
}

/** What an interpreter prints when it cannot load a script, before it exits 1 as if the script had. */
const UNLOADED =
  /Cannot find (module|package)|\b(ModuleNotFound|Import|Syntax|Indentation|Load)Error\b|No module named|Could not open input file|Unable to access jarfile|could not determine executable|Missing script|\bcd: .*No such file/;
/** A shell goes on without a program such as jq, finds nothing to object to, and exits 0. */
const UNINSTALLED = /: command not found$|: \d+: \S+: not found$/m;
const DENIAL = /"(permissionD|d)ecision"\s*:\s*"(block|deny|ask)"/i;

/**
 * Why a guard that did not block cannot be taken to have allowed the call, if it cannot. One that runs and exits 1
 * has by the convention only reported an error.
 */
export function guardFault(code: number | undefined, stdout: string, stderr: string): string | undefined {
  if (code === undefined || code > 128 || code === 124) return 'It ran out of time, or was killed.';
  if (code < 0 || code > 124 || (code !== 0 && UNLOADED.test(stderr)) || UNINSTALLED.test(stderr))
    return `It could not start. ${stderr.trim()}`;
  const isGarbled = code !== 0 || attempt(() => JSON.parse(stdout)) === undefined;
  return isGarbled && DENIAL.test(stdout) ? `Its answer has a denial, and is malformed: ${stdout.trim()}` : undefined;
}
