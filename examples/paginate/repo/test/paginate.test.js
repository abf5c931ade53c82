import assert from 'node:assert/strict';
import { test } from 'node:test';
import { paginate } from '../src/paginate.js';

test('a short last page keeps its rows', () => {
  assert.deepEqual(paginate([1, 2, 3], 2), [[1, 2], [3]]);
});
