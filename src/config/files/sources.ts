// Reads the sources of settings: a contract file, the person's own config, and the environment.

import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ContractFile } from '../../schema/contract.ts';
import { SetupError } from '../../util/errors.ts';
import { realPath } from '../home.ts';
import { type Places, pathAtBase } from '../places.ts';
import { readDocument } from './document.ts';
import { intendedName, refuseMisnamed } from './spelling.ts';
import { ConfigFile, validate } from './validate.ts';

export const readContract = async (places: Places, file: string): Promise<ContractFile> =>
  withAbsolutePaths(validate(ContractFile, await readDocument(pathAtBase(places, file)), file), file);

/** Settings to try out, which hold for whichever repository a task has. */
export const readSettingsLayer = async (file: string): Promise<ContractFile> =>
  withAbsolutePaths(validate(ContractFile, await readDocument(file), file), file);

export async function readUserConfig({ userConfig }: Places): Promise<ConfigFile> {
  refuseMisnamed(userConfig);
  return existsSync(userConfig)
    ? withAbsolutePaths(validate(ConfigFile, await readDocument(userConfig), userConfig), userConfig)
    : {};
}

/** `hidden` and `expect.file` are relative to the file that names them. */
export function withAbsolutePaths<Fields extends ContractFile>(fields: Fields, file: string): Fields {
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

const VARIABLES: Record<string, string> = {
  'models.work': 'ASSAY_MODEL',
  sensitivity: 'ASSAY_SENSITIVITY',
  'budget.cost': 'ASSAY_MAX_COST',
  'budget.turns': 'ASSAY_MAX_TURNS',
  'budget.time': 'ASSAY_MAX_TIME',
};
const LIMITING = ['ASSAY_SENSITIVITY', 'ASSAY_MAX_COST', 'ASSAY_MAX_TURNS', 'ASSAY_MAX_TIME', 'ASSAY_MEMORY'];

export function settingsFromEnv(env: NodeJS.ProcessEnv): ContractFile {
  for (const name of Object.keys(env)) {
    const meant = /^assay/i.test(name) && env[name] && intendedName(name, LIMITING);
    if (meant) throw new SetupError(`The variable ${name} would not be read. Did you mean ${meant}?`);
  }
  const fields: Record<string, unknown> = {};
  for (const [path, name] of Object.entries(VARIABLES)) {
    const [outer = '', inner] = path.split('.');
    const value = env[name]?.trim();
    if (value) fields[outer] = inner ? { ...(fields[outer] as object), [inner]: value } : value;
  }
  return validate(ContractFile, fields, 'The environment', (path) => VARIABLES[path] ?? path);
}
