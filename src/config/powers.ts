// Grants and hooks at a resume. A run keeps those that it was given itself. The config's are read anew, so that one
// that has been revoked does not come back.
import { beyond, describeAllow, joined } from '../core/access.ts';
import type { Contract, ContractFile } from '../core/contract.ts';
import type { Given } from '../core/given.ts';
import { HOOK_EVENTS } from '../core/hooks.ts';
import { listSome, oneLine, shorten } from '../core/text.ts';
import { vetAllow } from './allow.ts';
import type { Places } from './places.ts';

type Powers = Pick<ContractFile, 'allow' | 'hooks' | 'afterEdit'>;

/** A relative path is made absolute, since a resume may be from another folder. */
export function givenBy({ allow, hooks, afterEdit }: Powers, places: Places): Given {
  const absolute = (kind: 'read' | 'write'): string[] | undefined =>
    allow?.[kind]?.flatMap((path) => (/^\s*[~/]/.test(path) ? path : vetAllow({ [kind]: [path] }, places)[kind]));
  return { allow: allow && { ...allow, read: absolute('read'), write: absolute('write') }, hooks, afterEdit };
}

/** A contract file that is given again takes the place of what it gave before. */
export function withGiven(earlier: Given[], now: Given[]): Given[] {
  const kept = earlier.filter(({ file }) => !file || !now.some((source) => source.file === file));
  const distinct = new Map([...kept, ...now].map((source) => [JSON.stringify(source), source]));
  distinct.delete('{}');
  return [...distinct.values()];
}

const commandOf = (item: string | { run: string }): string => (typeof item === 'string' ? item : item.run);

/** For a record that does not say what the run was given: all that it had, less what is known to be the config's. */
export function presumedGiven({ allow, hooks, afterEdit }: Contract, configs: Powers[]): Given {
  const listed = joined(...configs.map((config) => config.allow));
  const setup = configs.flatMap((config) => config.allow?.setup ?? []);
  const formatters = configs.flatMap((config) => config.afterEdit ?? []).map(commandOf);
  const ownHooks = HOOK_EVENTS.map((event) => {
    const known = configs.flatMap((config) => config.hooks?.[event] ?? []).map((group) => JSON.stringify(group));
    return [event, hooks?.[event]?.filter((group) => !known.includes(JSON.stringify(group)))];
  });
  return {
    allow: allow && { ...beyond(joined(allow), listed), setup: allow.setup.filter((host) => !setup.includes(host)) },
    hooks: hooks && Object.fromEntries(ownHooks),
    afterEdit: afterEdit?.filter(({ run }) => !formatters.includes(run)),
  };
}

function describePowers({ allow, hooks = {}, afterEdit = [] }: Contract): string[] {
  const commands = Object.values(hooks).flatMap((groups) => groups.flatMap((group) => group.hooks));
  return [
    ...describeAllow(joined(allow)),
    ...(allow?.setup ?? []).map((host) => `connect to ${host} during setup`),
    ...[...commands.map(({ command }) => command), ...afterEdit.map(commandOf)].map(
      (command) => `run the hook \`${shorten(oneLine(command), 80)}\``,
    ),
  ];
}

/** The notice of what a resumed run has lost, if anything. */
export function describeRevoked(then: Contract, now: Contract): string[] {
  const kept = describePowers(now);
  const lost = describePowers(then).filter((power) => !kept.includes(power));
  return lost.length > 0 ? [`Revoked, removed or no longer trusted, so it will not ${listSome(lost)}.`] : [];
}
