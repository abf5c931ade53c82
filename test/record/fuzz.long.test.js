// What assay stores, read back after damage: a ledger, a seal, a bundle, a patch and the lab's files.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { createTwoFilesPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { readReport } from '../../src/eval/report.ts';
import { OUTCOMES } from '../../src/eval/schema.ts';
import { openTrialStore } from '../../src/eval/trial-store.ts';
import { auditFolder, whereChainBreaks } from '../../src/record/audit.ts';
import { bundleOf, openBundle } from '../../src/record/bundle.ts';
import { ledgerFile, openLedger, readEvents, wholeLines } from '../../src/record/ledger.ts';
import { readRecord } from '../../src/record/runs.ts';
import { digestsOfFolder, seal } from '../../src/record/seal.ts';
import { readPatch } from '../../src/report/patch.ts';
import { charge, noSpending } from '../../src/state/spending.ts';
import { addToHistory, readHistory } from '../../src/ui/tui/history.ts';
import { attempt } from '../../src/util/errors.ts';
import {
  holds,
  inTime,
  jsonNoiseOf,
  long,
  misshapen,
  mutantOf,
  noiseOf,
  scratch,
  unlessRefused,
} from '../support/fuzz.js';
import { DONE, FIX, world, writeFiles } from '../support/world.js';

const place = fc.noBias(fc.nat());
/** The bytes cut short, or with one changed. */
const damageOf = (bytes) =>
  fc.tuple(place, fc.nat(255)).map(([at, flip]) => {
    const where = at % bytes.length;
    return flip < 32 ? bytes.subarray(0, where) : Buffer.from(bytes.with(where, bytes[where] ^ flip));
  });

describe('a ledger', () => {
  test('gives back its events, and when cut anywhere, those before the cut', () => {
    const folder = scratch();
    return holds(40, fc.array(noiseOf('{"a":"b"}\n\u2028'), { maxLength: 3 }), place, async (texts, cut) => {
      rmSync(ledgerFile(folder), { force: true });
      const ledger = openLedger(folder);
      const events = [{ type: 'started' }, ...texts.map((text) => ({ type: 'note', text }))].map(ledger.append);
      ledger.close();
      expect(readEvents(folder)).toEqual(events);
      const bytes = readFileSync(ledgerFile(folder));
      const left = bytes.subarray(0, cut % bytes.length);
      expect(whereChainBreaks(wholeLines(left))).toBeUndefined();
      writeFileSync(ledgerFile(folder), left);
      expect((await unlessRefused(() => readEvents(folder))) ?? []).toEqual(
        events.slice(0, left.toString().split('\n').length - 1),
      );
    });
  });

  test('that names __proto__ as a role changes no other object', () => {
    attempt(() => charge(noSpending(), { role: '__proto__', model: 'a' }, {}));
    const polluted = Object.keys(Object.prototype);
    for (const key of polluted) delete Object.prototype[key];
    expect(polluted).toEqual([]);
  });

  test('with an event that is damaged, lost or out of place is folded or refused', async () => {
    const { events } = await world().run([FIX, DONE]);
    const folder = scratch();
    const lines = events.map((event) => JSON.stringify(event));
    const changes = events.map((event, at) =>
      fc.tuple(fc.constant(at), fc.oneof(jsonNoiseOf(event), fc.constantFrom(...lines))),
    );
    await holds(400, fc.oneof(...changes), async ([at, line]) => {
      writeFileSync(ledgerFile(folder), `${lines.with(at, line).join('\n')}\n`);
      await unlessRefused(() => readRecord(folder));
    });
  });
});

test('no change to a sealed file, the seal or the key passes an audit', async () => {
  const [folder, home] = [scratch(), scratch()];
  writeFiles(folder, { 'ledger.jsonl': '{"type":"started"}\n{"prev":"a"}\n' });
  await seal(
    { folder, state: { started: { contract: { checks: [] } }, checkRuns: [], applied: [] } },
    'A packet.',
    home,
  );
  expect((await auditFolder(folder, home)).faults).toEqual([]);
  const changes = ['ledger.jsonl', 'seal.json', 'signer.pub'].map((name) => {
    const bytes = readFileSync(join(folder, name));
    const shapes = name === 'seal.json' ? [misshapen(JSON.parse(bytes))] : [];
    return fc.tuple(fc.constant([name, bytes]), fc.oneof(damageOf(bytes), mutantOf(String(bytes)), ...shapes));
  });
  await holds(150, fc.oneof(...changes), async ([[name, bytes], changed]) => {
    writeFileSync(join(folder, name), changed);
    const { faults } = await auditFolder(folder, home);
    writeFileSync(join(folder, name), bytes);
    return faults.length > 0 || bytes.equals(Buffer.from(changed));
  });
});

