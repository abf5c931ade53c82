// The tokens of Fortran, for which npm has no grammar.

import type { Language, Lexicon } from '../../syntax/tree.ts';
import { idioms } from './idioms.ts';

const freeForm: Lexicon = { comment: /!.*/, string: /"(?:[^"\n]|"")*"?|'(?:[^'\n]|'')*'?/ };

const fortran: Language = {
  name: 'fortran',
  extensions: ['f90', 'f95', 'f03', 'f08'],
  syntax: freeForm,
  idioms,
  testing: { random: /^random_number$/i, clock: /^system_clock$/i },
  directive: /^.(\$|DIR\$|GCC\$)/i,
  syntaxCheck: () => ({
    command: 'LC_ALL=C gfortran -fsyntax-only -w -cpp -ffree-line-length-none -fmax-errors=1 -J "$(mktemp -d)" "$FILE"',
    error: /:(\d+):\d+:\n[\s\S]*^Error: (?:Syntax error|Expected|Missing|Invalid character|Unclassifiable)/m,
  }),
};

export const languages: Language[] = [
  fortran,
  // In fixed form, a mark in the first column makes the line a comment.
  {
    ...fortran,
    name: 'fortran-77',
    extensions: ['f', 'for', 'f77'],
    syntax: { ...freeForm, comment: /!.*|^(?:\*|c(?!all\b|ontains\b)).*/ },
  },
];
