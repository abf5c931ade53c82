// What a resumed run reads again from its sources: the config's grants and hooks, so that a revoked one does not come
// back, and credentials, for which a record has only masks. A run keeps the grants that it was given itself.

import { statSync } from 'node:fs';
import { describeAllow, howToGrant, mergeAllow, notCoveredBy } from '../schema/access.ts';
import type { Contract, ContractFile, GrantSource } from '../schema/contract.ts';
import type { Started } from '../schema/events.ts';
import { hasMask, secretsOf, unmasked } from '../secrets/in-contract.ts';
import type { Secrets } from '../secrets/masking.ts';
import { listSome, oneLine, shorten } from '../util/text.ts';
import { validateAllow } from './allow.ts';
import { readContract } from './files/sources.ts';
import { readFleet } from './fleet-file.ts';
import type { Places } from './places.ts';

type Privileges = Pick<ContractFile, 'allow' | 'hooks' | 'afterEdit'>;

/** A relative path is made absolute, since a resume may be from another folder. */
export function grantSourceOf({ allow, hooks, afterEdit }: Privileges, places: Places): GrantSource {
  const absolute = (kind: 'read' | 'write'): string[] | undefined =>
    allow?.[kind]?.flatMap((path) => (/^\s*[~/]/.test(path) ? path : validateAllow({ [kind]: [path] }, places)[kind]));
  return { allow: allow && { ...allow, read: absolute('read'), write: absolute('write') }, hooks, afterEdit };
}

/** A contract file that is given again takes the place of what it gave before. */
export function mergeGrantSources(earlier: GrantSource[], now: GrantSource[]): GrantSource[] {
  const kept = earlier.filter(({ file }) => !file || !now.some((source) => source.file === file));
  const distinct = new Map([...kept, ...now].map((source) => [JSON.stringify(source), source]));
  distinct.delete('{}');
  return [...distinct.values()];
}

const commandOf = (item: string | { run: string }): string => (typeof item === 'string' ? item : item.run);

function describePrivileges({ allow, hooks = {}, afterEdit = [] }: Contract): string[] {
  const commands = Object.values(hooks).flatMap((groups) => groups.flatMap((group) => group.hooks));
  return [
    ...describeAllow(mergeAllow(allow)),
    ...(allow?.setup ?? []).map((host) => `connect to ${host} during setup`),
    ...[...commands.map(({ command }) => command), ...afterEdit.map(commandOf)].map(
      (command) => `run the hook \`${shorten(oneLine(command), 80)}\``,
    ),
  ];
}

/** The notice of what a resumed run has lost, if anything. A record of 0.1.0 does not say what its run was given. */
export function describeRevoked({ contract: then, given }: Started, now: Contract): string[] {
  const kept = describePrivileges(now);
  const lost = describePrivileges(then).filter((privilege) => !kept.includes(privilege));
  if (lost.length === 0) return [];
  if (given) return [`Revoked, removed or no longer trusted, so it will not ${listSome(lost)}.`];
  const grants = notCoveredBy(mergeAllow(then.allow), mergeAllow(now.allow));
  const needsContract = lost.some((privilege) => !describeAllow(grants).includes(privilege));
  const flags = `${howToGrant(grants)}${needsContract ? ' --contract FILE' : ''}`.trim();
  return [
    `The record does not say where its grants and hooks came from, so it will not ${listSome(lost)}. To give that again, resume with ${flags}.`,
  ];
}

interface CredentialSources {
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

export const pickVariables = (names: string[], env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => names.includes(name)));
