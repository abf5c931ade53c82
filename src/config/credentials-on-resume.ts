// What a resumed run reads again from its sources: credentials, which a record has only masks for, and the config's
// grants and hooks, so that one that has been revoked does not come back. A run keeps those that it was given itself.

import { statSync } from 'node:fs';
import type { Contract, ContractFile, GrantSource } from '../schema/contract.ts';
import { hasMask, secretsOf, unmasked } from '../secrets/in-contract.ts';
import type { Secrets } from '../secrets/masking.ts';
import { readContract } from './files/sources.ts';
import { readFleet } from './fleet-file.ts';
import type { Places } from './places.ts';

export interface CredentialSources {
  /** The person's and the project's, weakest first. */
  configs: ContractFile[];
  given: GrantSource[];
  /** The variables that the person grants. */
  granted: NodeJS.ProcessEnv;
}

/** A mask whose value is nowhere to be found stays. */
export async function restoreCredentials(
  contract: Contract,
  places: Places,
  { configs, given, granted }: CredentialSources,
): Promise<{ contract: Contract; secrets: Secrets }> {
  const files = await Promise.all(given.map((source) => readAgain(places, source).catch(() => [])));
  const sources = [...configs, ...files.flat()];
  const variables: NonNullable<ContractFile['env']> = Object.assign({}, ...sources.map(({ env }) => env), granted);
  const secrets = await secretsOf({ env: variables }, ...sources.toReversed());
  for (const [name, value] of Object.entries(granted)) secrets.add(name, value);
  const env = Object.entries(contract.env).map(([name, value]) => [
    name,
    hasMask(value) ? String(variables[name] ?? value) : value,
  ]);
  return { contract: unmasked({ ...contract, env: Object.fromEntries(env) }, secrets), secrets };
}

async function readAgain(places: Places, { file, task }: GrantSource): Promise<ContractFile[]> {
  // A pipe has been read already.
  if (!file || !statSync(file).isFile()) return [];
  if (task === undefined) return [await readContract(places, file)];
  const { tasks } = await readFleet(places, file);
  return tasks.find(({ name }) => name === task)?.contracts ?? [];
}

export const onlyNamed = (names: string[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => names.includes(name)));
