// Calling the functions of JavaScript and TypeScript: each is handed to hooks/calls.cjs.ts.

import {
  ANY,
  type Calling,
  type DeclaredType,
  type Entry,
  exactly,
  MOST_TYPE_DEPTH,
  type TypedParameter,
  UNKNOWN,
  type Value,
  type Watch,
} from '../../syntax/calling.ts';
import { statementsOfFunction } from '../../syntax/logic.ts';
import { before, type Insertion } from '../../syntax/probing.ts';
import { stringValue } from '../../syntax/tokens.ts';
import { ancestor, descendants, type SyntaxNode } from '../../syntax/tree.ts';

/** Most numbers are counts, so fractions are tried only where a test gives one. */
const SIMPLE_TYPES = new Map<string, DeclaredType>([
  ['string', { kind: 'string' }],
  ['number', { kind: 'integer' }],
  ['boolean', { kind: 'boolean' }],
  ['true', exactly('boolean', 'true')],
  ['false', exactly('boolean', 'false')],
  ['null', exactly('null')],
  ['undefined', exactly('undefined')],
  ['any', ANY],
  ['unknown', ANY],
]);

const WRAPPERS = /^(type_annotation|parenthesized_type|readonly_type|literal_type)$/;

function typeOf(node: SyntaxNode | undefined, depth = 0): DeclaredType {
  if (!node || depth > MOST_TYPE_DEPTH) return node ? UNKNOWN : ANY;
  const inner = (part: SyntaxNode | undefined): DeclaredType => typeOf(part, depth + 1);
  const { type, named, text } = node;
  if (WRAPPERS.test(type)) return typeOf(named[0], depth);
  if (type === 'union_type') return { kind: 'union', of: named.map((part) => typeOf(part, depth)) };
  if (type === 'array_type') return { kind: 'many', as: 'list', of: inner(named[0]) };
  if (type === 'tuple_type') return { kind: 'fixed', as: 'list', of: named.map(inner) };
  if (type === 'object_type' || type === 'interface_body') return objectTypeOf(node, inner);
  if (type === 'generic_type') return genericTypeOf(named[0]?.text ?? '', named[1]?.named.map(inner) ?? []);
  if (node.kind === 'string') return exactly('string', stringValue(node));
  if (/^-?\d+$/.test(text)) return exactly('integer', text);
  const declares = (each: SyntaxNode): boolean =>
    /^(type_alias|interface)_declaration$/.test(each.type) && each.select('name')?.text === text;
  const declared = type === 'type_identifier' && node.source.nodes.find(declares)?.select('value|body');
  return SIMPLE_TYPES.get(text) ?? (declared ? inner(declared) : UNKNOWN);
}

function genericTypeOf(name: string, [first = ANY, second = ANY]: DeclaredType[]): DeclaredType {
  if (/^((Readonly)?Array|Iterable)$/.test(name)) return { kind: 'many', as: 'list', of: first };
  if (/^(Readonly)?Set$/.test(name)) return { kind: 'many', as: 'set', of: first };
  if (name === 'Record' && first.kind === 'string') return { kind: 'dictionary', keys: first, of: second };
  if (name === 'Partial' && first.kind === 'record')
    return { ...first, fields: first.fields.map((field) => ({ ...field, isOptional: true })) };
  return name === 'Readonly' ? first : UNKNOWN;
}

function objectTypeOf(body: SyntaxNode, inner: (part?: SyntaxNode) => DeclaredType): DeclaredType {
  const [only, ...others] = body.named;
  if (only?.type === 'index_signature' && others.length === 0 && only.select('index_type')?.text === 'string')
    return { kind: 'dictionary', keys: { kind: 'string' }, of: inner(only.select('type')) };
  const fields = body.named.map((member) => ({
    name: stringValue(member.select('name') ?? member),
    type: member.type === 'property_signature' ? inner(member.select('type')) : UNKNOWN,
    isOptional: member.select('?') !== undefined,
  }));
  // What it inherits may be required too.
  const inherited = body.parent?.select('extends_type_clause') ? [{ name: '', type: UNKNOWN, isOptional: false }] : [];
  return { kind: 'record', fields: [...fields, ...inherited] };
}

function parameterNodes(definition: SyntaxNode): SyntaxNode[] {
  const list = definition.part('parameters');
  const all = list?.kind === 'name' ? [list] : (list?.named ?? []);
  return all.filter((node) => patternOf(node).type !== 'this');
}

const patternOf = (parameter: SyntaxNode): SyntaxNode => parameter.select('pattern|left') ?? parameter;

