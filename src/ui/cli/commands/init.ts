// `assay init`: writes the project's config, or installs the stop hook.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { addClaudeHook } from '../../../config/claude-hook.ts';
import { initProject } from '../../../config/init.ts';
import { locatePlaces, type Places } from '../../../config/places.ts';
import { SetupError } from '../../../util/errors.ts';
import { plainText } from '../../../util/text.ts';
import type { Args } from '../args.ts';
import { writeOut } from '../output.ts';

export async function init(args: Args): Promise<number> {
  const places = locatePlaces(process.cwd(), process.env);
  const lines = wantsHook(args) ? await writeHook(places) : writeConfig(places);
  writeOut(`${plainText(lines.join('\n'))}\n`);
  return 0;
}

export function wantsHook(args: Args): boolean {
  const agent = args.value('hook');
  if (agent !== undefined && agent !== 'claude') throw new SetupError(`--hook takes only "claude", not "${agent}".`);
  return agent !== undefined;
}

async function writeHook(places: Places): Promise<string[]> {
  const { file, isNew } = await addClaudeHook(places);
  const isOnPath = (process.env.PATH ?? '').split(delimiter).some((folder) => existsSync(join(folder, 'assay')));
  return [
    isNew ? `Added the stop hook to ${file}` : `${file} has the stop hook already, and was left as it is.`,
    'When Claude Code ends a turn that changed files, `assay verify` judges them, and a failed verdict sends it back.',
    'The checks are those of the committed .assay/config.yaml, or else the detected ones. `assay verify` tries them.',
    ...(isOnPath ? [] : ["There is no `assay` on your PATH, and the hook needs it. Run `npm link` in assay's folder."]),
  ];
}

function writeConfig(places: Places): string[] {
  const checks = initProject(places);
  const found = checks?.length
    ? checks.map(({ run }) => `  check: ${run}`)
    : ['  No check was detected. Add your test command to it.'];
  return [
    ...(checks
      ? [`Wrote ${places.projectConfig}`, ...found]
      : [`${places.projectConfig} is already there, and was left as it is.`]),
    '',
    `Your model is set with --model, with ASSAY_MODEL, or in ${places.userConfig}:`,
    '  models: { work: ollama/qwen3-coder }',
    'Then `assay doctor` tests the set-up.',
  ];
}
