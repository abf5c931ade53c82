// The values that are one small step from a given one, and still of its type. Nothing here is random.

import {
  ANY,
  type DeclaredType,
  type Entry,
  holdsObject,
  type ScalarKind,
  UNKNOWN,
  type Value,
} from '../../syntax/calling.ts';

/** What is known of one place in an input, such as a parameter or a field of one. */
export interface Place {
  type: DeclaredType;
  /** What the tests put there. */
  seen: Value[];
  /** The literals of the changed code, near which its branches part. */
  literals: Value[];
}

const scalar = (kind: ScalarKind, text: string | number): Value => ({ kind, text: String(text) });
const textOf = (value: Value): string => ('text' in value ? value.text : '');

export const keyOf = (value: unknown): string => JSON.stringify(value);
export const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [keyOf(item), item])).values()];

/** So many items, spread evenly. */
export const spread = <T>(items: T[], most: number): T[] =>
  items.length <= most
    ? items
    : Array.from({ length: most }, (_, at) => items[Math.floor((at * items.length) / most)] as T);

export function sizeOf(value: Value): number {
  const parts = 'items' in value ? value.items : 'entries' in value ? value.entries.flat() : undefined;
  return parts ? parts.reduce((sum, part) => sum + sizeOf(part), 2) : 1 + textOf(value).length;
}

const EXAMPLES = {
  string: ['a', '', 'Ab c', '1'],
  bytes: ['a', ''],
  integer: ['1', '0', '2', '-1', '10'],
  float: ['1.0', '0.0', '0.5', '-1.5'],
  boolean: ['false', 'true'],
};

/** The plainest first. None, for a type that is not known. */
export function examplesOf(type: DeclaredType): Value[] {
  switch (type.kind) {
    case 'any':
    case 'unknown':
      return [];
    case 'exactly':
      return [type.value];
    case 'union':
      return type.of.flatMap((member) => examplesOf(member).slice(0, 3));
    case 'many':
      return [[], ...pairsOf(examplesOf(type.of))].map((items) => ({ kind: type.as, items }));
    case 'fixed': {
      const items = type.of.flatMap((item) => examplesOf(item).slice(0, 1));
      return items.length === type.of.length ? [{ kind: type.as, items }] : [];
    }
    case 'dictionary': {
      const keys = type.keys.kind === 'string' ? ['a', 'b'].map((key) => scalar('string', key)) : examplesOf(type.keys);
      const entriesOf = (values: Value[]): Entry[] =>
        keys.slice(0, values.length).map((key, at) => [key, values[at] as Value]);
      return [[], ...pairsOf(examplesOf(type.of))].map((values) => ({ kind: 'record', entries: entriesOf(values) }));
    }
    case 'record': {
      const required = type.fields.filter(({ isOptional }) => !isOptional);
      const entries = required.flatMap(({ name, type }) =>
        examplesOf(type)
          .slice(0, 1)
          .map((value): Entry => [scalar('string', name), value]),
      );
      return entries.length === required.length ? [{ kind: 'record', entries }] : [];
    }
    default:
      return EXAMPLES[type.kind].map((text) => scalar(type.kind as ScalarKind, text));
  }
}

/** The first alone, and then beside each other in both orders. */
const pairsOf = ([first, ...others]: Value[]): Value[][] =>
  first
    ? [
        [first],
        ...others.slice(0, 6).flatMap((other) => [
          [first, other],
          [other, first],
        ]),
      ]
    : [];

/** The member of a union that a value is of. */
function narrowed(type: DeclaredType, value: Value): DeclaredType {
  if (type.kind !== 'union') return type;
  const members = type.of.map((member) => narrowed(member, value));
  const isNumber = (kind: string): boolean => kind === 'integer' || kind === 'float';
  const fits = (member: DeclaredType): boolean =>
    'as' in member
      ? 'items' in value
      : member.kind === value.kind ||
        (member.kind === 'dictionary' && 'entries' in value) ||
        [member.kind, value.kind].every(isNumber);
  return members.find(fits) ?? members.find(({ kind }) => kind === 'any') ?? UNKNOWN;
}

const MOST_OTHERS = 6;
const MOST_PARTS = 6;
const MOST_VARIATIONS = 400;

export function variationsOf(value: Value, place: Place): Value[] {
  if (holdsObject(value)) return [];
  const type = narrowed(place.type, value);
  const others = spread(distinct(spread(place.seen, MOST_OTHERS * 3)), MOST_OTHERS).filter(
    (other) => !holdsObject(other),
  );
  const within = { ...place, type };
  const own =
    'items' in value ? ofItems(value, within) : 'entries' in value ? ofEntries(value, within) : ofScalar(value, within);
  return [...spread(own, MOST_VARIATIONS), ...examplesOf(place.type), ...others];
}

function ofScalar({ kind, text }: Extract<Value, { kind: ScalarKind }>, { type, seen, literals }: Place): Value[] {
  // A name that is declared elsewhere may allow only a few words.
  if (type.kind === 'exactly' || (type.kind === 'unknown' && kind === 'string')) return [];
  if (kind === 'boolean') return [scalar(kind, String(text !== 'true'))];
  if (kind === 'string' || kind === 'bytes') {
    const words = literals.flatMap((literal) => (literal.kind === 'string' ? literal.text : []));
    return textsNear(text, words).flatMap((each) =>
      kind === 'bytes' && /[^\0-\xff]/.test(each) ? [] : scalar(kind, each),
    );
  }
  if (kind !== 'integer' && kind !== 'float') return [];
  const limits = literals.flatMap((literal) => (literal.kind === 'string' ? [] : Number(textOf(literal))));
  const hasFractions = type.kind === 'float' || seen.some((other) => other.kind === 'float');
  const number = Number(text);
  const near = [
    0,
    1,
    2,
    -1,
    number + 1,
    number - 1,
    -number,
    number * 2,
    Math.trunc(number / 2),
    ...limits.flatMap((limit) => [limit - 1, limit, limit + 1]),
  ];
  return [...near, ...(hasFractions ? [0.5, number + 0.5, number / 10] : [])].flatMap((each) => {
    if (Number.isSafeInteger(each)) return kind === 'float' ? scalar(kind, `${each}.0`) : scalar(kind, each);
    return hasFractions && Number.isFinite(each) ? scalar('float', each) : [];
  });
}

