// Changed files that the rules about source could not read.

import type { Rule } from './rule.ts';

const TOO_LARGE = 'It was too large to be read for suspect code or weakened tests.';

export const unreadFilesRule: Rule = {
  name: 'unread-files',
  examine: ({ change }) => ({
    notExamined: change.unread.map((path) => ({ path, cause: 'cap', message: TOO_LARGE })),
  }),
};