test('a damaged bundle has a fault, or opens as a folder that can be audited', async () => {
  const root = scratch();
  writeFiles(root, { 'run/ledger.jsonl': 'a\n', [`run/blobs/${long('é', 110)}`]: long('b', 700) });
  const [whole, files] = [await buffer(bundleOf(join(root, 'run'))), await digestsOfFolder(join(root, 'run'))];
  let opened = 0;
  const open = (bytes) => {
    writeFileSync(join(root, 'a.tgz'), bytes);
    return openBundle(join(root, 'a.tgz'), join(root, String(opened++)));
  };
  expect(await digestsOfFolder((await open(whole)).folder)).toEqual(files);
  await holds(40, damageOf(whole), async (bytes) => {
    const { folder } = await open(bytes);
    if (folder) expect(await digestsOfFolder(folder)).toEqual(files);
  });
  const audit = async (bytes) => {
    const { folder } = await open(bytes);
    if (folder) await auditFolder(folder, root);
  };
  await audit(await buffer(bundleOf(join(root, 'run/ledger.jsonl'))));
  await holds(
    80,
    damageOf(gunzipSync(whole)).map((tar) => gzipSync(tar)),
    audit,
  );
});

test('what is typed comes back from a damaged history', () => {
  const file = join(scratch(), 'history');
  return holds(150, jsonNoiseOf({ version: 1, text: 'a' }), noiseOf('a\n"b"'), (damaged, text) => {
    writeFileSync(file, `${damaged}\n`);
    addToHistory(file, text);
    const all = readHistory(file);
    return all.at(-1) === text && all.every((entry) => typeof entry === 'string');
  });
});

describe("an evaluation's", () => {
  const TRIAL = { task: 'a', nth: 1, outcome: 'solved', reasons: [], usage: { input: 1 }, turns: 1, seconds: 1 };

  test('trial is whole, or is made again', async () => {
    const folder = scratch();
    const open = async (line) => {
      writeFileSync(join(folder, 'trials.jsonl'), line);
      const trial = (await unlessRefused(() => openTrialStore(folder, 'e')))?.find('k', 1);
      return (
        !trial || (OUTCOMES.includes(trial.outcome) && Array.isArray(trial.reasons) && trial.usage instanceof Object)
      );
    };
    for (const name of ['version', 'key', 'nth'])
      expect(await open(JSON.stringify({ key: 'k', ...TRIAL, [name]: { toString: 1 } }))).toBe(true);
    await holds(200, jsonNoiseOf({ version: 1, key: 'k', ...TRIAL }), open);
  });

  test('report is read or refused', async () => {
    const file = join(scratch(), 'a.json');
    const report = {
      ...{ version: 1, usage: {}, perSolved: {}, passAtK: [], passAllK: [], results: [TRIAL] },
      harness: { model: 'a', settings: {}, prompts: {}, tools: [] },
      tasks: [{ name: 'a', perSolved: {} }],
    };
    const read = async (text) => {
      writeFileSync(file, text);
      await unlessRefused(() => readReport(file));
    };
    await read('{"version":{"toString":1}}');
    await holds(200, jsonNoiseOf(report), read);
  });
});

describe('a patch', () => {
  const patchOf = (before, after) =>
    `diff --git a/a b/a\n${createTwoFilesPatch('a/a', 'b/a', before, after, undefined, undefined, { context: 1000 }).replace(/^=+\n/, '')}`;
  const SAMPLE = `${patchOf('a b\nc\nd', 'a x\nc\n')}diff --git "a/\\303 b" "b/\\303 b"\nold mode 100644\nnew mode 100755\nGIT binary patch\nliteral 1\n`;

  test('gives files and rows whatever it holds', () =>
    holds(
      400,
      noiseOf(SAMPLE, SAMPLE.replaceAll('100755', 'constructor')),
      fc.constantFrom('utf8', 'latin1'),
      (text, form) => {
        for (const { path, tags, rows } of readPatch(Buffer.from(text, form))) {
          expect([path, ...tags].join()).not.toMatch(/native code|\[object/);
          for (const { text, words = [] } of rows) expect(Math.max(0, ...words)).toBeLessThanOrEqual(text.length);
        }
      },
    ));

  test('has the lines of both sides, even those that look like its own', () => {
    const side = fc.array(
      fc.constantFrom('a', '', '-- a/b', '++ b/b', '@@ -1 +1 @@', 'diff --git a/b b/b', '\\ a', 'Index: a'),
      { minLength: 1 },
    );
    return holds(200, side, side, (before, after) => {
      fc.pre(String(before) !== String(after));
      const [{ rows }, ...others] = readPatch(Buffer.from(patchOf(`${before.join('\n')}\n`, `${after.join('\n')}\n`)));
      const lines = (key) => rows.filter((row) => row[key]).map(({ text }) => text);
      expect([lines('old'), lines('now'), others]).toEqual([before, after, []]);
    });
  });

  test.each([' ', 'a b/', '"', '\xff', '@@ -1 +1 @@\n', 'diff --git a\n'])(
    'of very many %j is read in time',
    (unit) => {
      const text = long(unit, 100_000);
      inTime(() =>
        readPatch(Buffer.from(`diff --git a/${text}\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-${text}\n+${text}a\n`, 'latin1')),
      );
    },
  );
});
