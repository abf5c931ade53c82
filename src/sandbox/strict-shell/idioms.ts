// The forms of shell in which a status other than 0 is an answer, and not a failure.

import { type AndOr, type Command, type CompoundList, forEachChild, type Statement, type SyntaxNode } from 'unbash';

type Node = Statement['command'];

export interface Substitution {
  part: Extract<SyntaxNode, { script: unknown }>;
  /** It is inside a parameter's braces, or in arithmetic. */
  isEmbedded: boolean;
}

export const nameOf = (node: Node | undefined): string => (node?.type === 'Command' && node.name?.value) || '';

export const wordsOf = (node: Node): string[] =>
  node.type === 'Command' ? [nameOf(node), ...node.args.map(({ text }) => text)] : [];

function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => children.push(child));
  return children;
}

export const descendantsOf = (node: SyntaxNode): SyntaxNode[] => [node, ...childrenOf(node).flatMap(descendantsOf)];

/** The lists of statements that a compound command runs, without its conditions. */
export function bodiesOf(node: Node): CompoundList[] {
  switch (node.type) {
    case 'If':
      return [node.then, ...node.elif.map(({ then }) => then), ...(node.else ? [node.else] : [])];
    case 'Case':
      return node.items.map(({ body }) => body);
    case 'For':
    case 'ArithmeticFor':
    case 'Select':
    case 'While':
    case 'BraceGroup':
      return [node.body];
    default:
      return [];
  }
}

const JUMPS = ['exit', 'return', 'break', 'continue'];
const SETTERS = ['export', 'local', 'declare', 'unset', 'source', '.'];

const lastOf = (node: Node | undefined): Node | undefined =>
  node?.type === 'BraceGroup' ? lastOf(node.body.commands.at(-1)?.command) : node;
const isTest = (node: Node): boolean => node.type === 'TestCommand' || ['[', 'test'].includes(nameOf(node));
const setsVariables = (node: Node | undefined): boolean =>
  node?.type === 'Command' && (node.name ? SETTERS.includes(nameOf(node)) : node.redirects.length === 0);

/** An `&&` that can only be a short `if`: `grep -q x f && exit 1`, or `[ -f .env ] && . ./.env`. */
export function isShortIf(node: Node): node is AndOr {
  if (node.type !== 'AndOr' || node.operators.at(-1) !== '&&') return false;
  const last = node.commands.at(-1);
  return JUMPS.includes(nameOf(lastOf(last))) || (setsVariables(last) && node.commands.slice(0, -1).every(isTest));
}

/** Whether a statement can end with a status other than 0 though all went well. */
export function mayEndFalse(node: Node): boolean {
  if (node.type === 'Redirected') return mayEndFalse(node.command);
  if (node.type === 'ArithmeticCommand') return /\+\+|--|(?<![=!<>])=(?!=)/.test(node.body);
  if (isShortIf(node) || /^(let .*(\+\+|--|\w[-+*]?=[^=])|read .*-\w*d ?(''|""))/.test(wordsOf(node).join(' ')))
    return true;
  return bodiesOf(node).some(({ commands }) => {
    const last = commands.at(-1)?.command;
    // A loop of retries that never gets to its `break` has failed.
    const isRetry = last && isShortIf(last) && nameOf(lastOf(last.commands.at(-1))) === 'break';
    return last && !isRetry && mayEndFalse(last);
  });
}

/** It exits 1 when it finds nothing. */
export const isSearch = (node: Node | undefined): boolean =>
  node !== undefined && /^((git|xargs) (\S+ )*?)?(\S*\/)?([efpz]?grep|rg|ag) /.test(wordsOf(node).join(' '));

const discardsErrors = (node: Node): boolean =>
  node.type === 'Command' &&
  node.redirects.some(
    (redirect) =>
      redirect.operator === '&>' || (redirect.descriptor?.type === 'FileDescriptor' && redirect.descriptor.value === 2),
  ) &&
  node.redirects.some((redirect) => redirect.type === 'Redirect' && redirect.target?.value === '/dev/null');

/** It exits 1 to say no. */
export const isLookUp = (node: Node | undefined): boolean =>
  node !== undefined &&
  (isTest(node) ||
    node.type === 'ArithmeticCommand' ||
    isSearch(node) ||
    /^(command -[vV]|which|type|hash|printenv|pgrep|pidof|lsof|diff|cmp|git (diff|config|check-ignore)) /.test(
      `${wordsOf(node).join(' ')} `,
    ));

/** As in `[ -f x ] && cmd`. */
export const isGuardedByLookUp = (node: Node): boolean =>
  node.type === 'AndOr' && !node.operators.includes('||') && node.commands.slice(0, -1).every(isLookUp);

/** It looks for a file, and says that there may be none. */
export const expectsNoFile = (node: Node): boolean =>
  isSearch(node)
    ? !failsOnErrors(node)
    : ['ls', 'cat', 'find', 'stat', 'readlink'].includes(nameOf(node)) && discardsErrors(node);

/** As a condition, it asks about the very statuses that otherwise mean a broken command. */
export const isProbe = (node: Node): boolean =>
  /^wait\b|^\S+ (-{0,2}version|-[vV]|--help)$/.test(wordsOf(node).join(' '));

