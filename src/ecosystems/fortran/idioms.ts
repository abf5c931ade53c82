// What Fortran's operators and well-known names mean.

import { C_OPERATORS, type Idioms } from '../../syntax/idioms.ts';

export const idioms: Partial<Idioms> = {
  operators: [
    { ...C_OPERATORS, '!=': '/=', '&&': '.and.', '||': '.or.', '!': '.not.', '%': undefined },
    { '==': '.eq.', '!=': '.ne.', '<': '.lt.', '<=': '.le.', '>': '.gt.', '>=': '.ge.' },
  ],
  definingWords: /^(module|program|interface|type|subroutine|function)$/i,
};
