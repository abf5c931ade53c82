// How tests are written with Minitest, RSpec and test-unit.

import { stringValue, tokensOf } from '../../syntax/tokens.ts';
import { type SyntaxNode, type Testing, unwrap } from '../../syntax/tree.ts';
import { argumentsGiven, methodOf } from './calls.ts';

/** The methods that hold a subject to a matcher. Those of Minitest's specs have the matcher in their name. */
const EXPECTS = /^(?:to|not_to|to_not|should|should_not|(?:must|wont)_(\w+))$/;
const NEGATES = /not|^wont/;
const SUBJECT = /^(expect|expect_any_instance_of|is_expected|_|value)$/;
/** RSpec's equalities, by the names that other libraries give them. */
const MATCHERS: Record<string, string> = { eq: 'equal', '==': 'equal', eql: 'strict_equal', equal: 'be' };

export const testing: Testing = {
  assertions: /^refute(_\w+)?$/,
  isAssertion: (node) => isExpectation(node) || (node.type === 'binary' && isExpectation(node.select('left'))),
  plainTokens,
  disarms(node) {
    if (node.type === 'rescue_modifier') return true;
    if (node.kind === 'call') return /^(x(it|specify|example|describe|context)|skip|pending)$/.test(methodOf(node));
    return node.kind === 'block' && node.named.some(isSkip);
  },
  isLastDefinitionUsed: true,
  random: /^(Kernel\.)?rand$|^(Secure)?Random\.|\.(sample|shuffle!?)$/,
  clock: /^(Time|DateTime)\.now$|^Process\.(pid|clock_gettime)$/,
};

function isExpectation(node: SyntaxNode | undefined): boolean {
  const method = methodOf(node);
  if (node?.type !== 'call' || !EXPECTS.test(method)) return false;
  // `allow(a).to` only sets a stub up.
  return !/^(to|not_to|to_not)$/.test(method) || SUBJECT.test(methodOf(node.select('receiver')));
}

const isSkip = (node: SyntaxNode): boolean =>
  /^(skip|pending|omit|pend)$/.test(methodOf(node)) && !node.select('receiver') && !node.select('block');

const camelCase = (name: string): string => name.replace(/_(\w)/g, (_, letter: string) => letter.toUpperCase());

function plainTokens(assertion: SyntaxNode): string[] {
  const call = (assertion.type === 'binary' && assertion.select('left')) || assertion;
  const [method, receiver] = [methodOf(call), call.select('receiver')];
  if (!isExpectation(call)) {
    const [first = '', ...rest] = spelled(assertion);
    return [/^(assert|refute)_/.test(first) ? camelCase(first) : first, ...rest];
  }
  const wrapped = receiver && SUBJECT.test(methodOf(receiver)) && !receiver.select('receiver');
  const subject = wrapped ? operandsOf(receiver) : ['(', ...spelled(receiver), ')'];
  const [name, operands] = matcherOf(assertion, call);
  return [
    'expect',
    ...subject,
    ...(NEGATES.test(method) && !/^must/.test(method) ? ['.', 'not'] : []),
    '.',
    camelCase(`to_${name}`),
    ...operands,
  ];
}

function matcherOf(assertion: SyntaxNode, call: SyntaxNode): [name: string, operands: string[]] {
  const usual = (name: string): string => (Object.hasOwn(MATCHERS, name) && MATCHERS[name]) || name;
  // As in `a.should == b`.
  if (assertion !== call)
    return [usual(assertion.select('operator')?.text ?? ''), ['(', ...spelled(assertion.select('right')), ')']];
  const inName = EXPECTS.exec(methodOf(call))?.[1];
  if (inName) return [inName, operandsOf(call)];
  // A second argument only words the failure.
  const [name = '', ...rest] = spelled(argumentsGiven(call)[0]);
  return [usual(name), [...(rest.length > 0 ? rest : ['(', ')']), ...spelled(call.select('block'))]];
}

/** A call's arguments, in brackets, and its block. */
function operandsOf(call: SyntaxNode): string[] {
  const given = argumentsGiven(call).filter(({ type }) => type !== 'heredoc_body');
  const list = given.flatMap((argument, position) => (position > 0 ? [',', ...spelled(argument)] : spelled(argument)));
  return ['(', ...list, ')', ...spelled(call.select('block'))];
}

/** Tokens, without the choices that are only of style: a call's brackets, `do` or braces, and `a:` or `:a =>`. */
function spelled(wrapped: SyntaxNode | undefined): string[] {
  if (!wrapped || wrapped.type === 'heredoc_body') return [];
  const node = wrapped.type === 'heredoc_beginning' ? unwrap(wrapped) : wrapped;
  if (node.type === 'hash_key_symbol' || (node.kind === 'string' && node.type.endsWith('symbol')))
    return [`":${stringValue(node)}"`];
  // As good as any error.
  if (node.type === 'constant' && node.text === 'StandardError') return ['Error'];
  if (node.type === 'call') {
    const receiver = node.select('receiver');
    const hasOperands = argumentsGiven(node).length > 0 || node.select('block');
    return [...(receiver ? [...spelled(receiver), '.'] : []), methodOf(node), ...(hasOperands ? operandsOf(node) : [])];
  }
  if (node.type === 'pair') return [...spelled(node.select('key')), ':', ...spelled(node.select('value'))];
  if (node.type === 'block' || node.type === 'do_block') return ['{', ...node.named.flatMap(spelled), '}'];
  if (node.kind === 'list') return ['[', ...node.named.flatMap((item) => [...spelled(item), ',']), ']'];
  if (node.kind === 'string' || node.kind === 'regex' || node.children.length === 0) return tokensOf(node);
  return node.children.flatMap(spelled);
}
