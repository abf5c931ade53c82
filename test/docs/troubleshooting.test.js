// The troubleshooting page against the messages that the product has.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { REASONS } from '../../src/schema/reasons.ts';

const page = readFileSync('docs/troubleshooting.md', 'utf8');

/** The bundle has no comments to match by accident. Its strings are broken over lines, and their quotes escaped. */
const bundle = readdirSync('dist')
  .filter((name) => name.endsWith('.js'))
  .map((name) => readFileSync(`dist/${name}`, 'utf8'))
  .join('\n')
  .replaceAll('\\\n', '')
  .replace(/\\([`'"])/g, '$1');

/** Whether one string has these words, with a `${…}` for each ellipsis between them. */
function isInProduct(message) {
  const parts = message.replace(/^…|…$/g, '').split('…');
  const escaped = parts.map((part) => part.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'));
  return new RegExp(escaped.join('\\$\\{[^]{1,200}?\\}')).test(bundle);
}

test('every quoted message is one that the product has', () => {
  const quotes = page.match(/(?:^> .*\n)+/gm).map((quote) => quote.replace(/^> /gm, '').trim().replaceAll('\n', ' '));
  expect(quotes.length).toBeGreaterThan(40);
  expect(quotes.filter((message) => !isInProduct(message))).toEqual([]);
  expect(isInProduct('The sandbox needs … on PATH.')).toBe(false);
});

test('every reason for a verdict has a heading', () => {
  const headings = page.match(/^### .*/gm).join('\n');
  expect([...headings.matchAll(/`([\w-]+)`/g)].map(([, code]) => code).sort()).toEqual(Object.keys(REASONS).sort());
});
