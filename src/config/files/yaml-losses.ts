// Where YAML takes part of a value for its own syntax, and drops it without a word: a leading ! or &, and a " #".

import { EVENT_ID, type Event, getScalarValue, SCALAR_STYLE, type ScalarEvent } from 'js-yaml';

export interface YamlLoss {
  /** An offset in the text. */
  offset: number;
  /** The keys that lead to the value, outermost first. */
  keys: string[];
  cause: string;
}

/** Where a value stands. `keyEnd` is missing for an item of a list. */
interface Place {
  keys: string[];
  column: number;
  keyEnd?: number;
}

interface Collection extends Place {
  isMapping: boolean;
  /** The key whose value comes next. */
  key?: { name: string; end: number };
}

/** Fields that hold sentences, patterns or arbitrary values. In the others a # is a comment, as it is to a shell. */
const FREE_TEXT =
  /^(goal|constraints|stopIf|instructions|failIf|match|name|after|origin|description|tools|env|headers|args|text|arguments)$/;
/** Fields that hold sentences for a model, where a comment cannot be told from the rest of one. */
const PROSE = /^(goal|constraints|stopIf|instructions)$/;
const PATTERN = /^(failIf|match)$/;
/** A colour, an issue's number, or a preprocessor's word. */
const HASHED_WORD = /^#(\d|(?:[\da-f]{3}){1,2}\b|(include|define|pragma|ifn?def)\b|[![])/i;
/** No sentence ends so, and hardly a command. */
const UNFINISHED = { text: /(?:\b(?:a|an|the|with|of|by|and|or|leading|trailing)|[,(=])$/, command: /\s-\w+$|grep$/ };

/** Each node but aliases, with where it stands. */
function* nodesOf(text: string, events: Event[]) {
  const open: Collection[] = [];
  for (const event of events) {
    if (event.type === EVENT_ID.POP) open.pop();
    if (event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) continue;
    const parent = open.at(-1);
    const isKey = parent?.isMapping === true && !parent.key;
    const keys = parent?.key ? [...parent.keys, parent.key.name] : (parent?.keys ?? []);
    const place: Place = { keys, column: parent?.column ?? 0, keyEnd: parent?.key?.end };
    if (parent) parent.key = isKey ? keyOf(text, event) : undefined;
    if (event.type === EVENT_ID.ALIAS) continue;
    if (event.type !== EVENT_ID.SCALAR)
      open.push({ keys, column: columnOf(text, event.start), isMapping: event.type === EVENT_ID.MAPPING });
    yield { event, place, isKey };
  }
}

/** Makes `goal: Use C # and F` run to the end of its line. After a full stop or two spaces, a # still starts a comment. */
export function keepSentencesWhole(text: string, events: Event[]): void {
  for (const { event, place, isKey } of nodesOf(text, events)) {
    if (event.type !== EVENT_ID.SCALAR || event.style !== SCALAR_STYLE.PLAIN || isKey) continue;
    if (event.valueEnd <= event.valueStart || !PROSE.test(place.keys.at(-1) ?? '')) continue;
    event.valueEnd += matchAt(/(?<![.!?]) #.*/y, text, event.valueEnd)?.[0].trimEnd().length ?? 0;
  }
}

export function lossesIn(text: string, events: Event[]): YamlLoss[] {
  const aliases = new Set(
    events.flatMap((event) => (event.type === EVENT_ID.ALIAS ? text.slice(event.anchorStart, event.anchorEnd) : [])),
  );
  const losses: YamlLoss[] = [];
  for (const { event, place, isKey } of nodesOf(text, events)) {
    const { keys } = place;
    if (event.tagStart >= 0 && text.slice(event.tagStart, event.tagEnd) === '!')
      losses.push({ offset: event.tagStart, keys, cause: 'YAML drops a ! that starts a value' });
    if (event.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN && !isKey) {
      const anchor = text.slice(event.anchorStart, event.anchorEnd);
      if (anchor && !aliases.has(anchor))
        losses.push({ offset: event.anchorStart, keys, cause: `YAML takes &${anchor} for an anchor, and drops it` });
      const offset = cutAt(text, event, place);
      if (offset !== undefined)
        losses.push({
          offset,
          keys,
          cause: 'YAML takes this # for the start of a comment, and drops the rest of the line',
        });
    }
  }
  return losses;
}

const keyOf = (text: string, event: Event): Collection['key'] =>
  event.type === EVENT_ID.SCALAR ? { name: getScalarValue(text, event), end: event.valueEnd } : { name: '', end: -1 };

/** Up to a limit, since a whole file can be one line. */
const columnOf = (text: string, offset: number): number =>
  text
    .slice(Math.max(0, offset - 200), offset)
    .split('\n')
    .at(-1)?.length ?? 0;

/** Matches only at that offset. */
function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

/** The offset of a comment that reads as part of this unquoted value. */
function cutAt(
  text: string,
  { valueStart, valueEnd }: ScalarEvent,
  { keys, column, keyEnd }: Place,
): number | undefined {
  const value = text.slice(valueStart, valueEnd);
  const isFreeText = keys.some((key) => FREE_TEXT.test(key));
  const isPattern = PATTERN.test(keys.at(-1) ?? '');

  // As in `COLOUR: #ff0000`, which is left with no value.
  const [, first] = (keyEnd !== undefined && matchAt(/["']? *:[ \t]+(#.*)/y, text, keyEnd)) || [];
  const isOneValue = !/^(env|headers|constraints|stopIf|instructions|after|args|tools)$/.test(keys.at(-1) ?? '');
  if (first && isFreeText && isOneValue && (/^#\S/.test(first) || (isPattern && !value))) return keyEnd;
  if (!value) return undefined;

  const [, indent = '', below = ''] = matchAt(/[ \t]*\r?\n( +)(#.*)/y, text, valueEnd) ?? [];
  if (isFreeText && indent.length > column && HASHED_WORD.test(below)) return text.indexOf('#', valueEnd);

  const [, gap = '', comment] = matchAt(/([ \t]+)(#.*)/y, text, valueEnd) ?? [];
  if (!comment) return undefined;
  const isCut = isFreeText ? cutsText(value, gap, comment, isPattern) : cutsCommand(value, gap, comment);
  return isCut ? valueEnd : undefined;
}

function cutsText(value: string, gap: string, comment: string, isPattern: boolean): boolean {
  // An apostrophe opens nothing.
  if (isInsideQuotes(value.replace(/(?<=\p{L})'(?=\p{L})/gu, ''), comment)) return true;
  if (gap !== ' ') return HASHED_WORD.test(comment);
  if (/^#\S/.test(comment) || UNFINISHED.text.test(value) || /^# (of|signs?|symbols?|characters?)\b/.test(comment))
    return true;
  return isPattern ? /[\\[]/.test(comment) : /\b(issue|bug|ticket|PR)$/i.test(value) && /^# \d/.test(comment);
}

function cutsCommand(value: string, gap: string, comment: string): boolean {
  if (isInsideQuotes(value, comment)) return true;
  const isCommand = /\s/.test(value);
  return (
    isCommand && gap === ' ' && /^#\S/.test(comment) && (HASHED_WORD.test(comment) || UNFINISHED.command.test(value))
  );
}

/** Whether a quote or a bracket opens before the #, and closes after it. */
function isInsideQuotes(value: string, comment: string): boolean {
  const unpaired = value.replace(/\\.|'[^']*'|"[^"]*"|`[^`]*`|\([^()]*\)/g, '');
  return ["''", '""', '``', '()'].some((pair) => unpaired.includes(pair.charAt(0)) && comment.includes(pair.charAt(1)));
}
