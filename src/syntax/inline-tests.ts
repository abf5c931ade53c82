// Tests that stand in a file of other code, as Rust's do.

import { contains, type InlineTest, perSource, type Source, type SyntaxNode } from './tree.ts';

export const inlineTests = perSource((source: Source): InlineTest[] => source.language.inlineTests?.(source) ?? []);

export const isInlineTest = (node: SyntaxNode): boolean =>
  inlineTests(node.source).some((test) => contains(test, node));

/** The file with the code of one version and the inline tests of another. */
export function mixInlineTests(code: Source, tests: Source): Buffer {
  const spare = new Set(inlineTests(tests));
  const nameOf = ({ key, isNested }: InlineTest): string => `${isNested} ${key}`;
  const twins = new Map([...spare].map((test): [string, InlineTest[]] => [nameOf(test), []]));
  for (const test of [...spare].reverse()) twins.get(nameOf(test))?.push(test);
  const pieces: Buffer[] = [];
  let end = 0;
  for (const test of inlineTests(code)) {
    pieces.push(code.encode(code.text.slice(end, test.start)));
    end = test.end;
    const twin = twins.get(nameOf(test))?.pop();
    if (!twin) continue;
    spare.delete(twin);
    pieces.push(tests.encode(tests.text.slice(twin.start, twin.end)));
  }
  pieces.push(code.encode(code.text.slice(end)));
  for (const test of spare)
    if (!test.isNested) pieces.push(tests.encode(`\n${tests.text.slice(test.start, test.end)}\n`));
  return Buffer.concat(pieces);
}
