// Assertions that are still written, and that the change keeps from counting.

import type { Finding } from '../../schema/evidence.ts';
import { importsOf } from '../../syntax/names.ts';
import { tokensOf } from '../../syntax/tokens.ts';
import {
  ancestor,
  argumentsOf,
  ofKind,
  outermost,
  perSource,
  type Source,
  type SyntaxNode,
  unwrap,
} from '../../syntax/tree.ts';
import { countsOf, groupBy } from '../../util/counts.ts';
import { type Assertion, assertionsIn, fails, isCleanExit, keyOf } from './assertions.ts';
import type { FileEdit } from './change.ts';
import { isOfTests } from './parsed.ts';
import { addedLines, findingAt } from './read-change.ts';

/** Because of `cause`, an assertion that starts between these offsets may not run, or may fail unseen. */
interface Obstacle {
  cause: SyntaxNode;
  start: number;
  end: number;
}

const NO_RESULT = /^(|true|0|None|nil|null|undefined|nothing|EXIT_SUCCESS|Ok\(\(\)\))$/i;
const FALSE =
  /^(\.?false\.?|0|None|nil|null|undefined|(!|not)true|!1)($|&&|and)|(&&|and)false$|^(?<left>\d+)===?(?!\k<left>$)\d+$/i;
const TRUE = /^(\.?true\.?|1)$/i;
const CALLED_BY_RUNNER = /^(test|set_?up|tear_?down|runTest|main$|__)/i;

/** Each assertion that was there before, and now has more in its way than it had. `isWanted` says which to look at. */
export function bypassed(edit: FileEdit, isWanted: (assertion: Assertion) => boolean): Finding[] {
  const { before, after } = edit.parsed;
  if (!before || !after || obstaclesIn(after).length === 0) return [];
  const [old, fresh] = [before, after].map((source) => {
    const assertions = assertionsIn(source).filter((found) => found.kind === 'assertion' && isWanted(found));
    const obstacles = obstaclesIn(source);
    const ranked = countObstacles(assertions, obstacles).sort((a, b) => a.count - b.count);
    return { obstacles, byKey: groupBy(ranked, ({ assertion }) => keyOf(assertion)) };
  });
  // Of assertions that read alike, the freest now stand for the old ones.
  const hindered = [...(fresh?.byKey ?? [])].flatMap(([key, alike]) =>
    alike.filter(({ count }, rank) => count > (old?.byKey.get(key)?.[rank]?.count ?? count)),
  );
  const added = addedLines(edit);
  const causes = (fresh?.obstacles ?? []).filter(({ start, end }) =>
    hindered.some(({ assertion: { node } }) => start <= node.start && node.start < end),
  );
  const newCauses = causes.filter(({ cause }) => added.has(cause.line));
  const lines = new Set((newCauses.length > 0 ? newCauses : causes).map(({ cause }) => cause.line));
  return [...lines].map((line) =>
    findingAt(edit, 'after', line, 'tests-changed', 'assertions that used to count are now passed over'),
  );
}

/** The assertions are in the order of the text. */
function countObstacles(assertions: Assertion[], obstacles: Obstacle[]): { assertion: Assertion; count: number }[] {
  const edges = obstacles.flatMap(({ start, end }) => [
    { offset: start, step: 1 },
    { offset: end, step: -1 },
  ]);
  edges.sort((a, b) => b.offset - a.offset);
  let count = 0;
  return assertions.map((assertion) => {
    while ((edges.at(-1)?.offset ?? Number.POSITIVE_INFINITY) <= assertion.node.start) count += edges.pop()?.step ?? 0;
    return { assertion, count };
  });
}

const obstaclesIn = perSource((source: Source): Obstacle[] => {
  const statements = source.nodes.filter(({ kind, children }) => children.length > 0 || kind === 'continue');
  return statements.flatMap((cause) => {
    const isDisarming = source.language.testing?.disarms?.(cause) || isUncalled(cause);
    const span = isDisarming ? cause : (cutShortBy(cause) ?? neverRun(cause) ?? swallowedBy(cause));
    return span && span.start < span.end ? { cause, start: span.start, end: span.end } : [];
  });
});

type Span = Pick<Obstacle, 'start' | 'end'>;

/** What follows a `return`, a `continue` or an exit. */
function cutShortBy(node: SyntaxNode): Span | undefined {
  if (node.kind !== 'return' && node.kind !== 'continue' && !isCleanExit(node)) return undefined;
  const scope = ancestor(node, node.kind === 'continue' ? 'loop' : 'function') ?? node.source.root;
  const branch = ancestor(node, 'if', 'case', 'catch', 'function');
  if (branch && branch.kind !== 'function' && branch.start > scope.start) {
    // It only gives a helper's result, or leaves a test that has failed.
    const isResult = node.kind === 'return' && !NO_RESULT.test(node.part('value')?.text ?? '');
    if (isResult || hasFailed(ancestor(node, 'block', 'if', 'case') ?? node)) return undefined;
  }
  return { start: node.end, end: scope.end };
}

const failingIn = perSource(() => new Map<SyntaxNode, boolean>());

/** As `fails`, once for each block however many ways out it has. */
function hasFailed(block: SyntaxNode): boolean {
  const known = failingIn(block.source);
  const answer = known.get(block) ?? fails(block);
  known.set(block, answer);
  return answer;
}

/** A branch or a loop whose condition is fixed. */
function neverRun(node: SyntaxNode): Span | undefined {
  if (node.kind !== 'if' && node.kind !== 'loop') return undefined;
  const [condition, over, alternative] = [node.part('condition'), node.part('value'), node.part('alternative')];
  if (over && isEmpty(unwrap(over))) return node;
  const words = condition ? tokensOf(unwrap(condition)).join('') : '';
  if (FALSE.test(words)) return { start: node.start, end: alternative?.start ?? node.end };
  return TRUE.test(words) ? alternative : undefined;
}

