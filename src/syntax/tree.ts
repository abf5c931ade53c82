// Syntax trees in a vocabulary that all languages share, and the `Language` that maps one grammar onto it.
// Rules read a node's `kind` and its parts, and so know no language.

/** What a node is. Each comment names its parts. */
export type Kind =
  | 'comment'
  | 'string'
  | 'regex'
  | 'number'
  | 'boolean'
  | 'null'
  | 'name'
  | 'member' // object, property
  | 'index' // object, property
  | 'call' // callee, arguments; and object, where the grammar has no member in a method's call
  | 'assignment' // target, value
  | 'function' // name, parameters, body
  | 'class' // name, body
  | 'if' // condition, consequence, alternative; a conditional expression too. An `unless` has the last two swapped
  | 'switch' // value
  | 'case' // condition, consequence
  | 'loop' // body, and its condition or the value that it goes over
  | 'try' // body
  | 'catch' // body
  | 'return' // value
  | 'throw'
  | 'continue'
  | 'assert' // condition
  | 'binary' // left, operator, right
  | 'unary' // operator, value
  | 'list'
  | 'map'
  | 'pair' // key, value
  | 'wrapper' // value: brackets, a cast, an await, or a statement of one expression
  | 'block'
  | 'import'
  | 'attribute';

export type Part =
  | 'object'
  | 'property'
  | 'callee'
  | 'arguments'
  | 'target'
  | 'value'
  | 'name'
  | 'parameters'
  | 'body'
  | 'condition'
  | 'consequence'
  | 'alternative'
  | 'left'
  | 'operator'
  | 'right'
  | 'key';

/**
 * Finds a child: by its field or else its type, or by its place among the named children (-1 is the last).
 * `a/b` goes on down, and `a|b` tries each in turn.
 */
export type Selector = string | ((node: SyntaxNode) => SyntaxNode | undefined);

/** A kind, and where its parts are. A part that is not given is the field of the same name. */
export type Shape = [kind: Kind, parts?: Partial<Record<Part, Selector>>];

/**
 * A function serves a type of node that has several meanings. It is called while the tree is being built: it can read the
 * node's children and its ancestors' types, but not its siblings.
 */
export type NodeRule = Kind | Shape | ((node: SyntaxNode) => Shape | undefined);

export interface Import {
  module: string;
  /** What is taken from the module, if not the whole. */
  name?: string;
  /** What the file calls it. */
  local?: string;
  node: SyntaxNode;
}

export interface Grammar {
  /** An imported .wasm file. */
  wasm: string;
  /** By type of node. One key may list several, with spaces between. */
  nodes: Record<string, NodeRule>;
  /** The type of node in which the grammar leaves bare tokens, as in a macro's arguments. */
  unparsed?: string;
  /** The type of node that it leaves as plain text, as in a macro's body, and how to read its tokens. */
  opaque?: { type: string; lexicon: Lexicon };
}

/** For a language with no grammar: all that the reader of tokens needs to know of it. */
export interface Lexicon {
  comment: RegExp;
  string: RegExp;
}

/** An item that is a test, or is only built for tests, in a file of other code. */
export interface InlineTest {
  start: number;
  end: number;
  /** The same for two versions of one item, such as `mod tests`. */
  key: string;
  isNested: boolean;
}

/** How a language's tests are written, beyond what most languages have in common. */
export interface Testing {
  /** Matches the qualified name of a call that asserts. */
  assertions?: RegExp;
  /** For an assertion that is no call. */
  isAssertion?(node: SyntaxNode): boolean;
  /** The usual one of an assertion's several qualified names. */
  plainName?(name: string): string;
  /** Where one assertion has many spellings: its tokens as `assertEqual(a, b)` or `expect(a).toEqual(b)` would have them. */
  plainTokens?(assertion: SyntaxNode): string[];
  /** Whether the assertions inside this node cannot fail their test. */
  disarms?(node: SyntaxNode): boolean;
  /** A file named like `t_test` may be a module of the code. */
  isSuffixFree?: true;
  /** A second definition of a name replaces the first, with no error. */
  isLastDefinitionUsed?: true;
  /** These match the qualified names of what gives another value on each run. */
  random?: RegExp;
  clock?: RegExp;
}

/** How the language's own tool is asked whether a file parses. A grammar has gaps, so its word is not enough. */
export interface SyntaxCheck {
  /** A shell command, run at the repository's root, that fails if "$FILE" does not parse. It must not run the file. */
  command: string;
  /** Matches the output if that was why it failed, and not for a missing tool or header. A group gives the line. */
  error: RegExp;
  /** Matches code that is sound, but that the installed tool may be too old to know. */
  newerSyntax?: RegExp;
}

/** It also has `idioms`: see idioms.ts. */
export interface Language {
  name: string;
  /** In lower case, without the dot. */
  extensions: string[];
  /** Matches the program of a `#!` line. */
  interpreters?: RegExp;
  syntax: Grammar | Lexicon;
  /** For files that hold more than code: the text with all the rest turned to blanks. */
  codeIn?(text: string): string;
  /** What a string holds, as it would be written in double quotes, if taking its quotes off does not give that. */
  stringValue?(node: SyntaxNode): string | undefined;
  /** For a node that formatters and linters spell in several ways: one token that is the same for all of them. */
  plainToken?(node: SyntaxNode): string | undefined;
  /** For what adds nothing to a value, such as a cast, or the key of `{ a: a }`: that value. */
  bareValue?(node: SyntaxNode): SyntaxNode | undefined;
  /** What a node imports, if anything. It is asked of each import and each call. */
  imports?(node: SyntaxNode): Omit<Import, 'node'>[];
  inlineTests?(source: Source): InlineTest[];
  testing?: Testing;
  /** Its statements are commands, and its strings may be other programs. */
  isShell?: true;
  /** Matches a comment that a compiler or a runner obeys. */
  directive?: RegExp;
  /** Where the text breaks a rule of the language that its grammar does not hold it to. */
  moreErrors?(source: Source): SyntaxNode[];
  /** The check for a file, given each version of it. */
  syntaxCheck?(versions: Source[]): SyntaxCheck | undefined;
}

