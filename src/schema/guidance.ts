// What people have written for the agent, beside the contract.

export interface Instructions {
  file: string;
  text: string;
}

export interface Skill {
  name: string;
  description: string;
  body: string;
  /** Only the person can open it, by its command. */
  isManual: boolean;
  /** Its folder: from the repository's root, or absolute for one of the person's own. */
  path: string;
  /** Of all its files. */
  sha256: string;
  /** The last run that had this skill, if it has changed since. */
  changedSince?: string;
  /** For a skill that the sandbox does not have. */
  files?(): { path: string; bytes: Buffer; isExecutable: boolean }[];
}

export interface Proposal {
  text: string;
  evidence: string;
  run: string;
  /** The SHA-256 of each file that it rests on, by its path from the repository's root. */
  files: Record<string, string>;
}

export interface Lesson extends Proposal {
  id: string;
  status: 'proposed' | 'accepted';
  /** The files that are no longer as they were. */
  stale: string[];
  file: string;
}

/** `use` keeps these names for itself. */
export const RESERVED_NAMES = ['map', 'remember', 'delegate', 'fetch', 'request_access'];
