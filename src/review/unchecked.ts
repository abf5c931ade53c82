import type { State } from '../core/state.ts';

/** What a reader might take a verdict to show, and it does not. */
export function notChecked({ started: { contract, sandbox, inPlace }, caveats }: State): string[] {
  const hasChecks = contract.checks.length > 0;
  const statements: [boolean, string][] = [
    [true, 'Whether the change does what the goal asks. A passing check shows only what that check tests.'],
    [
      hasChecks,
      'Whether any test failed before the change, and whether tests were weakened or removed. Read the changes to tests.',
    ],
    [hasChecks, 'Individual tests. Each check was judged by its exit code, and by its failIf if it has one.'],
    [
      contract.setup.length > 0,
      'Anything that setup built from the source. It runs again only when a manifest changes, so that may be from older code; such steps belong in build.',
    ],
    [
      contract.constraints.length > 0,
      `The constraints, which the model was only told: ${contract.constraints.join(' / ')}`,
    ],
    [
      sandbox === 'none',
      'There was no sandbox (--sandbox none). The agent and the checks had all of your access, to this record too.',
    ],
    [
      sandbox === 'none',
      "The copy lay at another path, so an absolute path in an ignored file (an editable install, a build folder) may have led the checks to the checkout's code.",
    ],
    [
      sandbox === 'seatbelt' && inPlace,
      'The checks ran at another path, where an absolute path in an ignored file does not resolve.',
    ],
    [inPlace, 'The run was in place, so any edit that you made meanwhile counts as part of the change.'],
  ];
  return [...statements.flatMap(([applies, text]) => (applies ? [text] : [])), ...caveats];
}
