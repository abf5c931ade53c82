// Notes the calls that tests make of a function, or tries assay's inputs on it. syntax/calling.ts has the formats.

import type { Answer, Entry, Input, Plan, SeenCall, Value } from '../../../syntax/calling.ts';

// It is evaluated with no `require`, which a runner may have replaced anyway.
const fs = process.getBuiltinModule('fs');
const vm = process.getBuiltinModule('vm');
const { createHash } = process.getBuiltinModule('crypto');
const { types } = process.getBuiltinModule('util');
const { uptime } = process.getBuiltinModule('os');

const MOST_CALLS = 2000;
const MOST_IN_A_ROW = 20;
const MOST_SEEN = 300;
const MOST_PARTS = 1000;
const MOST_YIELDED = 50;
const CALL_SECONDS = 1;
const FUNCTION_SECONDS = 10;

type Callable = (...args: unknown[]) => unknown;
interface Call {
  callee: Callable;
  receiver: unknown;
  args: unknown[];
}

const named = (text: string, entries: Entry[] = []): Value => ({ kind: 'object', text, entries });
const isPlain = (value: object): boolean =>
  Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype) === null;

/** `isPrivate` takes in hidden fields too. `consumes` may use up an iterator, which only a result can afford. */
function describe(whole: unknown, { isPrivate = false, consumes = false } = {}): Value {
  let parts = 0;
  function part(value: unknown, depth: number): Value {
    if (++parts > MOST_PARTS || depth > 12) return named('...');
    if (value === null || value === undefined) return { kind: value === null ? 'null' : 'undefined', text: '' };
    if (typeof value === 'string') return { kind: 'string', text: value };
    if (typeof value === 'boolean') return { kind: 'boolean', text: String(value) };
    if (typeof value === 'number')
      return { kind: Number.isSafeInteger(value) ? 'integer' : 'float', text: String(value) };
    if (typeof value === 'function') return named(consumes ? 'function' : value.name || 'function');
    return typeof value === 'object' ? object(value, (inner) => part(inner, depth + 1)) : named(String(value));
  }
  function object(value: object, inner: (value: unknown) => Value): Value {
    const some = <T>(items: Iterable<T>): T[] => [...items].slice(0, MOST_PARTS);
    if (Array.isArray(value) || types.isSet(value))
      return { kind: Array.isArray(value) ? 'list' : 'set', items: some(value).map(inner) };
    if (types.isMap(value))
      return { kind: 'map', entries: some(value).map(([key, item]) => [inner(key), inner(item)]) };
    if (types.isDate(value)) return named(`new Date(${value.getTime()})`);
    if (consumes && 'next' in value && Symbol.iterator in value)
      return { kind: 'iterator', items: firstOf(value as Iterable<unknown>).map(inner) };
    const entries = some(Object.entries(Object.getOwnPropertyDescriptors(value)))
      .filter(([name, { enumerable }]) => enumerable && (isPrivate || isPlain(value) || !name.startsWith('_')))
      .map(([name, field]): Entry => [inner(name), field.get ? named('getter') : inner(field.value)]);
    if (isPlain(value)) return { kind: 'record', entries };
    // A private field may be renamed.
    if (isPrivate && entries.length > 0)
      return named(
        value.constructor?.name,
        entries.map(([, field]) => [named(''), field]),
      );
    // A native object, such as a URL, has no fields, and its own words tell its value.
    const isOpaque = entries.length === 0 && !String(value).startsWith('[object ');
    return named(isOpaque ? `${value.constructor?.name}(${value})` : value.constructor?.name, entries);
  }
  return part(whole, 0);
}

function firstOf(items: Iterable<unknown>): unknown[] {
  const first: unknown[] = [];
  for (const item of items) if (first.push(item) === MOST_YIELDED) break;
  return first;
}

/** Throws for what cannot be made. */
function make(value: Value): unknown {
  if (value.kind === 'object') throw new TypeError('it is an object');
  if ('items' in value) return value.kind === 'set' ? new Set(value.items.map(make)) : value.items.map(make);
  if ('entries' in value) {
    const entries = value.entries.map(([key, item]) => [make(key), make(item)] as const);
    return value.kind === 'map' ? new Map(entries) : Object.fromEntries(entries);
  }
  if (value.kind === 'integer' || value.kind === 'float') return Number(value.text);
  if (value.kind === 'boolean') return value.text === 'true';
  return value.kind === 'string' ? value.text : value.kind === 'null' ? null : undefined;
}

