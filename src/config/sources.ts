// The files that settings come from, and how far each is believed.
import { existsSync, realpathSync } from 'node:fs';
import { type Budget, ContractFile, DEFAULT_BUDGET } from '../core/contract.ts';
import { SetupError } from '../core/errors.ts';
import { isInside } from '../core/paths.ts';
import type { Places } from './places.ts';
import { ConfigFile, isMapping, LATER_FIELDS, validate } from './validate.ts';

/** A cloned repository may say what runs inside the sandbox, and may tighten limits. `services` is refused as not built. */
const PROJECT_MAY_SET = ['$schema', 'version', 'checks', 'setup', 'build', 'services', 'budget', 'scope', 'protect'];

// The YAML parser is loaded only when there is a file to read.
const read = async (file: string): Promise<unknown> => (await import('./document.ts')).readDocument(file);

export const readContract = async (file: string): Promise<ContractFile> =>
  validate(ContractFile, await read(file), file);

export async function readUserConfig({ userConfig }: Places): Promise<ConfigFile> {
  return existsSync(userConfig) ? validate(ConfigFile, await read(userConfig), userConfig) : {};
}

/** What the project's file may set, given the user's own, and the names of what it may not. */
export async function readProjectConfig(
  { projectConfig, repository }: Places,
  user: ConfigFile,
): Promise<{ project: ContractFile; ignored: string[] }> {
  if (!existsSync(projectConfig)) return { project: {}, ignored: [] };
  if (!isInside(realpathSync(projectConfig), repository)) {
    throw new SetupError(`${projectConfig} is a link that leaves the repository. Put the file itself there.`);
  }
  const document = await read(projectConfig);
  const needsTrust = [...Object.keys(ConfigFile.entries), ...(LATER_FIELDS[''] ?? [])].filter(
    (name) => !PROJECT_MAY_SET.includes(name) || (name === 'scope' && user.scope?.length),
  );
  const ignored = isMapping(document) ? needsTrust.filter((name) => name in document && delete document[name]) : [];
  const project = validate(ConfigFile, document, projectConfig);

  const ceiling = { ...DEFAULT_BUDGET, ...user.budget };
  for (const [name, value] of Object.entries(project.budget ?? {}) as [keyof Budget, number][]) {
    if (value <= (ceiling[name] ?? Number.POSITIVE_INFINITY)) continue;
    delete project.budget?.[name];
    ignored.push(`budget.${name}`);
  }
  return { project, ignored };
}
