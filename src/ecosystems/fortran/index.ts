// Fortran. Its builds are mostly CMake's or make's.

import type { Ecosystem } from '../ecosystem.ts';
import { named } from '../patterns.ts';
import { languages } from './language.ts';

export const fortran: Ecosystem = {
  name: 'fortran',
  languages,
  packages: { manifest: named(/fpm\.toml/) },
  tools: {
    versions: [{ usedBy: /\b(gfortran|c?make)\b/, command: 'gfortran --version' }],
    buildError: /^Error: .* at \(1\)/m,
  },
  variables: { passed: ['FC', 'F77', 'F90', 'FFLAGS'] },
};
