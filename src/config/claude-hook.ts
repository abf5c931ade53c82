// assay's own hook in Claude Code's settings: how it is recognised, and how it is installed.

import { existsSync, lstatSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LIMITS } from '../schema/limits.ts';
import { messageOf, SetupError } from '../util/errors.ts';
import { isTooDeep, oneLine } from '../util/text.ts';
import { decodeText } from './files/text.ts';
import { isMapping } from './files/validate.ts';
import { realPath } from './home.ts';
import { mayBeSentToModel, type Places } from './places.ts';
import { PROJECT_FILES } from './trust.ts';

/** How long Claude Code waits for the verdict. */
export const STOP_HOOK_SECONDS = 600;

/** To Claude Code, exit 2 is a block, and that is also what assay gives for a mistyped flag. */
const COMMAND = 'assay verify --hook claude || exit 1';
/** A prompt marks where a turn begins, so that the stop can judge that turn, commits and all. */
const ASSAY_HOOKS = {
  UserPromptSubmit: { type: 'command', command: COMMAND },
  Stop: { type: 'command', command: COMMAND, timeout: STOP_HOOK_SECONDS },
};

/** However the person has since spelt the program, or whatever flags they have added. */
const isAssayHook = (hook: unknown): boolean =>
  isMapping(hook) &&
  typeof hook.command === 'string' &&
  /^[^;&|]{0,1000}\bassay(\.js)?["']?\s+verify\s(.*\s)?--hook[\s=]+claude\b/.test(hook.command);

const hooksIn = (group: unknown): unknown[] => (isMapping(group) && Array.isArray(group.hooks) ? group.hooks : []);

/** A run of assay's verifies its own claims. Groups and events that held nothing else go too. */
export function withoutAssayHooks(events: Record<string, unknown>): Record<string, unknown> {
  const entries = Object.entries(events).flatMap(([event, groups]) => {
    if (!Array.isArray(groups) || !groups.flatMap(hooksIn).some(isAssayHook)) return [[event, groups]];
    const left = groups.flatMap((group) => {
      const hooks = hooksIn(group).filter((hook) => !isAssayHook(hook));
      return hooks.length > 0 ? { ...group, hooks } : [];
    });
    return left.length > 0 ? [[event, left]] : [];
  });
  return Object.fromEntries(entries);
}

export async function addClaudeHook({ repository }: Places): Promise<{ file: string; isNew: boolean }> {
  const file = join(repository, PROJECT_FILES.claude);
  const refusal = (why: string): SetupError => new SetupError(`${file} was left as it is: ${why}`);
  const real = realPath(file);
  const isDangling = lstatSync(file, { throwIfNoEntry: false }) && !existsSync(file);
  if (isDangling || !mayBeSentToModel(real, repository))
    throw refusal('it is a link to no file of this repository. Put the file itself there.');
  const text = existsSync(real) ? await decodeText(readFileSync(real), file) : '';
  let settings: unknown;
  try {
    settings = JSON.parse(text.trim() ? text : '{}');
  } catch (error) {
    throw refusal(
      `it is not JSON, which has no comments or trailing commas. Fix it first. ${oneLine(messageOf(error))}`,
    );
  }
  if (isTooDeep(settings, LIMITS.settingsDepth))
    throw refusal(`it is nested over ${LIMITS.settingsDepth} levels deep. Fix it first.`);
  const hooks = isMapping(settings) ? (settings.hooks ?? {}) : undefined;
  if (!isMapping(settings) || !isMapping(hooks)) throw refusal('it and its `hooks` must be objects. Fix it first.');

  let isNew = false;
  for (const [event, hook] of Object.entries(ASSAY_HOOKS)) {
    const groups = hooks[event] ?? [];
    if (!Array.isArray(groups)) throw refusal(`\`hooks.${event}\` must be a list. Fix it first.`);
    if (groups.flatMap(hooksIn).some(isAssayHook)) continue;
    hooks[event] = [...groups, { hooks: [hook] }];
    isNew = true;
  }
  if (isNew)
    rewriteAtomically(real, `${JSON.stringify({ ...settings, hooks }, null, /^[ \t]+(?=")/m.exec(text)?.[0] ?? 2)}\n`);
  return { file, isNew };
}

/** Whole or not at all, with the line ends and the mode that it had. */
function rewriteAtomically(file: string, text: string): void {
  const mode = statSync(file, { throwIfNoEntry: false })?.mode;
  const lineEnd = mode !== undefined && readFileSync(file).includes('\r\n') ? '\r\n' : '\n';
  const draft = `${file}.${process.pid}`;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(draft, text.replaceAll('\n', lineEnd), { mode, flag: 'wx' });
  renameSync(draft, file);
}
