// From a file's bytes to its syntax tree: decode, read by grammar or by tokens, and number the nodes.

import { isUtf8 } from 'node:buffer';
import { LIMITS } from '../schema/limits.ts';
import { readByGrammar } from './grammar-reader.ts';
import { readTokens } from './token-reader.ts';
import { type Language, type Source, SyntaxNode } from './tree.ts';

/** Why a file has no tree: it reached a cap, or the parser broke down on it. */
export interface Unread {
  unread: 'size' | 'depth' | 'time' | 'parser';
}

export async function parse(bytes: Buffer, language: Language): Promise<Source | Unread> {
  if (bytes.length > LIMITS.analysedBytes) return { unread: 'size' };
  // The root needs its source, so it comes last.
  const source = { language, ...decode(bytes), nodes: [], errors: [] } as Omit<Source, 'root'> as Source;
  source.root = new SyntaxNode(source, 'file', 0, source.text.length);
  const { syntax } = language;
  const code = language.codeIn?.(source.text) ?? source.text;
  const unread =
    'wasm' in syntax ? await readByGrammar(source, code, syntax) : readTokens(source.root, code, syntax, source.errors);
  if (unread) return { unread };
  return numberNodes(source) ? source : { unread: 'depth' };
}

/** As `parse`, for a caller that has no use for the reason. */
export async function tryParse(bytes: Buffer, language: Language): Promise<Source | undefined> {
  const parsed = await parse(bytes, language);
  return 'unread' in parsed ? undefined : parsed;
}

/** A byte order mark stays in the text. Any bytes at all can be read as Latin-1, and written back. */
function decode(bytes: Buffer): Pick<Source, 'text' | 'encode'> {
  const mark = bytes.length % 2 === 0 ? bytes.toString('hex', 0, 2) : '';
  if (mark === 'feff')
    return {
      text: Buffer.from(bytes).swap16().toString('utf16le'),
      encode: (text) => Buffer.from(text, 'utf16le').swap16(),
    };
  const eightBit = isUtf8(bytes) ? 'utf8' : 'latin1';
  const encoding = mark === 'fffe' ? 'utf16le' : eightBit;
  return { text: bytes.toString(encoding), encode: (text) => Buffer.from(text, encoding) };
}

/** Lists the nodes, and gives each its parent and its lines. False if they are nested too deep to recurse over. */
function numberNodes({ text, root, nodes }: Source): boolean {
  let line = 1;
  let nextBreak = text.indexOf('\n');
  // Offsets only grow as the walk goes on.
  function lineAt(offset: number): number {
    for (; nextBreak >= 0 && nextBreak < offset; nextBreak = text.indexOf('\n', nextBreak + 1)) line++;
    return line;
  }
  function visit(node: SyntaxNode, depth: number): boolean {
    if (depth > LIMITS.syntaxDepth) return false;
    nodes.push(node);
    node.line = lineAt(node.start);
    for (const child of node.children) {
      child.parent = node;
      if (!visit(child, depth + 1)) return false;
    }
    node.endLine = lineAt(node.end - 1);
    return true;
  }
  return visit(root, 0);
}
