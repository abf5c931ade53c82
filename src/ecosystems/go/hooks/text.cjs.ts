// Turns `go test -json` back into what `go test` prints with the same arguments.

import { createInterface } from 'node:readline';
import { attempt } from '../../../util/errors.ts';

const isVerbose = process.argv.some((word) => /^--?(test\.)?(v|bench)(=|$)/.test(word));
/** The output of tests that have not ended, by package and name. It is printed only if they do not pass. */
const held = new Map<string, string>();

createInterface({ input: process.stdin }).on('line', (line) => {
  const { Action, Package, Test, Output = '' } = attempt(() => JSON.parse(line)) ?? { Output: `${line}\n` };
  const key = `${Package} ${Test ?? ''}`;
  if (isVerbose) return void process.stdout.write(Output);
  if (!Test) {
    // After a panic or a timeout, a test has no ending of its own.
    const unended = Output.startsWith('FAIL') ? [...held.keys()].filter((other) => other.startsWith(key)) : [];
    for (const other of unended) release(other);
    if (Output !== 'PASS\n') process.stdout.write(Output);
  } else if (Action === 'fail') release(key);
  else if (Action === 'pass' || Action === 'skip') held.delete(key);
  else if (!Output.startsWith('=== ')) held.set(key, (held.get(key) ?? '') + Output);
});

function release(key: string): void {
  process.stdout.write(held.get(key) ?? '');
  held.delete(key);
}
