// Reads a contract file and the person's own config.

import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { ContractFile } from '../../schema/contract.ts';
import { realPath } from '../home.ts';
import { type Places, pathAtBase } from '../places.ts';
import { readDocument } from './document.ts';
import { refuseMisnamed } from './spelling.ts';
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
