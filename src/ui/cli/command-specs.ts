// The commands and their flags, as data: parsing and help both read this.

export interface Flag {
  /** What it takes, if anything. */
  value?: string;
  help: string;
  short?: string;
  repeatable?: true;
  /** The setting that it overrides. */
  field?: string;
  numeric?: true;
}

export interface CommandSpec {
  /** Their names, with spaces between. */
  operand?: string;
  help: string;
  flags: Record<string, Flag>;
}

const TASK_FLAGS: Record<string, Flag> = {
  contract: { value: 'FILE', help: 'A contract, in YAML or JSON' },
  check: { value: 'CMD', repeatable: true, field: 'checks', help: 'Must pass; default: detected' },
  model: {
    value: 'PROVIDER/ID',
    short: 'm',
    field: 'models.work',
    help: 'Such as ollama/qwen3-coder, or ASSAY_MODEL',
  },
  'base-url': { value: 'URL', field: 'baseUrl', help: 'Such as http://127.0.0.1:8080/v1' },
  'context-window': {
    value: 'TOKENS',
    field: 'contextWindow',
    numeric: true,
    help: 'Default: asked of a local server',
  },
  sandbox: { value: 'none', help: 'Run with no sandbox; the record says so' },
};

const ACCESS_FLAGS: Record<string, Flag> = {
  'allow-host': { value: 'HOST[:PORT]', repeatable: true, field: 'allow.hosts', help: 'May be connected to' },
  'allow-env': { value: 'NAME', repeatable: true, field: 'allow.env', help: 'A variable to pass in, masked' },
  'allow-read': {
    value: 'PATH',
    repeatable: true,
    field: 'allow.read',
    help: 'May be read; or a withheld file, for the checks alone',
  },
  'allow-write': {
    value: 'FOLDER',
    repeatable: true,
    field: 'allow.write',
    help: 'May be written to, with no copy kept',
  },
};

const EVIDENCE_FLAGS: Record<string, Flag> = {
  scope: { value: 'GLOB', repeatable: true, field: 'scope', help: 'What may change; default: all' },
  protect: { value: 'GLOB', repeatable: true, field: 'protect', help: 'What may not change' },
  prove: { help: 'Ask for a test that fails before, and passes after' },
  'no-prove': { help: 'Ask for none: the work should change no behaviour' },
  'seed-bugs': { value: 'N', field: 'seedBugs', numeric: true, help: 'See which of N small faults the checks miss' },
  'review-model': { value: 'PROVIDER/ID', field: 'models.review', help: 'A reviewer, who can only lower the verdict' },
};

const RUN_FLAGS: Record<string, Flag> = {
  ...TASK_FLAGS,
  ...EVIDENCE_FLAGS,
  ...ACCESS_FLAGS,
  'judge-model': {
    value: 'PROVIDER/ID',
    field: 'models.judge',
    help: 'Decides requests that your config makes grantable',
  },
  plan: { help: 'Plan first, and check each step before the next' },
  'plan-model': { value: 'PROVIDER/ID', field: 'models.plan', help: 'Plans, and takes over work that keeps failing' },
  'explore-model': { value: 'PROVIDER/ID', field: 'models.explore', help: 'Answers the questions that are delegated' },
  'best-of': { value: 'N', field: 'bestOf', numeric: true, help: 'Separate attempts; repeat -m to vary the model' },
  parallel: { value: 'N', help: 'Candidates or tasks at a time; default: 4' },
  'max-turns': { value: 'N', field: 'budget.turns', numeric: true, help: 'Requests to the model; default: 200' },
  'max-cost': { value: 'USD', field: 'budget.cost', numeric: true, help: 'The most to spend, or none; default: 20' },
  'max-time': { value: 'DURATION', field: 'budget.time', help: 'Such as 90s, 10m or 1h30m' },
  attempts: { value: 'N', field: 'budget.attempts', numeric: true, help: 'Claims to be done; default: 3' },
  'in-place': { help: 'Edit the checkout itself, not a private copy' },
  apply: { help: 'Apply the patch if it is verified' },
  'dry-run': { help: 'Show the contract, checks and sandbox, and stop' },
  json: { help: 'Print the result as JSON, and nothing else' },
  events: { help: 'Print events as JSON Lines, the result last' },
};

export const TEMPORAL_FLAGS: Record<string, Flag> = {
  temporal: { value: 'ADDRESS', help: 'The Temporal server, as HOST:PORT' },
  remote: { value: 'URL', help: 'The git repository that carries trees and records' },
  namespace: { value: 'NAME', help: "Temporal's namespace; default: default" },
  queue: { value: 'NAME', help: 'The task queue; default: assay' },
};

const flagsOfRun = (...names: string[]): Record<string, Flag> =>
  Object.fromEntries(names.map((name) => [name, RUN_FLAGS[name] as Flag]));

const json: Flag = { help: 'Print JSON' };

