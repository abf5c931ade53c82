// A run as one line of a SWE-bench predictions file.

import { isUtf8 } from 'node:buffer';
import type { RunRecord } from '../../record/runs.ts';
import { isVerifyOnly, kindOf } from '../../schema/run-kind.ts';
import { Refusal } from '../../util/errors.ts';
import { listSome } from '../../util/text.ts';

export function prediction({ state: { started } }: RunRecord, patch: Buffer, instance: string): object {
  // JSON cannot hold such bytes, and a patch with other ones in their place would be a different answer.
  const garbled = patch
    .toString('latin1')
    .split(/^(?=diff --git )/m)
    .filter((part) => !isUtf8(Buffer.from(part, 'latin1')))
    .map((part) => /^\+\+\+ "?b\/(.*?)"?\t?$/m.exec(part)?.[1] ?? part.slice(0, part.indexOf('\n')));
  if (garbled.length > 0)
    throw new Refusal(
      `A prediction holds only UTF-8 text, and the patch has other bytes in ${listSome(garbled)}. \`assay show ${started.run} --diff\` gives it exactly.`,
    );
  return {
    instance_id: instance,
    model_name_or_path: `assay/${isVerifyOnly(kindOf(started)) ? 'verify' : started.model}`,
    model_patch: patch.toString(),
  };
}
