// Go.

import type { Ecosystem } from '../ecosystem.ts';

export const go: Ecosystem = {
  name: 'go',
};
