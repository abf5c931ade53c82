// Tool calls that a model wrote out as text, which small models and misconfigured servers often produce.

import { type DraftCall, parseJson } from './formats/wire.ts';

const WRAPPED = /<tool_call>([\s\S]*?)(?:<\/tool_call>|$)/g;
/** What may stand round a reply that is nothing but calls. A fenced block after prose may be only an example. */
const FRAME = /^\s*(\[TOOL_CALLS\]|<\|python_tag\|>|```\w*)|```\s*$/g;
const INLINE_CODE = /(?<!`)`[^`\n]+`(?!`)/g;

/** Calls in well-formed JSON that the text begins or ends with. One in the middle of a text may be only a quotation. */
export function callsInText(text: string, tools: string[]): { text: string; calls: DraftCall[] } | undefined {
  const start = text.includes('</think>') ? text.lastIndexOf('</think>') + '</think>'.length : 0;
  const answer = text.slice(start);
  const bare = asCalls(answer.replace(FRAME, ''), tools);
  if (bare) return { text: text.slice(0, start), calls: bare };

  const calls: DraftCall[] = [];
  let end = answer.length;
  for (const match of [...answer.matchAll(WRAPPED)].reverse()) {
    const found = asCalls(match[1] ?? '', tools);
    if (!found || answer.slice(match.index + match[0].length, end).trim()) break;
    calls.unshift(...found);
    end = match.index;
  }
  if (calls.length > 0) return { text: text.slice(0, start + end), calls };

  const lines = answer
    .trim()
    .split('\n')
    .filter((line) => line.trim());
  // Words after a call were written before its result was known, so they are dropped.
  const first = callsAtStart(lines, tools);
  if (first.length > 0) return { text: text.slice(0, start), calls: first.flat() };
  const last = callsAtStart(lines.toReversed(), tools).reverse();
  const words = lines.slice(0, lines.length - last.length).join('\n');
  return last.length > 0 ? { text: text.slice(0, start) + words, calls: last.flat() } : undefined;
}

/** For each of the first lines that is nothing but calls. */
function callsAtStart(lines: string[], tools: string[]): DraftCall[][] {
  const count = lines.findIndex((line) => !asCalls(line, tools));
  return lines.slice(0, count < 0 ? undefined : count).map((line) => asCalls(line, tools) as DraftCall[]);
}

/** Whether the text holds something meant as a call, in any model's notation. */
export function looksLikeCall(text: string, tools: string[]): boolean {
  const name = `(?:${tools.join('|')})`;
  const notations = [
    '<tool_call>\\s*(?!\\[\\s*\\])[{[<\\w]',
    '\\[TOOL_CALLS\\]',
    '<[|｜]tool[_▁]call',
    `<function[= ](?:name=)?"?${name}\\b`,
    `invoke name="${name}"`,
    `to=(?:functions\\.)?${name}\\b`,
    `["'](?:name|tool)["']\\s*:\\s*["']${name}["']\\s*,\\s*["'](?:arguments|parameters|input|args)["']`,
    `^\\s*(?:\`\`\`\\w*\\s*)?\\[?${name}\\((?:\\s*\\{|\\w+\\s*=)[\\s\\S]*\\)\\]?\\s*(?:\`\`\`\\s*)?$`,
  ];
  return new RegExp(notations.join('|')).test(text.replace(INLINE_CODE, ''));
}

function asCalls(json: string, tools: string[]): DraftCall[] | undefined {
  const items = [parseJson(json)].flat() as (
    | { name?: string; arguments?: unknown; parameters?: unknown }
    | null
    | undefined
  )[];
  const calls = items.map((item) => ({ name: item?.name ?? '', arguments: item?.arguments ?? item?.parameters }));
  return calls.length > 0 && calls.every((call) => tools.includes(call.name) && call.arguments !== undefined)
    ? calls
    : undefined;
}
