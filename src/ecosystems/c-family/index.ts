// C, C++ and CUDA, with CMake and Meson.

import type { Ecosystem } from '../ecosystem.ts';

export const cFamily: Ecosystem = {
  name: 'c-family',
};
