// Julia.

import type { Ecosystem } from '../ecosystem.ts';
import { named } from '../patterns.ts';

export const julia: Ecosystem = {
  name: 'julia',
  packages: { manifest: named(/Project\.toml/), installInputs: named(/Manifest\.toml/) },
  tools: { interpreter: /julia/, versions: [{ usedBy: /\bjulia\b/, command: 'julia --version' }] },
  variables: { folders: ['JULIA_DEPOT_PATH'] },
  hostFiles: () => ({ stores: ['~/.julia/packages'] }),
};