/** What `isOpening` picks, with all that is inside it and inside the functions that it calls. */
function reachOf(script: SyntaxNode, isOpening: (node: SyntaxNode) => boolean): Set<SyntaxNode> {
  const all = descendantsOf(script);
  const reach = new Set(all.filter(isOpening).flatMap(descendantsOf));
  const functions = all.filter((node) => node.type === 'Function');
  for (const node of reach)
    for (const called of functions.filter(({ name }) => node.type === 'Command' && name.value === nameOf(node)))
      for (const inner of descendantsOf(called)) reach.add(inner);
  return reach;
}

/** All before an `|| true`, which says that its failure does not matter. */
export const ignoredIn = (script: SyntaxNode): Set<SyntaxNode> =>
  reachOf(
    script,
    (node) =>
      node.type === 'AndOr' &&
      node.operators.join().replaceAll('&&,', '') === '||' &&
      ['true', ':'].includes(nameOf(node.commands.at(-1))) &&
      // Here it only ends a short `if`.
      !JUMPS.includes(nameOf(lastOf(node.commands.at(-2)))),
  );

/** All in a loop that sleeps, and so expects its questions to fail for a while. */
export const polledIn = (script: SyntaxNode): Set<SyntaxNode> =>
  reachOf(
    script,
    (node) =>
      ['While', 'For', 'ArithmeticFor'].includes(node.type) &&
      descendantsOf(node).some((inner) => inner.type === 'Command' && nameOf(inner) === 'sleep'),
  );

/** `grep -s` is how a script says that a file may be missing. */
export const failsOnErrors = (node: Node): boolean =>
  isSearch(node) &&
  !discardsErrors(node) &&
  !wordsOf(node).some((word) => /^(-[a-zA-Z]*s[a-zA-Z]*|--no-messages)$/.test(word));

/** The `$( )` and `<( )` in a command's own words and redirections, and not in the commands that it holds. */
export function substitutionsOf(node: SyntaxNode, isEmbedded = false): Substitution[] {
  return childrenOf(node).flatMap((child) => {
    if (
      child.type === 'CommandExpansion' ||
      child.type === 'ArithmeticCommandExpansion' ||
      child.type === 'ProcessSubstitution'
    )
      return { part: child, isEmbedded: isEmbedded || child.type === 'ArithmeticCommandExpansion' };
    const isCommand = child.type === 'CompoundList' || (node.type === 'Redirected' && child === node.command);
    return isCommand ? [] : substitutionsOf(child, isEmbedded || /^(ParameterExpansion|Arithmetic)/.test(child.type));
  });
}

export const exportsFunction = (node: Node): boolean =>
  /^(export -f|(declare|typeset) -(fx|xf|f -x|x -f)) /.test(wordsOf(node).join(' '));

/** What is evaluated first, and so still sees the status of the statement before. */
function openingOf(node: SyntaxNode | undefined): SyntaxNode | undefined {
  switch (node?.type) {
    case 'AndOr':
    case 'Pipeline':
      return openingOf(node.commands[0]);
    case 'If':
      return openingOf(node.clause.commands[0]?.command);
    case 'Case':
      return node.word;
    case 'Command':
      // To print a status is not to deal with it, unless it is saved alone in a file.
      return ['echo', 'printf'].includes(nameOf(node)) && !savesValue(node) ? undefined : node;
    case 'TestCommand':
    case 'ArithmeticCommand':
      return node;
    default:
      return undefined;
  }
}

const savesValue = ({ args, redirects }: Command): boolean =>
  /^"?\$[^\s"]+"?$/.test(args.at(-1)?.text ?? '') && redirects.some(({ operator }) => operator !== '>&');

function expands(node: SyntaxNode, parameter: string): boolean {
  if (node.type === 'SimpleExpansion') return node.text === `$${parameter}`;
  if (node.type === 'ArithmeticWord' && node.value.replace(/^\$/, '').startsWith(parameter)) return true;
  if (node.type === 'ParameterExpansion' && node.parameter === parameter) return true;
  return node.type !== 'CommandExpansion' && childrenOf(node).some((child) => expands(child, parameter));
}

/** Whether a statement takes charge of the status of the one before, as in `cmd; test $? = 2`. */
export function readsStatus(node: Node | undefined, script: SyntaxNode): boolean {
  if (!reads(node, '?')) return false;
  // `rc=$?` only puts the matter off.
  const [kept, ...others] = node?.type === 'Command' && !node.name ? node.prefix : [];
  if (kept?.type !== 'Assignment' || others.length > 0) return true;
  return descendantsOf(script).some((item) => reads(item, kept.name));
}

function reads(node: SyntaxNode | undefined, parameter: string): boolean {
  const opening = openingOf(node);
  return opening !== undefined && expands(opening, parameter);
}

/** The same for each stage's status, as in `cmd | tee log; exit "${PIPESTATUS[0]}"`. */
export const readsStages = (node: Node | undefined): boolean => reads(node, 'PIPESTATUS');

/** What a `set` command does to the two options that a strict script stands in for, as `[option, sign]`. */
export function optionsSetBy(node: Node): [string, string][] {
  const [name, ...words] = wordsOf(node);
  const options = name === 'set' ? words.slice(0, words.includes('--') ? words.indexOf('--') : undefined) : [];
  return options.flatMap((word, index): [string, string][] => {
    const [, sign, letters = ''] = /^([+-])([a-zA-Z]+)$/.exec(word) ?? [];
    const named = [letters.includes('e') && 'errexit', letters.includes('o') && options[index + 1]];
    return named.flatMap((option) => (sign && (option === 'errexit' || option === 'pipefail') ? [[option, sign]] : []));
  });
}
