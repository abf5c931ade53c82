// R.

import type { Ecosystem } from '../ecosystem.ts';
import { named } from '../patterns.ts';

export const r: Ecosystem = {
  name: 'r',
  packages: { manifest: named(/DESCRIPTION/) },
  tools: { interpreter: /Rscript/, versions: [{ usedBy: /\bRscript\b/, command: 'Rscript --version' }] },
  variables: { folders: ['R_HOME', 'R_LIBS', 'R_LIBS_USER'] },
  ignored: { dependencies: { path: named(/renv\/library/) } },
};
