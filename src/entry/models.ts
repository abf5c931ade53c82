import { chosenCost } from '../core/contract.ts';
import { SetupError } from '../core/errors.ts';
import { type Model, type ModelChoices, providerOf } from '../core/model.ts';
import { CREDENTIAL, type Secrets } from '../core/secrets.ts';
import { maskUrls } from '../core/text.ts';
import { customHeaders, headerSecrets } from '../models/headers.ts';
import type { RunParts } from '../run/run.ts';
import { keepLocal } from './authority.ts';
import { all, openModel, type Task } from './parts.ts';

export async function openModels(task: Task, signal: AbortSignal): Promise<RunParts['models']> {
  const { choices, places, contract } = task;
  const hasAgent = places.baseFiles === undefined;
  keepLocal(task);
  const [work, plan, review, judge] = await all([
    hasAgent ? openModel(task, choices.work, signal) : undefined,
    hasAgent && choices.plan?.name !== choices.work?.name
      ? choices.plan && openModel(task, choices.plan, signal)
      : undefined,
    choices.review && openModel(task, choices.review, signal),
    choices.judge && openModel(task, choices.judge, signal),
  ]);
  const isUnpriced = (model?: Model): boolean => chosenCost(contract) !== undefined && model?.pricing() === 'unknown';
  const unpriced = [work, plan, review, judge].find(isUnpriced);
  if (!unpriced) return { work, plan, review, judge };
  const price = `prices: { ${JSON.stringify(unpriced.name)}: { input: 3, output: 15 } }`;
  throw new SetupError(
    `A cost budget cannot hold, as the price of ${unpriced.name} is not known. Give it in dollars per million tokens in ${places.userConfig}:\n  ${price}`,
  );
}

/** A hook on the host has these variables, and could print them. A plain label is left, as masking it would garble files. */
export function maskHeaders({ choices, env }: Task, secrets: Secrets): void {
  for (const choice of Object.values(choices))
    for (const [name, value] of headerSecrets(customHeaders(providerOf(choice?.name), env)))
      if (!name.startsWith('anthropic-') && (CREDENTIAL.test(name) || (value.length >= 12 && /\d/.test(value))))
        secrets.add(name.replaceAll('-', '_'), value);
}

/** A record may be handed to others. */
export const masked = (choices: ModelChoices): ModelChoices =>
  JSON.parse(JSON.stringify(choices, (key, value) => (key === 'baseUrl' && value ? maskUrls(value) : value)));
