// JavaScript and TypeScript.

import type { Ecosystem } from '../ecosystem.ts';

export const javascript: Ecosystem = {
  name: 'javascript',
};
