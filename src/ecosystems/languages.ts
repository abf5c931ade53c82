// Which language a file is in.

import type { Language } from '../syntax/tree.ts';
import { gather } from './lookup.ts';

export const LANGUAGES: Language[] = gather(({ languages }) => languages);

/** By its extension, or with none by the `#!` line of its text. */
export function languageOf(path: string, text = ''): Language | undefined {
  const extension = /\.(\w+)$/.exec(path)?.[1]?.toLowerCase();
  if (extension) return LANGUAGES.find(({ extensions }) => extensions.includes(extension));
  const words = /^#!(.{0,200})/.exec(text)?.[1]?.split(/[\s/]+/) ?? [];
  return LANGUAGES.find(({ interpreters }) => words.some((word) => interpreters?.test(word)));
}
