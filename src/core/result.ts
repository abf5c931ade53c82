import type { Usage } from './model.ts';

export const EXIT_CODES = { verified: 0, failed: 1, 'needs-review': 3, blocked: 4, stopped: 5 } as const;

export type Verdict = keyof typeof EXIT_CODES;

export interface Reason {
  code:
    | 'check-failed'
    | 'check-did-not-run'
    | 'out-of-scope'
    | 'no-checks'
    | 'no-change'
    | 'gave-up'
    | 'budget'
    | 'provider'
    | 'interrupted';
  message: string;
}

export interface Judgement {
  verdict: Verdict;
  reasons: Reason[];
}

export type SandboxKind = 'bubblewrap' | 'seatbelt' | 'none';

/** What `--json` prints. Programs depend on it, so fields are only ever added. */
export interface Result extends Judgement {
  version: 1;
  run: string;
  summary: string;
  changed: string[];
  checks: { name: string; ran: boolean; passed: boolean; passedBefore: boolean | null }[];
  proof: string[];
  usage: Usage;
  harness: { version: string; models: { work: string }; sandbox: SandboxKind; attempts: number; turns: number };
  record: string;
}
