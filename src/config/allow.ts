// Grants as people and models write them, checked and put in one form.

import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, normalize, resolve } from 'node:path';
import * as v from 'valibot';
import { type Allow, isLocalhost, LEAST_PORT, mergeAllow, parseHost, showHost } from '../schema/access.ts';
import { allowFields } from '../schema/contract.ts';
import { attempt, SetupError } from '../util/errors.ts';
import { isInside } from '../util/paths.ts';
import { shorten } from '../util/text.ts';
import { realPath } from './home.ts';
import type { Places } from './places.ts';

/** They hold the sockets and devices through which a process could become the whole host, as with Docker's. */
const NEVER_GRANTED = ['/run', '/var/run', '/proc', '/sys', '/dev'];
const SOCKET_HOMES = ['.docker', '.colima', '.orbstack', '.rd', '.lima', '.gnupg'];

const THIS_MACHINE = /^(localhost|(127|0)(\.\d+){3}|::1?|::ffff:(7f|0:).*)$/;

export function validateHost(entry: string): string {
  const host = parseHost(entry.trim().replace(/\.(?=:\d+$|$)/, ''));
  if (!host) {
    const meant = URL.canParse(entry) && new URL(entry).host;
    throw new SetupError(
      `"${shorten(entry, 80)}" is not a host. Write ${meant || 'HOST or HOST:PORT, such as registry.npmjs.org, *.example.org or localhost:5432'}.`,
    );
  }
  if (THIS_MACHINE.test(host.name) && !host.port)
    throw new SetupError(`${entry} needs a port, such as localhost:5432. All of this machine is never granted.`);
  if (isLocalhost(host.name) && (host.port as number) < LEAST_PORT)
    throw new SetupError(
      `${entry} cannot be forwarded, as a sandbox can listen on no port under ${LEAST_PORT}. Use a higher one.`,
    );
  return showHost(host);
}

/** Throws a `SetupError` that names what cannot be granted. `heldOut` are folders that must stay unseen. */
export function validateAllow(given: Partial<Allow>, places: Places, heldOut: string[] = []): Allow {
  const { userHome, repository, home, scratchRoot, userConfig } = places;
  const expanded = (entry: string): string =>
    normalize(entry.trim().replace(/^~(?=\/|$)/, userHome)).replace(/(?<=.)\/$/, '');
  const validatePath =
    (kind: 'read' | 'write') =>
    (entry: string): string => {
      const refuse = (why: string): never => {
        throw new SetupError(`allow.${kind} cannot have ${shorten(entry, 200)}: ${why}.`);
      };
      const typed = expanded(entry);
      const inRepository = fileOfRepository(typed, places);
      if ((!isAbsolute(typed) && !inRepository) || /[\p{C}]/u.test(typed))
        refuse('give an absolute path, or that of a file in the repository');
      const path = inRepository ?? realPath(typed);
      const stat = attempt(() => statSync(path));
      if (!stat?.isDirectory() && ((kind === 'write' && !inRepository) || !stat?.isFile()))
        refuse(`there is no such ${kind === 'read' ? 'file or ' : ''}folder`);
      const overlaps = (other: string): boolean => isInside(path, other) || isInside(other, path);
      if (
        [...NEVER_GRANTED, ...SOCKET_HOMES.map((name) => join(realPath(userHome), name))].some(
          (other) => existsSync(other) && overlaps(other),
        )
      )
        refuse("it holds, or lies among, the host's sockets and devices. Name a narrower folder");
      if ([home, scratchRoot, realPath(dirname(userConfig)), ...heldOut.map(realPath)].some(overlaps))
        refuse("it holds, or lies among, assay's own files or held-out ones. Name a narrower folder");
      if (overlaps(repository) && !inRepository)
        refuse('it holds the repository, or lies in its .git. Name a folder beside it, or a file that assay withheld');
      return path;
    };
  const validateVariableName = (name: string): string => {
    if (/^[A-Za-z_]\w*$/.test(name.trim())) return name.trim();
    throw new SetupError(
      `allow.env takes the names of variables, and not "${shorten(name.split('=')[0] ?? '', 60)}…".`,
    );
  };
  const { hosts, env, ...paths } = mergeAllow(given);
  // Inside a folder that the agent can write, it could swap a path for a link. That grant covers them anyway.
  const writable = paths.write.flatMap((entry) => [expanded(entry), realPath(expanded(entry))]);
  const isCovered = (entry: string): boolean => writable.some((folder) => expanded(entry).startsWith(`${folder}/`));
  const read = paths.read.filter((entry) => !isCovered(entry));
  const write = paths.write.filter((entry) => !isCovered(entry));
  return mergeAllow({
    hosts: hosts.map(validateHost),
    env: env.map(validateVariableName),
    read: read.map(validatePath('read')),
    write: write.map(validatePath('write')),
  });
}

/**
 * Such a grant is no mount: it gives the checks a withheld file, or lets the agent change data that is too large to copy.
 * A link keeps its own name, which is the one that the checks will look for.
 */
function fileOfRepository(typed: string, { repository, cwd }: Places): string | undefined {
  return [repository, cwd]
    .map((from) => resolve(from, typed))
    .map((path) => join(realPath(dirname(path)), basename(path)))
    .find(
      (path) =>
        path.startsWith(`${repository}/`) && !/\/\.git(\/|$)/.test(path.slice(repository.length)) && existsSync(path),
    );
}

/** What the person has granted for this project, when a run asked. A path that has since gone, or become a link, is left out. */
export function projectGrants({ grants }: Places): Allow {
  const { version, allow } = attempt(() => JSON.parse(readFileSync(grants, 'utf8'))) ?? {};
  const kept = mergeAllow(version === 1 && v.is(v.object(allowFields), allow) ? allow : undefined);
  const isAsGranted = (path: string): boolean => existsSync(path) && realPath(path) === path;
  return { ...kept, read: kept.read.filter(isAsGranted), write: kept.write.filter(isAsGranted) };
}

export function saveProjectGrants(places: Places, allow: Allow): void {
  mkdirSync(dirname(places.grants), { recursive: true, mode: 0o700 });
  writeFileSync(
    places.grants,
    `${JSON.stringify({ version: 1, allow: mergeAllow(projectGrants(places), allow) }, null, 2)}\n`,
  );
}
