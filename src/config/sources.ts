// The files that settings come from, and how far each is believed.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { type Budget, ContractFile, DEFAULT_BUDGET } from '../core/contract.ts';
import { SetupError } from '../core/errors.ts';
import { isEnvFile, isInside } from '../core/paths.ts';
import { asAtBase, type Places, realPath } from './places.ts';
import { ConfigFile, isMapping, LATER_FIELDS, validate } from './validate.ts';

/** A cloned repository may say what runs inside the sandbox, and may tighten limits. `services` is refused as not built. */
const PROJECT_MAY_SET = [
  '$schema',
  'version',
  'checks',
  'setup',
  'build',
  'services',
  'budget',
  'scope',
  'protect',
  'artifacts',
  'seedBugs',
];

// The YAML parser is loaded only when there is a file to read.
const read = async (file: string): Promise<unknown> => (await import('./document.ts')).readDocument(file);

export const readContract = async (places: Places, file: string): Promise<ContractFile> =>
  anchored(validate(ContractFile, await read(asAtBase(places, file)), file), file);

export async function readUserConfig({ userConfig }: Places): Promise<ConfigFile> {
  return existsSync(userConfig) ? anchored(validate(ConfigFile, await read(userConfig), userConfig), userConfig) : {};
}

/** `hidden` and `expect.file` are relative to the file that names them. */
function anchored<Fields extends ContractFile>(fields: Fields, file: string): Fields {
  const absolute = (path: string): string => {
    const joined = resolve(dirname(file), path);
    // Its own name stays, link or not, since that is what a change would edit.
    return join(realPath(dirname(joined)), joined.slice(dirname(joined).length));
  };
  for (const check of fields.checks ?? []) {
    if (typeof check === 'string') continue;
    if (check.hidden) check.hidden = absolute(check.hidden);
    if (check.expect?.file) check.expect.file = absolute(check.expect.file);
  }
  return fields;
}

/** What the project's file may set, given the user's own, and the names of what it may not. */
export async function readProjectConfig(
  places: Places,
  user: ConfigFile,
): Promise<{ project: ContractFile; ignored: string[] }> {
  const { projectConfig, repository, baseFiles: root = repository } = places;
  const source = root + projectConfig.slice(repository.length);
  if (!existsSync(source)) return { project: {}, ignored: [] };
  if (!isInside(realpathSync(source), root)) {
    throw new SetupError(`${projectConfig} is a link that leaves the repository. Put the file itself there.`);
  }
  const document = await read(source);
  const asksForProof = isMapping(document) && document.prove === true;
  const needsTrust = [...Object.keys(ConfigFile.entries), ...(LATER_FIELDS[''] ?? [])].filter(
    (name) =>
      !(PROJECT_MAY_SET.includes(name) || (name === 'prove' && asksForProof)) ||
      (name === 'scope' && user.scope?.length),
  );
  const ignored = isMapping(document) ? needsTrust.filter((name) => name in document && delete document[name]) : [];
  const project = anchored(validate(ConfigFile, document, projectConfig), projectConfig);
  for (const { hidden, expect } of (project.checks ?? []).filter((check) => typeof check !== 'string')) {
    const path = hidden ?? expect?.file;
    const real = path && realPath(asAtBase(places, path));
    if (
      real &&
      (hidden ||
        ![root, repository].some((folder) => isInside(real, folder)) ||
        isEnvFile(real) ||
        real.includes('/.git/'))
    )
      throw new SetupError(
        `${projectConfig} names ${path}. A project's file can name only the repository's own files, and no held-out folder. Use a contract.`,
      );
  }

  const ceiling = { ...DEFAULT_BUDGET, ...user.budget };
  for (const [name, value] of Object.entries(project.budget ?? {}) as [keyof Budget, number][]) {
    if (value <= (ceiling[name] ?? Number.POSITIVE_INFINITY)) continue;
    delete project.budget?.[name];
    ignored.push(`budget.${name}`);
  }
  return { project, ignored };
}
