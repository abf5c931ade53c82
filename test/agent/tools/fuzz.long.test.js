// Edits, the map, and what comes out of a sandbox: the executor's frames and requests to the proxy.
import { once } from 'node:events';
import { Duplex } from 'node:stream';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { findMatches } from '../../../src/agent/tools/edit/match.ts';
import { splice } from '../../../src/agent/tools/edit/splice.ts';
import { findDefinitions } from '../../../src/agent/tools/map/definitions.ts';
import { outline } from '../../../src/agent/tools/map/outline.ts';
import { countUses, rank, readFocus } from '../../../src/agent/tools/map/rank.ts';
import { findWords } from '../../../src/agent/tools/map/scan.ts';
import { openProxy } from '../../../src/sandbox/network/proxy.ts';
import { frame, frameReader } from '../../../src/sandbox/protocol.ts';
import { holds, inTime, long, noiseOf } from '../../support/fuzz.js';

describe('an edit', () => {
  const bytes = noiseOf('def a():\n    if b:\n\t\tc(“d”, ‘e’)  \r\n  \n  aaa\n').map((text) =>
    Buffer.from(text).toString('latin1'),
  );
  const piece = fc.tuple(bytes, fc.nat(80), fc.integer({ min: 1, max: 30 })).map(([text, at, length]) => {
    const start = at % (text.length || 1);
    return [text, text.slice(start, start + length)];
  });
  const solid = (text) => text.replace(/[ \t\r]/g, '');

  test('finds every place of its text, and changes nothing else', () =>
    holds(400, piece, bytes, (given, other) => {
      const [text, wanted, replacement] = [...given, other].map((part) => part.replaceAll('\r', ''));
      fc.pre(wanted !== '');
      const matches = findMatches(text, wanted);
      const places = [...text].flatMap((_, at) => (text.startsWith(wanted, at) ? at : []));
      expect(matches.spans.map(({ start }) => start)).toEqual(places);
      expect(splice(text, matches, wanted, replacement).text).toBe(text.replaceAll(wanted, () => replacement));
    }));

  test('that overlooks blanks and line ends changes only blanks beyond its own text', () =>
    holds(400, piece, fc.constantFrom(' ', '\t', '   '), bytes, ([text, found], blank, replacement) => {
      const wanted = found.replaceAll('\r\n', '\n').replace(/[ \t]+/g, blank);
      const { spans, loose } = findMatches(text, wanted);
      for (const span of spans.slice(0, 3)) {
        const edited = splice(text, { spans: [span], loose }, wanted, replacement).text;
        expect(solid(edited)).toBe(solid(text.slice(0, span.start) + replacement + text.slice(span.end)));
        if (!/[\x80-\xff'"]/.test(wanted)) expect(solid(text.slice(span.start, span.end))).toBe(solid(wanted));
      }
    }));

  test('of every place in one long line ends in time', () => {
    const text = long('var a;', 1_000_000);
    expect(inTime(() => splice(text, findMatches(text, 'var'), 'var', 'let')).text).toBe(text.replaceAll('var', 'let'));
  });

  test('of a long text that overlaps itself ends in time', () => {
    expect(inTime(() => findMatches(long('0,', 1_000_000), long('0,', 400_000))).spans).toHaveLength(300_001);
  });
});

test("the map fits its budget whatever ripgrep and the model's focus say", () => {
  const OUTPUT =
    './a.js\x001:A class A {\n2:b   b(c) { // d\n9:constructor function constructor() {\n\n./e f.js\x001: // DO NOT EDIT\n';
  return holds(200, noiseOf(OUTPUT), noiseOf('A.b, ./a.js:3 (constructor)'), async (text, focus) => {
    const bytes = Buffer.from(text);
    const exec = async () => ({ ending: { how: 'exit' }, output: bytes });
    const context = { sandbox: { root: '/r', ripgrep: 'rg', exec, read: async () => ({ kind: 'file', bytes }) } };
    const { found } = await findDefinitions(context, ['a.js', 'a.f90']);
    const ranked = rank(found, await countUses(findWords(context, ['a.js']), readFocus(focus)), readFocus(focus));
    for (const { score } of ranked) expect(score).toBeGreaterThan(0);
    expect(Buffer.byteLength(outline(ranked, 200, { advice: '' }))).toBeLessThanOrEqual(200);
  });
});

describe('frames', () => {
  const read = (bytes, size) => {
    const frames = [];
    const feed = frameReader(10_000, (header, body) => frames.push([header, body]));
    for (let at = 0; at < bytes.length; at += size) feed(bytes.subarray(at, at + size));
    return frames;
  };
  const sent = fc.array(
    fc.tuple(
      fc.record({ id: fc.nat(), path: noiseOf('{"a"}') }),
      fc.uint8Array().map((body) => Buffer.from(body)),
    ),
    { maxLength: 4 },
  );
  const wire = (frames) => Buffer.concat(frames.map(([header, body]) => frame(header.id, header, body)));

  test('come back as they were sent, however they are split or cut', () =>
    holds(200, sent, fc.integer({ min: 1, max: 300 }), (frames, size) => {
      expect(read(wire(frames), size)).toEqual(frames);
      expect(read(wire(frames).subarray(0, -1), size)).toEqual(frames.slice(0, -1));
    }));

  test('that are damaged are read, or throw what ends the executor', () =>
    holds(200, sent, fc.nat(), fc.nat(255), (frames, at, byte) => {
      const bytes = wire(frames);
      bytes[at % bytes.length] = byte;
      try {
        read(bytes, 7);
      } catch (error) {
        expect(error.message).toMatch(/too long|JSON/);
      }
    }));
});

test('a proxy that grants nothing refuses every request', () => {
  // With no host granted, no name is looked up and no connection is made.
  const gate = openProxy([], ({ needs }) => expect(needs).toBeTruthy());
  const requests = noiseOf(
    'CONNECT a.invalid:443 HTTP/1.1\r\nhost: a.invalid\r\n\r\n',
    'POST http://u:p@a.invalid:80/b?c HTTP/1.1\r\nhost: a.invalid\r\ncontent-length: 1\r\n\r\nd',
  );
  return holds(200, requests, async (request) => {
    let answer = '';
    const write = (chunk, _, done) => {
      answer += chunk;
      done();
    };
    const socket = new Duplex({ read() {}, write }).on('error', () => {});
    gate.proxy(socket);
    socket.push(request);
    for (let turn = 0; turn < 3; turn++) await new Promise(setImmediate);
    await Promise.all([socket.closed || once(socket, 'close').catch(() => {}), socket.destroy()]);
    expect(answer).toMatch(/^$|^HTTP\/1\.1 4\d\d /);
  });
});