const parametersOf = (definition: SyntaxNode): TypedParameter[] =>
  parameterNodes(definition)
    .filter((node) => patternOf(node).type !== 'rest_pattern')
    .map((node) => {
      const [declared, fallback] = [node.select('type'), node.select('value|right')];
      const type: DeclaredType = !declared && fallback?.kind === 'boolean' ? { kind: 'boolean' } : typeOf(declared);
      return { type, isOptional: node.type === 'optional_parameter' || fallback !== undefined };
    });

/** For a method: how its own body can name it. */
function methodOf(definition: SyntaxNode): string | undefined {
  const [owner, name = ''] = [ancestor(definition, 'class', 'map'), definition.part('name')?.text];
  const holder =
    owner?.part('name') ?? (owner?.parent?.kind === 'assignment' ? owner.parent.part('target') : undefined);
  if (!holder || name === 'constructor' || !/^[\w$]+$/.test(name)) return undefined;
  const home = owner?.kind === 'map' || definition.select('static') ? holder.text : `${holder.text}.prototype`;
  return `globalThis.Object.getOwnPropertyDescriptor(${home}, '${name}').${definition.select('get|set')?.text ?? 'value'}`;
}

function watch(definition: SyntaxNode, { number, hooks, folder }: Watch): Insertion[] | undefined {
  const { type, start, end } = definition;
  const usesThis = descendants(definition).some((node) => node.type === 'this' || node.type === 'super');
  if (definition.select('async') || (type === 'arrow_function' && usesThis)) return undefined;
  // The hook is evaluated beside the code, as Jest gives each file its own Array and Object.
  const load = `Function(process.getBuiltinModule('fs').readFileSync('${hooks}/javascript/calls.cjs', 'utf8'))()`;
  const hook = `globalThis.Function("Function.assayWatch || ${load}; return Function.assayWatch")()(${number}, '${folder}', ${usesThis})`;
  if (!/_(declaration|definition)$/.test(type))
    return [
      { at: start, text: `${hook}.wrap(` },
      { at: end, text: ')' },
    ];

  const first = statementsOfFunction(definition)[0]?.node;
  if (!first) return undefined;
  const notice = (callee: string): Insertion[] => before(first, `${hook}.notice(() => ${callee}, this, arguments)`);
  if (type === 'method_definition') {
    const method = methodOf(definition);
    return method ? notice(method) : undefined;
  }
  // Within its body, a variable may have its name.
  const getter = `assayWatched${number}`;
  return [
    ...notice(`${getter}()`),
    { at: end, text: ` function ${getter}() { return ${definition.part('name')?.text} }` },
  ];
}

const showEntry = ([key, value]: Entry): string =>
  `${'text' in key && /^[a-z_$][\w$]*$/i.test(key.text) ? key.text : show(key)}: ${show(value)}`;

const showFields = (entries: Entry[]): string =>
  entries.length > 0 ? `{ ${entries.map(showEntry).join(', ')} }` : '{}';

function show(value: Value): string {
  if ('items' in value) {
    const items = `[${value.items.map(show).join(', ')}]`;
    return value.kind === 'set' ? `new Set(${items})` : value.kind === 'iterator' ? `${items}.values()` : items;
  }
  if (value.kind === 'object')
    return value.entries.length > 0 ? `${value.text} ${showFields(value.entries)}` : value.text;
  if (value.kind === 'map')
    return `new Map([${value.entries.map((entry) => `[${entry.map(show).join(', ')}]`).join(', ')}])`;
  if ('entries' in value) return showFields(value.entries);
  return value.kind === 'string' ? JSON.stringify(value.text) : value.text || value.kind;
}

export const calling: Calling = {
  watch,
  prepare: ({ text }) => [{ at: /^\uFEFF?(#!.*\n)?/.exec(text)?.[0].length ?? 0, text: '// @ts-nocheck\n' }],
  parametersOf,
  io: /^(fs|net|https?2?|dgram|dns|tls|child_process|readline|worker_threads|axios|Deno|Bun|document|window|localStorage)\b|^(fetch|console\.log|set(Timeout|Interval))$|^process\.(exit|kill|chdir|std)/,
  show,
  showCall(name, input, receiver) {
    const callee = receiver ? `${show(receiver)}.${name.split('.').at(-1)}` : name.replace(/^(module\.)?exports\./, '');
    return `${callee}(${input.map(({ value }) => show(value)).join(', ')})`;
  },
  assertion: (call, expected) => `assert.deepStrictEqual(${call}, ${expected})`,
};