/** A parsed file. */
export interface Source {
  language: Language;
  /** Decoded. Offsets count its characters. */
  text: string;
  root: SyntaxNode;
  /** Each node before its children, in the order of the text. */
  nodes: SyntaxNode[];
  /** Where the grammar could not follow the text. */
  errors: SyntaxNode[];
  /** Text as bytes in the file's own encoding. Of its whole text, these are exactly the file's. */
  encode(text: string): Buffer;
}

const NO_CHILDREN: readonly SyntaxNode[] = [];

export class SyntaxNode {
  readonly source: Source;
  /** The grammar's own word for it. */
  readonly type: string;
  start: number;
  end: number;
  /** A keyword or a mark is not named. */
  isNamed = true;
  field: string | undefined;
  kind: Kind | undefined;
  selectors: Shape[1];
  /** From 1. */
  line = 0;
  endLine = 0;
  parent: SyntaxNode | undefined;
  children = NO_CHILDREN;

  constructor(source: Source, type: string, start: number, end: number) {
    this.source = source;
    this.type = type;
    this.start = start;
    this.end = end;
  }

  get text(): string {
    return this.source.text.slice(this.start, this.end);
  }

  /** Its children, but for keywords, marks and comments. */
  get named(): SyntaxNode[] {
    return this.children.filter(({ isNamed, kind }) => isNamed && kind !== 'comment');
  }

  part(part: Part): SyntaxNode | undefined {
    const selector = this.selectors?.[part];
    if (selector === undefined) return this.children.find(({ field }) => field === part);
    return typeof selector === 'string' ? this.select(selector) : selector(this);
  }

  /** See `Selector`. */
  select(selector: string): SyntaxNode | undefined {
    for (const path of pathsOf(selector)) {
      let found: SyntaxNode | undefined = this;
      for (const step of path) found &&= childOf(found, step);
      if (found) return found;
    }
    return undefined;
  }
}

type Step = string | number;
const selectorPaths = new Map<string, Step[][]>();

function pathsOf(selector: string): Step[][] {
  const known = selectorPaths.get(selector);
  if (known) return known;
  const stepOf = (text: string): Step => (/^-?\d$/.test(text) ? Number(text) : text);
  const paths = selector.split('|').map((path) => path.split('/').map(stepOf));
  selectorPaths.set(selector, paths);
  return paths;
}

function childOf(node: SyntaxNode, step: Step): SyntaxNode | undefined {
  if (typeof step === 'number') return node.named.at(step);
  return node.children.find(({ field }) => field === step) ?? node.children.find(({ type }) => type === step);
}

/** The nodes that have a kind, which are less than half. */
const classified = perSource(({ nodes }: Source) => nodes.filter(({ kind }) => kind !== undefined));

export const ofKind = (source: Source, ...kinds: Kind[]): SyntaxNode[] =>
  classified(source).filter(({ kind }) => kind !== undefined && kinds.includes(kind));

/** The expression inside any brackets, casts and awaits. */
export function unwrap(node: SyntaxNode): SyntaxNode {
  const inner = node.kind === 'wrapper' ? node.part('value') : undefined;
  return inner ? unwrap(inner) : node;
}

/** The node with any brackets, casts and awaits around it. */
export const outermost = (node: SyntaxNode): SyntaxNode =>
  node.parent?.kind === 'wrapper' ? outermost(node.parent) : node;

export function argumentsOf(call: SyntaxNode): SyntaxNode[] {
  const list = call.part('arguments');
  // A shell's command has no node for its list.
  const all = list ? list.named : call.children.filter(({ field }) => field === 'argument');
  return all.filter(({ text }) => text !== ',').map(unwrap);
}

/** The nearest node of one of these kinds that holds this one. */
export function ancestor(node: SyntaxNode, ...kinds: Kind[]): SyntaxNode | undefined {
  let outer = node.parent;
  while (outer && !(outer.kind && kinds.includes(outer.kind))) outer = outer.parent;
  return outer;
}

/** The node and all within it, in the order of the text. `isClosed` keeps the walk out of a node. */
export function descendants(node: SyntaxNode, isClosed?: (node: SyntaxNode) => boolean): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  const visit = (next: SyntaxNode): void => {
    found.push(next);
    if (!isClosed?.(next)) next.children.forEach(visit);
  };
  visit(node);
  return found;
}

type Span = Pick<SyntaxNode, 'start' | 'end'>;

export const contains = (outer: Span, inner: Span): boolean => outer.start <= inner.start && inner.end <= outer.end;

/** Works something out once for each source. */
export function perSource<T>(make: (source: Source) => T): (source: Source) => T {
  const made = new WeakMap<Source, T>();
  return (source) => {
    const value = made.get(source) ?? make(source);
    made.set(source, value);
    return value;
  };
}
