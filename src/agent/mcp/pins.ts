// The hash of each tool's definition as this repository first saw it, and which have since been seen to differ.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { attempt, SetupError } from '../../util/errors.ts';

type Pins = Record<string, { sha256: string; isChanged?: boolean }>;

const sorted = (_: string, part: unknown): unknown =>
  part && typeof part === 'object' && !Array.isArray(part)
    ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)))
    : part;

/** `_meta` is never shown to the model, and may differ at each listing. */
export const hashOf = (definition: object): string =>
  createHash('sha256')
    .update(JSON.stringify({ ...definition, _meta: undefined }, sorted))
    .digest('hex');

function read(file: string): Pins {
  if (!existsSync(file)) return {};
  const { version, tools } = attempt(() => JSON.parse(readFileSync(file, 'utf8'))) ?? {};
  if (version === 1 && tools && typeof tools === 'object') return tools;
  throw new SetupError(`${file} is damaged, or from a later assay. Remove it to pin the MCP tools afresh.`);
}

function update(file: string, change: (pins: Pins) => void): Pins {
  const tools = read(file);
  const before = JSON.stringify(tools);
  change(tools);
  if (JSON.stringify(tools) === before) return tools;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(`${file}.${process.pid}`, `${JSON.stringify({ version: 1, tools })}\n`);
  renameSync(`${file}.${process.pid}`, file);
  return tools;
}

/** Pins those that are new, and names those that differ. */
export function pin(file: string, hashes: Record<string, string>): string[] {
  const pins = update(file, (pins) => {
    for (const [name, now] of Object.entries(hashes)) {
      const sha256 = pins[name]?.sha256 ?? now;
      pins[name] = { sha256, isChanged: sha256 !== now || undefined };
    }
  });
  return Object.keys(hashes).filter((name) => pins[name]?.isChanged);
}

export const changedTools = (file: string): string[] =>
  Object.entries(read(file)).flatMap(([name, pinned]) => (pinned?.isChanged ? name : []));

export const dropPins = (file: string, names: string[]): void =>
  void update(file, (pins) => {
    for (const name of names) delete pins[name];
  });
