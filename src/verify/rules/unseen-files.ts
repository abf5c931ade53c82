// Parts of the change that no check could see: code withheld for its credentials, or a submodule that is not there.

import type { Reason } from '../../schema/result.ts';
import { isCode, suspicionOf } from '../../secrets/credential-files.ts';
import { isGivenToChecks } from '../../state/untracked-files.ts';
import { listSome } from '../../util/text.ts';
import type { Rule, RuleContext } from './rule.ts';

export const unseenFilesRule: Rule = {
  name: 'unseen-files',
  async examine(input) {
    const messages = [...withheldCode(input), ...(await input.workspace.unchecked(input.change.tree))];
    return { reasons: messages.map((message): Reason => ({ code: 'not-checked', message })) };
  },
};

/** Tests that the checks never ran; and for `verify`, any code that a commit of the working tree would have. */
function withheldCode({ state, workspace }: RuleContext): string[] {
  const { judging } = state.started;
  const counts = (path: string): boolean =>
    judging ? judging.head === null && isCode(path) : suspicionOf(path) === 'tests';
  const paths = workspace.withheldFromTree().filter((path) => counts(path) && !isGivenToChecks(state, path));
  if (paths.length === 0) return [];
  return [
    `No check saw ${listSome(paths)}: untracked code with what looks like a credential is withheld. Take that out, or if it is a made-up one, \`git add\` the file.`,
  ];
}
