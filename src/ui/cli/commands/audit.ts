// `assay audit`: checks a record against its seal, and can run its checks again.
import { audit as auditRecord } from '../../../run/after/audit.ts';
import { TREE_ROLES } from '../../../schema/evidence.ts';
import { count, listSome, plainText } from '../../../util/text.ts';
import type { Repeat } from '../../../verify/rerun.ts';
import type { Args } from '../args.ts';
import { printJson, printNotice, writeOut } from '../output.ts';
import { interruptedExit, watchSignals } from '../signals.ts';
import { isUnsandboxed } from '../task.ts';

const TRUST = {
  pinned: 'the key that --key names',
  own: 'your own key',
  unknown: 'a key that is not yours. Anyone can make one, so pin the signer with --key FILE',
};

export async function audit(args: Args): Promise<number> {
  const signal = watchSignals();
  const say = (text: string): void => {
    if (!args.has('json')) writeOut(`${plainText(text)}\n`);
  };
  const repeats: Repeat[] = [];
  const found = await auditRecord(process.cwd(), process.env, args.operand, {
    keyFile: args.value('key'),
    rerun: args.has('rerun'),
    unsandboxed: isUnsandboxed(args),
    allowEnv: args.values('allow-env'),
    notify: printNotice,
    signal,
    onSeal({ faults, files, signer, trust, run, verdict }) {
      if (faults.length > 0)
        say(['The record does not match its seal:', ...faults.map((fault) => `  - ${fault}`)].join('\n'));
      else
        say(
          `Run ${run} (${verdict}) is as it was sealed: ${count(files, 'file')}.\nSigned by ${signer}, ${TRUST[trust]}.`,
        );
    },
    onRepeat(repeat) {
      const { name, role, recorded, now, difference, changedArtifacts } = repeat;
      repeats.push(repeat);
      say(
        `${name}, on ${TREE_ROLES[role]}: ${difference ? `DIFFERS. It ${recorded} then and ${now} now: ${difference}` : `${now}, as recorded`}`,
      );
      if (changedArtifacts.length > 0)
        say(`  These artifacts did not come out byte for byte: ${listSome(changedArtifacts)}`);
    },
  }).catch((error) => (signal.aborted ? undefined : Promise.reject(error)));
  const ok = found?.faults.length === 0 && repeats.every(({ difference }) => !difference);
  if (ok && args.has('rerun') && repeats.length === 0) say('The record has no check to run again.');
  if (args.has('json')) printJson({ version: 1, ok, ...found, reruns: args.has('rerun') ? repeats : null });
  return interruptedExit(signal) ?? (ok ? 0 : 1);
}
