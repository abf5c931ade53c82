// Fortran.

import type { Ecosystem } from '../ecosystem.ts';

export const fortran: Ecosystem = {
  name: 'fortran',
};
