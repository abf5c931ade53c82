// A change as the rules see it, read in-process from two maps of paths to texts.
import { readChange } from '../../src/verify/change/read-change.ts';
import { treesOf } from './fuzz.js';

export async function changeOf(before, after) {
  const trees = treesOf(before, after);
  return { trees, change: await readChange(trees, 'final', { checks: [{ run: 'true' }], mayChangeTests: [] }) };
}
