// A secret was written to a file. The tree has a mask in its place, so the patch is not what the agent wrote.

import { listSome } from '../../util/text.ts';
import type { Rule } from './rule.ts';

export const writtenSecretsRule: Rule = {
  name: 'written-secrets',
  examine({ workspace }) {
    const masked = workspace.maskedFiles();
    if (masked.length === 0) return {};
    const message = `A secret was written to ${listSome(masked)}. The patch has a mask in its place.`;
    return { reasons: [{ code: 'suspect-change', message }] };
  },
};
