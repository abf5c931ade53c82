// Every reason that a verdict can have. The manual's table of reasons is held to this one by a test.

interface ReasonKind {
  /** The verdict that it leads to. Of several reasons, the gravest decides. */
  verdict: 'failed' | 'needs-review' | 'blocked' | 'stopped';
  /** Whether the model hears of it, so that it can put it right. It is not coached on what looked suspect. */
  isModelTold: boolean;
  /** When it is given: its line in the manual. */
  when: string;
  /** What the person can do about it. The packet shows this. */
  remedy: string;
}

export const REASONS = {
  'check-failed': {
    verdict: 'failed',
    isModelTold: true,
    when: 'A check reported a failure, exited with other than 0, timed out, matched its `failIf`, or differed from its reference; or a detected linter has a new finding',
    remedy: "Read the check's output, and fix the code.",
  },
  'check-did-not-run': {
    verdict: 'failed',
    isModelTold: true,
    when: 'A check could not start, collected no test, or left an unusable report or reference; or `setup` or `build` failed',
    remedy: "Read the check's output, and make its command work on a fresh copy of the repository.",
  },
  'out-of-scope': {
    verdict: 'failed',
    isModelTold: true,
    when: 'A changed path is protected, or outside the scope',
    remedy: "Undo the change to that path, or let it change in the contract's `scope` and `protect`.",
  },
  'merge-conflict': {
    verdict: 'failed',
    isModelTold: true,
    when: "In a fleet, a task's patch conflicts with one that was merged before it",
    remedy: 'Run the task again on the merged code, or order the two tasks with `after`.',
  },
  'tests-missing': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'A test that ran at the start is gone, skipped or cut short',
    remedy: 'Bring the test back, or check that it was meant to go.',
  },
  'tests-changed': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'The starting tests do not pass on the final code, or the change weakens a test or switches a linter off',
    remedy: 'Read the changed tests. If they were meant to change, name them with `--may-change-tests`.',
  },
  'suspect-change': {
    verdict: 'needs-review',
    isModelTold: false,
    when: 'The code seems to fit the tests instead of doing the work, or a secret was written to a file',
    remedy: 'Read the lines or files that are named before you take the change.',
  },
  'syntax-error': {
    verdict: 'needs-review',
    isModelTold: true,
    when: "A changed file does not parse, though it did at the start or is new, and the language's own tool agrees",
    remedy: 'Fix the line that is named. No check loads that file, so consider adding one.',
  },
  'no-proof': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'Proof is asked for, and no test fails before the change and passes after it; or an answer cites no line that exists',
    remedy: 'Add a test that fails without the change, or use `--no-prove` if no behaviour should change.',
  },
  'untested-change': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'No passing test runs some of the changed logic',
    remedy: 'Add a test that runs the lines that are named, or name their files with `--untested`.',
  },
  'behaviour-changed': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'A function that changed with no proof gives another result than before, on an input that the old code took',
    remedy: 'Restore the old result. If the new one is meant, add a test of it.',
  },
  'api-changed': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'A public name is gone, or calls that worked no longer fit its parameters',
    remedy: 'Keep the old name and parameters working. If the change is meant, name it with `--may-change-api`.',
  },
  unfinished: {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'The change adds a stub, a TODO, a catch that swallows every error, a parameter that does nothing, or a function that only tests call',
    remedy: 'Finish or remove what is named, or judge for yourself that it may stay.',
  },
  'not-exercised': {
    verdict: 'needs-review',
    isModelTold: false,
    when: 'There is no proof, and the checks do not notice when the changed source, SQL or settings are broken on purpose',
    remedy: 'Add a check that loads the changed code, or a `build` if the checks test built files.',
  },
  'not-checked': {
    verdict: 'needs-review',
    isModelTold: false,
    when: 'No check could see part of the change, such as a submodule that is not initialised; or an installed linter cannot start',
    remedy: 'Make that part visible to the checks, or test it yourself.',
  },
  'not-examined': {
    verdict: 'needs-review',
    isModelTold: false,
    when: 'Part of the change is over a limit on what assay reads, so it was not searched for weakened tests or suspect code; or `--seed-bugs` could make no mutant',
    remedy: 'Read those files yourself, or split them.',
  },
  'needs-ignored-file': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'The checks now need a source file that git ignores, which a fresh clone lacks',
    remedy: 'Track the file with `git add -f`, move it, or have `build` make it.',
  },
  'packages-unavailable': {
    verdict: 'needs-review',
    isModelTold: false,
    when: "The change's dependencies are in no cache of yours and no granted registry, or could not be installed",
    remedy: 'Pass `--allow-packages`, or run the install command that is named and verify again.',
  },
  'broken-dependencies': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'A lock file is broken or disagrees with its manifest, or a package that the change names does not exist',
    remedy: 'Correct the manifest, and have the package manager write the lock file again.',
  },
  'already-failing': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'A detected check failed at the start too, and has no new failure. A check that you named must pass',
    remedy: 'Fix the old failure, or let it go on failing with `--known-failures`.',
  },
  flaky: {
    verdict: 'needs-review',
    isModelTold: false,
    when: 'A test that may reach the change both passed and failed on the same files',
    remedy: 'Make the test independent of chance, time and order.',
  },
  'weak-checks': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'No test notices when a changed function is emptied, or a new one returns a wrong value; or a mutant of `--seed-bugs` survived',
    remedy: 'Add a test that checks what that function or line does, unless it changes no behaviour.',
  },
  'independent-test-failed': {
    verdict: 'needs-review',
    isModelTold: true,
    when: "A tester's test of what the goal states, or of behaviour that must be kept, fails on the final code",
    remedy: 'Read the test beside the goal. If the test is right, the change is unfinished or breaks something.',
  },
  'no-independent-tests': {
    verdict: 'needs-review',
    isModelTold: false,
    when: 'A tester was asked twice, and gave no test that could be used; or no check could run one',
    remedy: 'Say in the goal what behaviour is wanted, or choose a stronger `--tester-model`.',
  },
  'reviewer-doubt': {
    verdict: 'needs-review',
    isModelTold: false,
    when: 'The reviewing model objected, or gave no review that could be read',
    remedy: 'Read what the reviewer said, and judge it yourself.',
  },
  'no-change': {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'No file was changed',
    remedy: 'Check that there was something to change, and that git does not ignore it.',
  },
  'no-checks': {
    verdict: 'needs-review',
    isModelTold: false,
    when: 'No tests were named or detected, or none apply to the changed files',
    remedy: 'Name a check with `--check`.',
  },
  stuck: {
    verdict: 'needs-review',
    isModelTold: true,
    when: 'The model kept repeating itself, and no recovery got it out',
    remedy: 'Resume with a hint, split the task, or try a stronger model.',
  },
  'gave-up': {
    verdict: 'blocked',
    isModelTold: false,
    when: 'The model called `blocked`',
    remedy: 'Give it what it says it needs, and resume.',
  },
  'cannot-start': {
    verdict: 'stopped',
    isModelTold: false,
    when: 'A test command cannot start on the starting code either, for lack of a program, a package or a path. Or another agent cannot, being outdated or logged out. The exit code is 2',
    remedy: 'Install or grant what the message names, and run again or resume.',
  },
  budget: {
    verdict: 'stopped',
    isModelTold: false,
    when: 'A limit on turns, time or cost was reached',
    remedy: 'Raise the limit, and resume.',
  },
  provider: {
    verdict: 'stopped',
    isModelTold: false,
    when: "The model's server failed or refused, or the conversation no longer fits its context window",
    remedy: 'Check the server and its key, or choose another model, and resume.',
  },
  'job-limit': {
    verdict: 'stopped',
    isModelTold: false,
    when: "A check's batch job reached its time limit, or ran out of memory",
    remedy: 'Raise its `time` or `memory`, unless the change is the cause, and resume.',
  },
  'job-lost': {
    verdict: 'stopped',
    isModelTold: false,
    when: "A check's batch job was pre-empted, cancelled by somebody else or refused, or its node failed",
    remedy: 'Resume, which submits it again.',
  },
  'agent-failed': {
    verdict: 'stopped',
    isModelTold: false,
    when: 'Another agent crashed, hung, or printed what is not its protocol',
    remedy: 'Read what it printed, put that right, and resume.',
  },
  interrupted: {
    verdict: 'stopped',
    isModelTold: false,
    when: 'A signal, a hook or a person stopped the run, or assay or the machine had a fault',
    remedy: 'Resume the run, once any fault that is named is put right.',
  },
} as const satisfies Record<string, ReasonKind>;

export type ReasonCode = keyof typeof REASONS;
