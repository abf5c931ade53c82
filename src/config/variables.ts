// The settings that the environment can give.

import { ContractFile } from '../schema/contract.ts';
import { SetupError } from '../util/errors.ts';
import { intendedName } from './files/spelling.ts';
import { validate } from './files/validate.ts';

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
