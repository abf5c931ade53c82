// What a run's policy needs from outside: the person's ceilings, their variables, and their hooks.

import { grantToProject, vetAllow } from '../config/allow.ts';
import { refuseRemote } from '../config/locality.ts';
import { SetupError } from '../core/errors.ts';
import type { ModelChoice } from '../core/model.ts';
import { endpointOf } from '../models/providers.ts';
import type { Authority } from '../run/rig.ts';
import type { Task } from './parts.ts';

export const authorityOf = ({ places, env, contract, grantable }: Task): Omit<Authority, 'person' | 'enforce'> => ({
  grantable,
  variable: (name) => env[name],
  vet: (given) =>
    vetAllow(
      given,
      places,
      contract.checks.flatMap(({ hidden }) => hidden ?? []),
    ),
  keep: (allow) => grantToProject(places, allow),
  runHook: async (job) => (await import('../sandbox/hook.ts')).hookRunner(env, places.repository)(job),
});

/** Every role is tested before any model is opened, since opening one may already ask its server something. */
export function keepLocal({ contract, choices, localHosts, places, custom, env }: Task): void {
  if (contract.sensitivity !== 'local') return;
  for (const [role, choice] of Object.entries(choices) as [string, ModelChoice | undefined][])
    if (custom?.model && choice?.name === custom.model.name) {
      if (!custom.model.isLocal)
        throw new SetupError(`This work is \`sensitivity: local\`, and ${choice.name} lacks \`isLocal\`.`);
    } else if (choice && !choice.script)
      refuseRemote(
        `the ${role} model, ${choice.name},`,
        endpointOf(choice, env).baseUrl,
        localHosts,
        places.userConfig,
      );
}
