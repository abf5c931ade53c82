import type { ContractFile } from './contract.ts';

/** The grants and hooks that flags, a contract or a fleet's `task` gave to one run, as against those of a config file. */
export interface Given extends Pick<ContractFile, 'allow' | 'hooks' | 'afterEdit'> {
  file?: string;
  task?: string;
}
