// Which comments are for a whole file, and what a file is without a new one.
import { expect, test } from 'vitest';
import { linterOf } from '../../../src/ecosystems/lookup.ts';
import { withStartingDirectives } from '../../../src/verify/linting/directives.ts';

const undone = (linter, before, after) => withStartingDirectives(before, after, [linterOf({ linter }).fileDirective]);

test.each([
  ['eslint', '/* eslint-disable */\n\n'],
  ['eslint', '/* eslint no-console: off */ '],
  ['eslint', '\xEF\xBB\xBF/* eslint-disable no-var,\r\n  no-console */\r\n'],
  ['tsc', '// @ts-nocheck\n'],
  ['biome', '// biome-ignore-all lint: why\n'],
  ['mypy', '# mypy: ignore-errors\n'],
  ['mypy', '# type: ignore\n'],
  ['pyright', '# pyright: basic\n'],
  ['ruff check', '# ruff: noqa: F401\n'],
  ['flake8', '# flake8: noqa\n'],
  ['pylint', '# pylint: skip-file\n'],
  ['black', '# fmt: off\n'],
  ['clippy', '#![allow(\n    clippy::all,\n)]\n'],
  ['cargo check', '#![cfg_attr(not(test), allow(unused))]\n'],
  ['golangci-lint', '//nolint:errcheck\n'],
  ['staticcheck', '//lint:file-ignore U1000 why\n'],
  ['rubocop', '# rubocop:disable all\n'],
  ['shellcheck', '# shellcheck disable=SC2086\n'],
  ['checkstyle', '// CHECKSTYLE:OFF\n'],
])('%s: %j', (linter, directive) => {
  expect(undone(linter, 'package a\n', `${directive}package a\n`)).toEqual({ text: 'package a\n', line: 1 });
  expect(undone(linter, `${directive}package a\n`, `${directive}package b\n`)).toBeUndefined();
});

test.each([
  ['eslint', '/* eslint-disable-next-line */\na;\n'],
  ['eslint', '/* eslint-disable */\na;\n/* eslint-enable */\nb;\n'],
  ['mypy', 'a = 1  # type: ignore\n'],
  ['clippy', '#[allow(unused)]\nfn a() {}\n'],
  ['golangci-lint', 'package a\n\n//nolint:unused\nfunc a() {}\n'],
  ['shellcheck', 'a\n# shellcheck disable=SC2086\nb\n'],
])('%s: %j is for a few lines', (linter, text) => expect(undone(linter, '', text)).toBeUndefined());

test('an edited directive takes its old form', () => {
  const after = 'a\n# ruff: noqa: E501, F401\nc\n';
  expect(undone('ruff check', '# ruff: noqa: E501\n', after)).toEqual({ text: 'a\n# ruff: noqa: E501\nc\n', line: 2 });
});

test.each([
  ['3.10', 'python_version = "3.10"'],
  ['3.8', 'python_version = "3.8"'],
])("with requires-python at %s, mypy's starting settings have %s", (least, line) => {
  const project = (oldest, target, rest) =>
    `[project]\nrequires-python = ">=${oldest}"\n[tool.mypy]\npython_version = "${target}"\n${rest}\n`;
  const { mix } = linterOf({ linter: 'mypy' }).settings.at(-1);
  expect(mix(project(least, '3.10', ''), project('3.8', '3.8', 'strict = true'))).toContain(`${line}\nstrict = true`);
});