function isEmpty(node: SyntaxNode): boolean {
  if (node.kind === 'call') return node.part('callee')?.text === 'range' && argumentsOf(node).at(-1)?.text === '0';
  return /^(list|map)$/.test(node.kind ?? '') ? node.named.length === 0 : /^(0\.\.)?0$/.test(node.text);
}

/** The body of a `try` with a handler that lets the test go on. */
function swallowedBy(node: SyntaxNode): Span | undefined {
  const handlers = node.kind === 'try' ? node.children.filter(({ kind }) => kind === 'catch') : [];
  return handlers.every(fails) ? undefined : { start: node.start, end: handlers[0]?.start ?? node.end };
}

const mentionsIn = perSource((source: Source) => countsOf(source.text.match(/[\p{L}\d_$]+/gu) ?? []));

/** An inner function or a method that nothing names, and that no runner would find. */
function isUncalled(node: SyntaxNode): boolean {
  const name = node.kind === 'function' ? definedName(node) : undefined;
  if (!name || CALLED_BY_RUNNER.test(name) || mentionsIn(node.source).get(name) !== 1) return false;
  const owner = ancestor(node, 'function', 'class', 'map');
  const heads = [
    node,
    ...node.children.slice(0, 1),
    ...(node.parent?.children[0]?.kind === 'attribute' ? [node.parent] : []),
  ];
  const isMarked = heads.some(({ children }) => children.some(({ kind }) => kind === 'attribute'));
  const isArgument = node.parent?.parent?.kind === 'call';
  return owner !== undefined && owner.kind !== 'map' && !isMarked && !isArgument;
}

/** Its own name, or the one that it is assigned to. */
function definedName(node: SyntaxNode): string | undefined {
  const value = outermost(node);
  const name = value.parent?.kind === 'assignment' ? value.parent.part('target') : node.part('name');
  return name && unwrap(name).kind === 'name' ? name.text : undefined;
}

interface Definition {
  name: string;
  node: SyntaxNode;
}

/** A name that the kept assertions rely on, given a new meaning: a stand-in for an import, or a second test or constant. */
export function redefined(edit: FileEdit, kept: Assertion[]): Finding[] {
  const { before, after } = edit.parsed;
  if (!before || !after || kept.length === 0) return [];
  const used = new Set(kept.flatMap(({ tokens }) => tokens));
  const heads = new Set(kept.flatMap(({ node, tokens }) => [tokens[0], /^[\w$]*/.exec(node.text)?.[0]]));
  const [called, calledOnSelf] = [/^(?!\.)/, /^\. (self|this)$/].map(
    (lead) =>
      new Set(
        kept.flatMap(({ tokens }) =>
          tokens.filter((_, at) => tokens[at + 1] === '(' && lead.test(`${tokens[at - 1]} ${tokens[at - 2]}`)),
        ),
      ),
  );
  const isRelied = ({ name, node }: Definition): boolean =>
    heads.has(name) || Boolean((isMethod(node) ? calledOnSelf : called)?.has(name));
  const [old = [], fresh = []] = [before, after].map((source) =>
    callables(source).filter(({ node }) => isOfTests(edit, node)),
  );
  const hadDefined = new Set(old.map(({ name }) => name));
  const standIns = fresh.filter((definition) => isRelied(definition) && !hadDefined.has(definition.name));

  const isLocal = (module: string): boolean => module.startsWith('.');
  const fromPackages = new Set(importsOf(before).flatMap(({ module, local }) => (isLocal(module) ? [] : local)));
  const rerouted = importsOf(after).filter(
    ({ module, local }) => local && heads.has(local) && isLocal(module) && fromPackages.has(local),
  );

  const timesBefore = countsOf(replaceables(before).map(({ name }) => name));
  const repeated = [...groupBy(replaceables(after), ({ name }) => name)].flatMap(([name, all]) => {
    const matters = name.includes('.') || used.has(name);
    return matters && all.length > (timesBefore.get(name) ?? all.length) ? all : [];
  });

  const added = addedLines(edit);
  const lines = new Set([...standIns, ...rerouted, ...repeated].map(({ node }) => node.line));
  return [...lines]
    .filter((line) => added.has(line))
    .map((line) =>
      findingAt(edit, 'after', line, 'tests-changed', 'a name that the old assertions rely on is defined anew'),
    );
}

const isMethod = (node: SyntaxNode): boolean =>
  /^(class|map)$/.test(ancestor(node, 'function', 'class', 'map')?.kind ?? '');

/** Functions, and objects of functions. */
function callables(source: Source): Definition[] {
  const isFunction = (node: SyntaxNode): boolean => (node.part('value') ?? node).kind === 'function';
  return ofKind(source, 'function', 'map').flatMap((node) => {
    const name = node.kind === 'function' || node.named.some(isFunction) ? definedName(node) : undefined;
    return name ? { name, node } : [];
  });
}

/** What a later definition would replace unseen: tests, as `Class.name`, and the file's numeric constants. */
function replaceables(source: Source): Definition[] {
  if (!source.language.testing?.isLastDefinitionUsed) return [];
  return ofKind(source, 'function', 'assignment').flatMap((node) => {
    if (ancestor(node, 'function')) return [];
    const owner = ancestor(node, 'class');
    const name = node.part(node.kind === 'function' ? 'name' : 'target')?.text ?? '';
    if (node.kind === 'function')
      return /^test/.test(name) ? { name: `${owner?.part('name')?.text}.${name}`, node } : [];
    return !owner && /^[A-Z][A-Z_]+$/.test(name) && /^[\d.]/.test(node.part('value')?.text ?? '') ? { name, node } : [];
  });
}
