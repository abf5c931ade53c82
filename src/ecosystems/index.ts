// The one list of ecosystems.

import { cFamily } from './c-family/index.ts';
import type { Ecosystem } from './ecosystem.ts';
import { fortran } from './fortran/index.ts';
import { go } from './go/index.ts';
import { javascript } from './javascript/index.ts';
import { julia } from './julia/index.ts';
import { jvm } from './jvm/index.ts';
import { others } from './others/index.ts';
import { python } from './python/index.ts';
import { r } from './r/index.ts';
import { ruby } from './ruby/index.ts';
import { rust } from './rust/index.ts';
import { shell } from './shell/index.ts';

/** Detected checks come in this order. */
export const ECOSYSTEMS: Ecosystem[] = [
  javascript,
  python,
  rust,
  go,
  jvm,
  cFamily,
  fortran,
  r,
  julia,
  ruby,
  shell,
  others,
];
