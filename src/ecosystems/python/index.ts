// Python.

import type { Ecosystem } from '../ecosystem.ts';

export const python: Ecosystem = {
  name: 'python',
};
