// Hosts, durations, text and secrets; what a judge or a hook answers; and what is typed at a shell or a session.
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import * as v from 'valibot';
import { describe, expect, test } from 'vitest';
import { describeCall, readHook } from '../../src/agent/hooks/protocol.ts';
import { readRuling } from '../../src/agent/policy/judge.ts';
import { defineTool } from '../../src/agent/tools/tool.ts';
import { likelyRefused } from '../../src/sandbox/network/refused-hosts.ts';
import { listsHost, parseHost, showHost } from '../../src/schema/access.ts';
import { duration } from '../../src/schema/fields.ts';
import { Secrets } from '../../src/secrets/masking.ts';
import { parse } from '../../src/ui/cli/args.ts';
import { COMMANDS, commandNamed } from '../../src/ui/cli/command-list.ts';
import { commandFor, parseSlashCommand } from '../../src/ui/slash.ts';
import { pathMatcher } from '../../src/util/paths.ts';
import * as words from '../../src/util/text.ts';
import { formatSeconds } from '../../src/util/units.ts';
import { DEEP, holds, inTime, jsonNoiseOf, long, noiseOf, numbered, unlessRefused } from '../support/fuzz.js';

describe('hosts', () => {
  test('one that is read is shown so that it reads the same, and is listed by its own entry', () =>
    holds(
      500,
      noiseOf('*.example.org:443', 'a_b.org', '127.0.0.1:080', '[::ffff:1.2.3.4]:80', 'xn--a.0x7f'),
      (entry) => {
        const host = parseHost(entry);
        if (host) expect([parseHost(showHost(host)), listsHost([entry], host)]).toEqual([host, true]);
      },
    ));

  test('those that a command seems to have wanted can be granted', () =>
    holds(
      300,
      noiseOf("Could not resolve host: a.org.\nECONNREFUSED [::1]:5432 https://u:p@b.org:443/ host='c', port=80"),
      (output) => likelyRefused(output, output, []).every(({ needs }) => parseHost(needs)),
    ));
});

describe('durations', () => {
  test('are refused or within bounds, and come back as they are shown', () =>
    holds(300, noiseOf('1h 30min2.5s', '100ms', '20d'), fc.integer({ min: 1, max: 1_728_000 }), (text, seconds) => {
      const { success, output } = v.safeParse(duration, text);
      expect(!success || (output > 0 && output <= 1_728_000)).toBe(true);
      expect(v.parse(duration, formatSeconds(seconds))).toBe(seconds);
    }));

  test('a long one is refused in time', () => {
    expect(inTime(() => v.is(duration, long('0', 500_000)))).toBe(false);
  });
});

test('any glob matches a path or does not', async () => {
  for (const glob of ['', '!', long('a', 70_000)]) expect(pathMatcher([glob])('b')).toBeTypeOf('boolean');
  await holds(
    300,
    noiseOf('!src/**/*.{js,ts}', 'app/[id]/(a|b)/+(c)?\\'),
    (glob) => typeof pathMatcher([glob])('src/a.js') === 'boolean',
  );
});

