// R.

import type { Ecosystem } from '../ecosystem.ts';

export const r: Ecosystem = {
  name: 'r',
};
