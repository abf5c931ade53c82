// Shell scripts and Makefiles.

import type { Ecosystem } from '../ecosystem.ts';

export const shell: Ecosystem = {
  name: 'shell',
};
