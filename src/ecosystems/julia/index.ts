// Julia.

import type { Ecosystem } from '../ecosystem.ts';

export const julia: Ecosystem = {
  name: 'julia',
};