const LAB_FLAGS: Record<string, Flag> = {
  repeat: { value: 'N', help: 'Trials of each task; default: 1, or 3 to tune or test rules' },
  only: { value: 'GLOB', repeatable: true, help: 'Only tasks with this name or tag' },
  with: { value: 'FILE', repeatable: true, help: 'Settings to try, over those of your config' },
  without: { value: 'TOOL|RULE', repeatable: true, help: 'Leave out a tool, or a rule by its id' },
  blind: { help: 'Held-out checks only score; the run never meets them' },
  out: { value: 'FOLDER', help: 'For the trials and the report; keeps those that it has' },
  parallel: { value: 'N', help: 'Trials at a time; default: 4' },
  spend: { value: 'USD', help: 'Start no trial once this much is spent in all' },
  ...flagsOfRun('model', 'base-url', 'context-window', 'sandbox', 'plan', 'plan-model', 'review-model'),
  ...flagsOfRun('max-turns', 'max-cost', 'max-time', 'attempts', 'prove', 'no-prove'),
  ...ACCESS_FLAGS,
  json,
};

export const COMMANDS = {
  run: {
    operand: 'GOAL',
    help: 'Take one task to a verdict, in a private copy',
    flags: RUN_FLAGS,
  },
  ask: {
    operand: 'QUESTION',
    help: 'A read-only answer, with its citations checked',
    flags: {
      ...flagsOfRun('contract', 'model', 'base-url', 'context-window', 'sandbox'),
      ...ACCESS_FLAGS,
      ...flagsOfRun('max-turns', 'max-cost', 'max-time', 'attempts', 'json', 'events'),
    },
  },
  resume: {
    operand: 'RUN',
    help: 'Carry on with a run, with its own settings',
    flags: {
      message: { value: 'TEXT', help: 'Redirect it; this also renews its attempts' },
      ...flagsOfRun(
        ...Object.keys(RUN_FLAGS).filter((name) => !['plan', 'best-of', 'in-place', 'dry-run'].includes(name)),
      ),
      ...TEMPORAL_FLAGS,
    },
  },
  steer: {
    operand: 'RUN',
    help: 'Redirect, pause or cancel a run that is going',
    flags: {
      message: { value: 'TEXT', help: 'Goes to the model, and stays in its context' },
      pause: { help: 'Wait, once the step in hand has ended' },
      continue: { help: 'End a pause' },
      cancel: { help: 'Stop it; it can be resumed' },
      json,
    },
  },
  verify: {
    help: 'Judge a change, whoever wrote it; needs no model',
    flags: {
      base: { value: 'REV', help: 'Start from the merge base with it; default: HEAD' },
      head: { value: 'REV', help: 'The change; default: the working tree' },
      ...flagsOfRun('contract', 'check'),
      ...EVIDENCE_FLAGS,
      ...ACCESS_FLAGS,
      ...flagsOfRun('base-url', 'context-window', 'max-cost', 'max-time', 'sandbox', 'json', 'events'),
      hook: { value: 'claude', help: "Answer as that agent's stop hook" },
      'hide-held-out': { help: 'Keep held-out checks out of the progress and the packet' },
    },
  },
  fleet: {
    operand: 'FILE',
    help: 'Many contracts, merged into one checked patch',
    flags: {
      ...flagsOfRun(...Object.keys(RUN_FLAGS).filter((name) => !['contract', 'best-of', 'in-place'].includes(name))),
      ...TEMPORAL_FLAGS,
    },
  },
  worker: {
    help: "Take fleets' tasks from a Temporal queue",
    flags: {
      ...TEMPORAL_FLAGS,
      parallel: { value: 'N', help: 'Tasks at a time; default: 1' },
      ...flagsOfRun('model', 'base-url', 'context-window', 'sandbox'),
      ...ACCESS_FLAGS,
    },
  },
  eval: {
    operand: 'SUITE',
    help: 'Score the harness and a model on a suite of tasks',
    flags: {
      compare: { value: 'REPORT', help: 'Set it against an earlier one; SUITE may be a report too' },
      agent: { value: 'CMD', help: "Score another agent's command instead" },
      rules: { help: 'Leave out each rule in turn, to see which still help' },
      validate: { help: 'Test each task against its reference solution' },
      'from-commit': { value: 'REV', repeatable: true, help: 'Add a task from a fix in this repository' },
      'from-swe-bench': { value: 'FILE', help: "Add SWE-bench's instances of this repository as tasks" },
      instance: { value: 'ID', repeatable: true, help: 'With --from-swe-bench: only this one' },
      ...flagsOfRun('check'),
      ...LAB_FLAGS,
    },
  },
  tune: {
    operand: 'SUITE',
    help: "Search the harness's settings, and propose a diff",
    flags: {
      aim: { value: 'solved|tokens|cost', help: 'What to better; default: solved' },
      proposer: { value: 'PROVIDER/ID', help: 'Reads failed traces and proposes; default: the worker' },
      cascade: { value: 'PROVIDER/ID', repeatable: true, help: 'A model that a candidate may escalate to' },
      rounds: { value: 'N', help: 'Candidates to try; default: 5' },
      trials: { value: 'N', help: 'The most trials in all' },
      seed: { value: 'N', help: 'Decides which tasks are held back; default: 1' },
      ...LAB_FLAGS,
    },
  },
  learn: {
    operand: 'RUN',
    help: 'Why a run failed or was costly, and a lasting remedy',
    flags: {
      diff: { help: 'Print only the remedy, for `git apply`' },
      case: { value: 'SUITE', help: 'Keep its task in this suite, as an eval case' },
      all: { help: 'The causes that recur, over all runs of this repository' },
      model: { ...(TASK_FLAGS.model as Flag), help: 'Have this model write the remedy' },
      ...flagsOfRun('base-url', 'context-window'),
      json,
    },
  },
  demo: {
    help: 'See it work on an example, with a scripted model',
    flags: flagsOfRun('sandbox', 'json', 'events'),
  },
  list: { help: 'The runs of this repository, newest first', flags: { json } },
  show: {
    operand: 'RUN',
    help: "A run's review packet; default: the latest run",
    flags: {
      json: { help: 'The result, as JSON' },
      markdown: { help: 'The packet, as Markdown' },
      diff: { help: 'The patch' },
      trace: { help: 'Each step, a line each' },
      events: { help: "The ledger's events" },
      context: { help: 'What filled the window, and what the cache saved' },
      html: { value: 'FILE', help: 'Write the review page, as one file' },
      annotations: { help: 'Reasons and findings, as GitHub Actions commands' },
      'hide-held-out': { help: 'Of a held-out check, say only whether it passed' },
    },
  },
  apply: {
    operand: 'RUN',
    help: "Put a run's patch into the checkout, all or none",
    flags: {
      branch: { value: 'NAME', help: 'Commit it on a new branch instead' },
      force: { help: 'Apply it though it is not verified' },
      reason: { value: 'TEXT', help: 'Why it was forced, for the record' },
      json,
    },
  },
  audit: {
    operand: 'RUN|PATH',
    help: 'Check a record, or a bundle, against its seal',
    flags: {
      rerun: { help: 'Also run its checks again, from the record' },
      key: { value: 'FILE', help: 'The public key that must have signed it' },
      'allow-env': { value: 'NAME', repeatable: true, help: 'For --rerun, a credential that the record has masked' },
      ...flagsOfRun('sandbox'),
      json,
    },
  },
  why: { operand: 'FILE', help: "The run that made this file's content", flags: { json } },
  export: {
    operand: 'RUN',
    help: 'A record as one file, for another machine or tool',
    flags: {
      format: { value: 'bundle|atif|otlp|swe-bench', help: 'A bundle is what `assay audit` takes' },
      output: { value: 'FILE', short: 'o', help: 'Default: stdout' },
      instance: { value: 'ID', help: 'For swe-bench: the instance that the run was on' },
    },
  },
  gc: {
    help: "Remove this repository's old runs",
    flags: {
      'older-than': { value: 'DURATION', help: 'Default: 30d, or any age with --keep' },
      keep: { value: 'N', help: 'The newest runs to keep; default: 1' },
      applied: { help: 'Also remove runs that were applied' },
      unapplied: { help: 'Also remove verified patches that were never applied' },
      'dry-run': { help: 'List them, and remove nothing' },
      json,
    },
  },
  lessons: {
    operand: 'ACTION ID',
    help: 'What runs have learnt: list, show, accept, edit, drop',
    flags: { text: { value: 'TEXT', help: 'For edit: the new text; default: open $EDITOR' }, json },
  },
  trust: {
    help: "Show what the project's settings enable, and pin them",
    flags: {
      yes: { short: 'y', help: 'Do not ask. With no terminal, it never does' },
      'dry-run': { help: 'Only show them' },
      revoke: { help: 'End the trust, and any grants for the project' },
      json,
    },
  },
  init: {
    help: 'Write .assay/config.yaml with the detected checks',
    flags: { hook: { value: 'claude', help: "Instead, make `verify` that agent's stop hook" } },
  },
  doctor: {
    help: 'Test git, the sandbox, the model and the checks',
    flags: { ...TASK_FLAGS, ...ACCESS_FLAGS, json },
  },
  acp: {
    help: 'Serve an editor, by the Agent Client Protocol',
    flags: flagsOfRun(
      ...Object.keys(RUN_FLAGS).filter((name) => !/^(in-place|best-of|parallel|apply|dry-run|json|events)$/.test(name)),
    ),
  },
  completions: { operand: 'bash|zsh|fish', help: 'Print the script for a shell', flags: {} },
} satisfies Record<string, CommandSpec>;

export type CommandName = keyof typeof COMMANDS;
