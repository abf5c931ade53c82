// Comments and strings as many languages write them, for the reader of tokens.

import type { Lexicon } from './tree.ts';

// One that is never closed ends with its line, or else each quote in it would be tried in turn.
export const STRING =
  /"""[\s\S]*?(?:"""|(?![\s\S]))|"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?|(?<!\\)'(?:[^'\\\n]|\\[\s\S]){0,1000}'/;

export const C_LIKE: Lexicon = { comment: /\/\/.*|\/\*[\s\S]*?(?:\*\/|(?![\s\S]))/, string: STRING };

export const SCRIPT_LIKE: Lexicon = { comment: /(?<![$\w{])#.*/, string: STRING };
