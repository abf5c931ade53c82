// Which tests look as if chance decides them, and so are repeated more.
import { expect, test } from 'vitest';
import { mayBeChance } from '../../src/verify/flakiness.ts';
import { changeOf } from '../support/changes.js';

test.each([
  [true, 'a.js', 'assert(Math.random() < 0.5);'],
  [true, 'a.js', 'const { now } = Date;\nassert(now() % 2);'],
  [true, 'a.py', 'from random import choice as pick\nassert pick([0, 1])'],
  [true, 'a.py', 'from time import time\nassert int(time()) % 2'],
  [true, 'a.go', 'package a\nvar n = rand.Intn(2)'],
  [true, 'a.rs', 'fn a() { assert!(rand::random()); }'],
  [true, 'A.java', 'class A { boolean b = new Random().nextBoolean(); }'],
  [true, 'a.c', 'int a(void) { return rand() % 2; }'],
  [true, 'a.sh', 'test $((RANDOM % 2)) = 0'],
  [true, 'a.sh', "node -e 'process.exit(Math.random() < 0.5)'"],
  [false, 'a.js', '// Math.random()\nassert(f("Math.random()"));'],
  [false, 'a.js', 'log(Date.now());'],
  [false, 'a.py', 'import random\nrandom.seed(1)\nassert random.random()'],
])('it is %s that %s may pass by chance: %j', async (expected, name, text) => {
  const { trees, change } = await changeOf({}, { [`test/${name}`]: text });
  expect(await mayBeChance(trees, change, [])).toBe(expected);
});