/** So that one call leaves nothing for the next. What has private or native state is used as it is. */
function copyOf(value: unknown, copies: Map<unknown, unknown>): unknown {
  if (typeof value !== 'object' || value === null || copies.has(value)) return copies.get(value) ?? value;
  const inner = (part: unknown): unknown => copyOf(part, copies);
  if (types.isMap(value)) return new Map([...value].map(([key, item]) => [key, inner(item)]));
  if (types.isSet(value)) return new Set(value);
  if (types.isDate(value)) return new Date(value.getTime());
  if (types.isTypedArray(value)) return Object.getPrototypeOf(Uint8Array.prototype).slice.call(value);
  if (!Array.isArray(value) && !isPlain(value) && /#\w|native code/.test(String(value.constructor))) return value;
  const copy = Object.setPrototypeOf(Array.isArray(value) ? [] : {}, Object.getPrototypeOf(value));
  copies.set(value, copy);
  for (const key of Reflect.ownKeys(value)) {
    const field = Object.getOwnPropertyDescriptor(value, key) ?? {};
    Object.defineProperty(copy, key, 'value' in field ? { ...field, value: inner(field.value) } : field);
  }
  return copy;
}

function answer(input: Input, live: Call): Omit<Answer, 'to'> {
  const made: unknown[] = [];
  // An argument may be a part of the receiver or of another, and stays so.
  const copies = new Map<unknown, unknown>();
  const args = input.map(({ value }, at) => {
    try {
      return made[made.push(make(value)) - 1];
    } catch {
      return copyOf(live.args[at], copies);
    }
  });
  const receiver = copyOf(live.receiver, copies);
  try {
    const result = live.callee.apply(receiver, args);
    if (!types.isPromise(result))
      return { result: describe(result, { consumes: true }), input: made.map((each) => describe(each)) };
    result.catch(() => {});
    return {};
  } catch (error) {
    return { error: String(error).slice(0, 200) };
  }
}

interface Watch {
  calls: number;
  seen: Set<string>;
  seconds: number;
  /** The last call's receiver and arguments, and how many calls before it had just those. */
  last: unknown[];
  inARow: number;
}

/** A benchmark makes one call over and over, which must leave room for the calls of later tests. */
function isWorthALook(watch: Watch, { receiver, args }: Call): boolean {
  const given = [receiver, ...args];
  const isSame = given.length === watch.last.length && given.every((value, at) => Object.is(value, watch.last[at]));
  watch.inARow = isSame ? watch.inARow + 1 : 0;
  watch.last = given;
  return watch.inARow <= MOST_IN_A_ROW && ++watch.calls <= MOST_CALLS && watch.seen.size < MOST_SEEN;
}

const watches = new Map<number, Watch>();
let plan: Plan | undefined;
let isBusy = false;

function notice(number: number, folder: string, call: Call): void {
  const watch = watches.get(number) ?? { calls: 0, seen: new Set(), seconds: 0, last: [], inARow: 0 };
  watches.set(number, watch);
  if (!isWorthALook(watch, call)) return;
  const described = JSON.stringify([number, describe([call.receiver, call.args], { isPrivate: true })]);
  const key = createHash('sha256').update(described).digest('hex').slice(0, 16);
  if (watch.seen.has(key)) return;
  watch.seen.add(key);

  const write = (line: SeenCall | Answer): void =>
    fs.appendFileSync(`${folder}/${process.pid}.jsonl`, `${JSON.stringify(line)}\n`);
  if (!fs.existsSync(`${folder}/plan.json`)) {
    const receiver = call.receiver === undefined ? undefined : describe(call.receiver);
    write({ key, of: number, receiver, input: call.args.map((value) => ({ value: describe(value) })) });
    return;
  }
  plan ??= JSON.parse(fs.readFileSync(`${folder}/plan.json`, 'utf8'));
  const inputs = plan?.[key];
  if (!inputs) return;
  // The first process to come here answers for all.
  fs.writeFileSync(`${folder}/${key}.taken`, '', { flag: 'wx' });
  const context = vm.createContext({});
  for (const [to, input] of inputs) {
    if (watch.seconds > FUNCTION_SECONDS) return;
    // Tests may have faked every other clock.
    const started = uptime();
    context.tryTwice = (): void => {
      const [first, second] = [answer(input, call), answer(input, call)];
      write(JSON.stringify(first) === JSON.stringify(second) ? { to, ...first } : { to });
    };
    try {
      vm.runInContext('tryTwice()', context, { timeout: CALL_SECONDS * 1000 });
    } catch {
      // It may never have ended.
    }
    watch.seconds += uptime() - started;
  }
}

Object(Function).assayWatch = (number: number, folder: string, usesThis: boolean) => {
  function noticeSafely(callee: () => Callable, receiver: unknown, args: unknown[]): void {
    if (isBusy) return;
    isBusy = true;
    try {
      notice(number, folder, { callee: callee(), receiver: usesThis ? receiver : undefined, args: [...args] });
    } catch {
      // A call that cannot be described is left alone.
    } finally {
      isBusy = false;
    }
  }
  const wrap = (callee: Callable): Callable =>
    new Proxy(callee, {
      apply(_, receiver, args) {
        noticeSafely(() => callee, receiver, args);
        return Reflect.apply(callee, receiver, args);
      },
    });
  return { notice: noticeSafely, wrap };
};