describe('text', () => {
  const text = noiseOf(
    "\x1b[1;31ma\x1b]8;;b\x07\r\n\u202e\x9b'$(c)' \\\n  ::error::d ##[e] ##vso[f] https://u:p@g.org/?h=i\n",
  );

  test('plain text has no controls, and stays as it is', () =>
    holds(300, text, (given) => {
      const plain = words.plainText(given);
      expect(plain.replace(/[\n\t]/g, '')).not.toMatch(/[\p{Cc}\p{Cs}\u202e]/u);
      expect(words.plainText(plain)).toBe(plain);
      expect(words.showInvisible(given).replace(/[\n\t]/g, '')).not.toMatch(/[\p{Cc}\u202e]/u);
    }));

  test('nothing in a log or in JSON is a command to a CI runner', () =>
    holds(300, text, (given) => {
      expect(words.escapeForCi(given) + words.toJson(given)).not.toMatch(/^\s*::|##(vso)?\[/m);
      expect(JSON.parse(words.toJson(given))).toBe(given);
    }));

  test('what is cut fits', () =>
    holds(300, text, fc.integer({ min: 1, max: 50 }), (given, most) => {
      expect(words.shorten(given, most).length).toBeLessThanOrEqual(most);
      expect(words.headAndTail(given.repeat(5), most).length).toBeLessThanOrEqual(most + words.GAP_NOTICE_CHARS);
    }));

  test('comes back from UTF-8 and UTF-16, and a URL loses its credentials', () =>
    holds(200, text, fc.constantFrom('utf8', 'utf16le'), async (given, form) => {
      const decoded = await words.decodeLeniently(Buffer.from(`\ufeff${given.toWellFormed()}`, form));
      expect(decoded).toBe(given.toWellFormed().replace(/\r\n?/g, '\n'));
      expect(words.maskUrls(`${given} https://u:SECRET@a.org/?k=SECRET`)).not.toContain('SECRET');
    }));

  test('a shell reads quoted words as they were', () => {
    const given = fc.sample(text, { seed: 7, numRuns: 200 }).map((word) => word.replaceAll('\0', '').toWellFormed());
    const input = `printf '%s\\0' ${given.map(words.shellQuote).join(' ')}`;
    expect(execFileSync('/bin/sh', { input, env: {}, encoding: 'utf8' }).split('\0').slice(0, -1)).toEqual(given);
  });

  test.each(['://', '\r', '\x1b[', '\x1b]', 'a.', ' '])('400 KB of %j is read in time', (unit) => {
    for (const read of [words.maskUrls, words.escapeForCi, words.oneLine, parseHost, parseSlashCommand])
      inTime(() => read(long(unit, 400_000)));
  });
});

describe('a secret', () => {
  test('is masked in text, bytes and values, and put back', () =>
    holds(300, noiseOf('p://u:pa$$(w)@h/\n-----BEGIN\n"a\\b"'), noiseOf('Some words.\n'), (noise, around) => {
      const [secrets, value] = [new Secrets(), `k3y-${noise}-9`.toWellFormed()];
      secrets.add('TOKEN', value);
      expect(secrets.unmask(secrets.maskText(value))).toBe(value);
      expect(secrets.maskText(around + value + around)).not.toContain(value);
      expect(secrets.maskBytes(Buffer.from(around + value)).includes(value)).toBe(false);
      expect(secrets.maskValue({ a: [value] })).toEqual({ a: ['[secret TOKEN]'] });
    }));

  test('may be as long as a variable can be', () => {
    const [secrets, value] = [new Secrets(), numbered(20_000, (at) => `${at}-`)];
    secrets.add('TOKEN', value);
    expect(secrets.maskText(`a ${value} b`)).toBe('a [secret TOKEN] b');
  });
});

test("a judge allows only with the person's own words", () => {
  const goal = 'You may reach example.org for it.';
  const state = { started: { contract: { goal, constraints: [] } }, userMessages: [] };
  const reply = jsonNoiseOf({ allow: true, quote: goal }, { decision: 'deny', quote: goal });
  return holds(400, reply, fc.constantFrom('', '\n```\n'), (text, fence) => {
    if (!readRuling(state, fence + text + fence).isAllowed) return;
    const { allow, decision, quote } = JSON.parse(text.trim());
    expect([allow ?? decision === 'allow', goal.includes(words.oneLine(quote))]).toEqual([true, true]);
  });
});

describe('a hook', () => {
  const ANSWER = {
    continue: true,
    reason: 'a',
    hookSpecificOutput: { additionalContext: 'b', updatedInput: { c: 1 } },
  };

  test('has an outcome whatever it prints, and one that exits 2 blocks', () =>
    holds(300, fc.constantFrom(0, 0, 1, 2, undefined), jsonNoiseOf(ANSWER), (code, printed) => {
      const { outcome, text } = readHook(code, printed, printed, true);
      expect(`${outcome} ${typeof text}`).toMatch(code === 2 ? 'blocked string' : /^(passed|blocked|failed) string$/);
    }));

  test.each([
    ['a byte order mark', '\ufeff{"decision":"block"}\r\n'],
    ['a very deep input', `{"hookSpecificOutput":{"updatedInput":${DEEP}}}`],
  ])('blocks with %s', (_, printed) => {
    expect(readHook(0, printed, '', false).outcome).toBe('blocked');
  });

  const tool = defineTool({
    name: 'use',
    description: '',
    arguments: { arguments: v.record(v.string(), v.unknown()) },
  });
  const canBeSent = (text) => {
    const call = { id: 'a', name: 'use', arguments: { name: 'constructor', arguments: text } };
    if ('invalid' in tool.validate(call.arguments)) return true;
    return JSON.parse(JSON.stringify(describeCall(call, '/copy', '/r'))).tool_name === 'constructor';
  };

  test('can be sent any valid call whose arguments came as a string', () => {
    expect(canBeSent(`{"a":${DEEP}}`)).toBe(true);
    return holds(200, jsonNoiseOf({ path: 'a/../b', more: [1] }), canBeSent);
  });
});

describe('what is typed', () => {
  const command = fc.constantFrom(...Object.keys(COMMANDS));

  test('any arguments are read or refused', () => {
    const flags = Object.values(COMMANDS).flatMap(({ flags }) => Object.keys(flags).map((name) => `--${name}`));
    const word = fc.oneof(
      fc.constantFrom(...flags, '--', '-', '--__proto__'),
      noiseOf('--check=a', '-hm', '--constructor'),
    );
    return holds(500, command, fc.array(word, { maxLength: 4 }), async (name, args) => {
      await unlessRefused(() => parse(COMMANDS[name], args, name));
      await unlessRefused(() => commandNamed(args[0] ?? ''));
    });
  });

  test("a flag's value and an operand come back as they were", () =>
    holds(200, noiseOf('--a=b -c'), noiseOf('--a=b -c'), (value, goal) => {
      const args = parse(COMMANDS.run, [`--check=${value}`, '--', goal], 'run');
      expect([args.values('check'), args.operands]).toEqual([[value], [goal]]);
    }));

  test('at a session, it is a message, a command or refused', () =>
    holds(300, noiseOf('/plan a\nb', '/undo 12', '/a:b c', '/tmp/a.png', '/check'), async (text) => {
      const made = await unlessRefused(() => commandFor(text, [{ name: 'a:b' }], { session: { checkpoints: [1] } }));
      if (!text.trim().startsWith('/')) expect(made).toEqual({ command: 'message', text });
      if (made?.command === 'rewind') expect(Number.isInteger(made.to)).toBe(true);
    }));
});