/** The last is a letter that takes two units of UTF-16. */
const ADDED_TO_TEXT = [' ', 'a', '0', '\n', 'é', '/', '\\', '.', '-', '"', '𠮷'];
/** Marks that code often means to treat alike. */
const COUNTERPARTS = [
  ['/', '\\'],
  ['-', '_'],
  [' ', '\t'],
  ['\n', '\r\n'],
  ['"', "'"],
] as const;

function textsNear(text: string, words: string[]): string[] {
  const pieces: string[] = text.match(/\p{L}+|\d+|./gsu) ?? [];
  const withPiece = (at: number, piece: string): string => pieces.with(at, piece).join('');
  const ofPieces = spread([...pieces.entries()], 12).flatMap(([at, piece]) => {
    const others = /\d/.test(piece)
      ? ['0', '10', `0${piece}`, '999']
      : /\p{L}/u.test(piece)
        ? ['a', piece.toUpperCase()]
        : [`${piece} `];
    return ['', piece + piece, ...others].map((other) => withPiece(at, other));
  });
  const middle = Math.ceil(pieces.length / 2);
  const [start, end] = [pieces.slice(0, middle).join(''), pieces.slice(middle).join('')];
  const added = [...ADDED_TO_TEXT, ...words].flatMap((word) => [word, word + text, text + word, start + word + end]);
  const swapped = COUNTERPARTS.flatMap(([one, other]) => [text.replaceAll(one, other), text.replaceAll(other, one)]);
  return [
    ...new Set(swapped),
    '',
    start,
    end,
    text + text,
    text.toUpperCase(),
    text.toLowerCase(),
    ...ofPieces,
    ...added,
  ];
}

function ofItems(value: Extract<Value, { items: Value[] }>, { type, seen, literals }: Place): Value[] {
  const { kind, items } = value;
  const lists = seen.flatMap((other) => ('items' in other ? [other.items] : []));
  // With no declaration, a tuple or a mixed list that always has one length is taken to need it.
  const isMixed = kind === 'tuple' || new Set(items.map((item) => item.kind)).size > 1;
  const isFixed =
    type.kind === 'fixed' || (type.kind !== 'many' && isMixed && lists.every(({ length }) => length === items.length));
  const placeOf = (at: number): Place => ({
    type: type.kind === 'many' ? type.of : type.kind === 'fixed' ? (type.of[at] ?? UNKNOWN) : innerOf(type),
    seen: isFixed ? lists.flatMap((list) => list[at] ?? []) : lists.flat(),
    literals,
  });
  const places = spread([...items.keys()], MOST_PARTS);
  const edited = places.flatMap((at) =>
    variationsOf(items[at] as Value, placeOf(at)).map((item) => items.with(at, item)),
  );
  const resized = [
    [],
    items.toReversed(),
    [...items, ...items.slice(0, 1)],
    ...places.flatMap((at) => [items.toSpliced(at, 1), items.slice(at, at + 1)]),
  ];
  return [...(isFixed ? [] : resized), ...edited].map((each) => ({ kind, items: each }));
}

const innerOf = ({ kind }: DeclaredType): DeclaredType => (kind === 'any' ? ANY : UNKNOWN);

function ofEntries(value: Extract<Value, { entries: Entry[] }>, { type, seen, literals }: Place): Value[] {
  const { entries } = value;
  const records = seen.flatMap((other) => ('entries' in other ? [other.entries] : []));
  const fields = type.kind === 'record' ? type.fields : [];
  const fieldAt = (key: Value): (typeof fields)[number] | undefined => fields.find(({ name }) => name === textOf(key));
  const valuesAt = (key: Value): Value[] =>
    records.flatMap((record) => record.find(([other]) => keyOf(other) === keyOf(key))?.[1] ?? []);
  const isOptional = (key: Value): boolean =>
    type.kind === 'dictionary' || (fieldAt(key)?.isOptional ?? valuesAt(key).length < records.length);
  const placeOf = (key: Value): Place =>
    type.kind === 'dictionary'
      ? { type: type.of, seen: records.flat().map(([, item]) => item), literals }
      : { type: fieldAt(key)?.type ?? innerOf(type), seen: valuesAt(key), literals };

  const edited = spread([...entries.entries()], MOST_PARTS).flatMap(([at, [key, item]]) => [
    ...(isOptional(key) ? [entries.toSpliced(at, 1)] : []),
    ...variationsOf(item, placeOf(key)).map((other) => entries.with(at, [key, other])),
  ]);
  const declared = fields.flatMap(({ name, type }) =>
    examplesOf(type).map((item): Entry => [scalar('string', name), item]),
  );
  const lacking = [...declared, ...distinct(spread(records.flat(), 20))].filter(
    ([key, item]) => !holdsObject(item) && !entries.some(([other]) => keyOf(other) === keyOf(key)),
  );
  const all = [entries.toReversed(), ...edited, ...lacking.map((entry) => [...entries, entry])];
  return all.map((each) => ({ kind: value.kind === 'map' ? 'map' : 'record', entries: each }));
}
