// Parses with tree-sitter, and copies its tree into plain nodes, so that no WebAssembly memory outlives the call.

import { setFlagsFromString } from 'node:v8';
import type { Language as LoadedGrammar, TreeCursor } from 'web-tree-sitter';
import runtimeWasm from 'web-tree-sitter/web-tree-sitter.wasm';
import { LIMITS } from '../schema/limits.ts';
import { once } from '../util/once.ts';
import { packageFile } from '../util/package.ts';
import { groupTokens, readTokens } from './token-reader.ts';
import { type Grammar, type NodeRule, type Source, SyntaxNode } from './tree.ts';

interface Loaded {
  grammar: LoadedGrammar;
  rules: Map<string, NodeRule>;
  /** By the id of a type of node, filled in as each is met. */
  types: { type: string; isNamed: boolean; isPunctuation: boolean; rule?: NodeRule }[];
}

const treeSitter = once(async () => {
  // V8 would spend up to 15 seconds on optimising one grammar's lexer, and Node waits for that before it exits.
  setFlagsFromString('--liftoff-only');
  const library = await import('web-tree-sitter');
  await library.Parser.init({ locateFile: () => packageFile(runtimeWasm) });
  return library;
});

const loaded = new Map<Grammar, Promise<Loaded>>();

async function load({ wasm, nodes }: Grammar): Promise<Loaded> {
  const grammar = await (await treeSitter()).Language.load(packageFile(wasm));
  const rules = Object.entries(nodes).flatMap(([types, rule]) => types.split(' ').map((type) => [type, rule] as const));
  return { grammar, rules: new Map(rules), types: [] };
}

/** Fills in the source's root, or says why not. */
export async function readByGrammar(
  source: Source,
  code: string,
  syntax: Grammar,
): Promise<'size' | 'depth' | 'time' | 'parser' | undefined> {
  const loading = loaded.get(syntax) ?? load(syntax);
  loaded.set(syntax, loading);
  const [{ Parser }, language] = await Promise.all([treeSitter(), loading]);
  const parser = new Parser().setLanguage(language.grammar);
  const held: { delete(): void }[] = [parser];
  try {
    const tree = parser.parse(code, null, { progressCallback: timeLimit() });
    if (!tree) return 'time';
    const cursor = tree.walk();
    held.unshift(cursor, tree);
    if (tree.rootNode.descendantCount > LIMITS.syntaxNodes) return 'size';
    return copyTree(source, cursor, language, syntax) ? undefined : 'depth';
  } catch (error) {
    // A grammar's own scanner may trap on odd input.
    if (error instanceof Error && error.name === 'RuntimeError') return 'parser';
    throw error;
  } finally {
    for (const handle of held) handle.delete();
  }
}

/** Tells when time is up. It counts the processor's, so that a busy machine gives the same verdict. */
function timeLimit(): () => boolean {
  const [startedAt, usage] = [performance.now(), process.cpuUsage()];
  const most = LIMITS.parseSeconds * 1000;
  return () => performance.now() - startedAt > most && process.cpuUsage(usage).user / 1000 > most;
}

/** False if it is nested too deep. */
function copyTree(
  source: Source,
  cursor: TreeCursor,
  { grammar, rules, types }: Loaded,
  { unparsed, opaque }: Grammar,
): boolean {
  const { hasError } = cursor.currentNode;
  function copyChildren(parent: SyntaxNode, depth: number): boolean {
    if (!cursor.gotoFirstChild()) return true;
    if (depth > LIMITS.syntaxDepth) return false;
    const children: SyntaxNode[] = [];
    do {
      const id = cursor.nodeTypeId;
      types[id] ??= describeType();
      const { type, isNamed, isPunctuation, rule } = types[id];
      const start = cursor.startIndex;
      const isPlain = isPunctuation && !hasError && source.text[start] === type;
      const node = new SyntaxNode(source, type, start, isPlain ? start + 1 : cursor.endIndex);
      node.isNamed = isNamed;
      // Each question to the cursor is slow, and no part is a bracket.
      if (!isPunctuation) node.field = grammar.fields[cursor.currentFieldId] ?? undefined;
      node.parent = parent;
      if (type === 'ERROR' || (node.start === node.end && cursor.nodeIsMissing)) source.errors.push(node);
      if (isNamed && !copyChildren(node, depth + 1)) return false;
      if (type === opaque?.type && readTokens(node, node.text, opaque.lexicon)) return false;
      if (rule) classify(node, rule);
      if (type === unparsed) groupTokens(node);
      children.push(node);
    } while (cursor.gotoNextSibling());
    cursor.gotoParent();
    parent.children = children;
    return true;
  }
  function describeType(): Loaded['types'][number] {
    const { nodeType: type, nodeIsNamed: isNamed } = cursor;
    return { type, isNamed, isPunctuation: /^[()[\]{},;.'"]$/.test(type), rule: isNamed ? rules.get(type) : undefined };
  }
  if (cursor.nodeType === 'ERROR') source.errors.push(source.root);
  return copyChildren(source.root, 0);
}

function classify(node: SyntaxNode, rule: NodeRule): void {
  if (typeof rule === 'string') node.kind = rule;
  else [node.kind, node.selectors] = (typeof rule === 'function' ? rule(node) : rule) ?? [];
}
