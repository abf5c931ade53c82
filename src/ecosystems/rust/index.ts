// Rust.

import type { Ecosystem } from '../ecosystem.ts';

export const rust: Ecosystem = {
  name: 'rust',
};
