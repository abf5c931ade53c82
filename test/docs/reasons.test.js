import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { REASONS } from '../../src/schema/reasons.ts';

test("the manual's table of reasons is the product's", () => {
  const [, section] = readFileSync('docs/verdict.md', 'utf8').split(/^## Reasons$/m);
  const [table] = section.match(/(^\|.*\n)+/m);
  const withoutLinks = table.replace(/\[([^\]]+)\]\([^)]+\)/g, '$1');
  const rows = Object.entries(REASONS).map(
    ([code, { verdict, isModelTold, when, remedy }]) =>
      `| \`${code}\` | \`${verdict}\` | ${isModelTold ? 'Yes' : 'No'} | ${when} | ${remedy} |`,
  );
  expect(withoutLinks.trim().split('\n').slice(2)).toEqual(rows);
});
