// A lasting answer to a failure. `learn` only ever proposes one, as a diff.

import * as v from 'valibot';
import { globs, text } from '../../schema/fields.ts';

const name = v.pipe(v.string(), v.regex(/^[a-z\d][a-z\d-]{0,63}$/, 'must be lower-case words joined by hyphens'));
const upTo = (max: number) => v.pipe(text, v.maxLength(max, `must be at most ${max} characters`));
const sentence = upTo(500);
const page = upTo(8000);

export const Remedy = v.variant('kind', [
  v.strictObject({ kind: v.literal('rule'), text: sentence }),
  v.strictObject({ kind: v.literal('skill'), name, description: sentence, body: page }),
  /** `when` completes the rule that points to it. */
  v.strictObject({ kind: v.literal('script'), name, when: sentence, body: page }),
  v.strictObject({ kind: v.literal('check'), run: sentence, as: v.optional(v.picklist(['checks', 'build'])) }),
  v.strictObject({ kind: v.literal('hook'), run: sentence, when: v.optional(globs) }),
  v.strictObject({ kind: v.literal('boundary'), protect: globs }),
  v.strictObject({ kind: v.literal('case') }),
]);
export type Remedy = v.InferOutput<typeof Remedy>;
