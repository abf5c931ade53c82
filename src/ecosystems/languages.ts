// Which language a file is in.

import type { Language } from '../syntax/tree.ts';
import { languages as cFamily } from './c-family/language.ts';
import { languages as fortran } from './fortran/language.ts';
import { languages as go } from './go/language.ts';
import { languages as javascript } from './javascript/language.ts';
import { languages as julia } from './julia/language.ts';
import { languages as jvm } from './jvm/language.ts';
import { languages as others } from './others/language.ts';
import { languages as python } from './python/language.ts';
import { languages as r } from './r/language.ts';
import { languages as rust } from './rust/language.ts';
import { languages as shell } from './shell/language.ts';

export const LANGUAGES: Language[] = [
  javascript,
  python,
  rust,
  go,
  jvm,
  cFamily,
  fortran,
  r,
  julia,
  shell,
  others,
].flat();

/** By its extension, or with none by the `#!` line of its text. */
export function languageOf(path: string, text = ''): Language | undefined {
  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase();
  if (extension) return LANGUAGES.find(({ extensions }) => extensions.includes(extension));
  const words = /^#!(.{0,200})/.exec(text)?.[1]?.split(/[\s/]+/) ?? [];
  return LANGUAGES.find(({ interpreters }) => words.some((word) => interpreters?.test(word)));
}
