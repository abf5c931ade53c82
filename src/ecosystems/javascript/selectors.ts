// Choosing among the tests of Jest, Vitest, Mocha and node:test, which all declare them alike.

import { casesOf, type DeclaredTest, isTable } from '../../syntax/declared-tests.ts';
import { writtenCallee } from '../../syntax/names.ts';
import { receiverOf } from '../../syntax/statements.ts';
import { stringValue } from '../../syntax/tokens.ts';
import {
  ancestor,
  argumentsOf,
  ofKind,
  outermost,
  perSource,
  type Source,
  type SyntaxNode,
} from '../../syntax/tree.ts';
import { fileInId, lastPartOf, type TestSelector } from '../test-selector.ts';

const TEST = /^([xf]?(it|test|specify)|t\.test)(?![\w$])(?!\.(before|after|extend|describe|use|mock))/;
const GROUP = /^[xf]?(describe|context|suite)(?![\w$])/;
const OFF = /^x|\.(skip|todo)(?!\w)/;
const ROWS = /\.(each|for)$/;
/** What is called beside the tests, and makes none. */
const SETUP = /^((before|after)(Each|All)?$|(vi|jest|expect|chai|console|process|mock|this|require)\b)/;

const nameOfCall = (call: SyntaxNode | undefined): string => (call?.kind === 'call' && writtenCallee(call)) || '';

/** In `test.each(rows)(title, body)`, the first call only leads to the second. */
const isWhole = (call: SyntaxNode): boolean => call.parent?.kind !== 'call' && call.parent?.kind !== 'member';

/** The call that a function is an argument of. */
const callOf = (callback: SyntaxNode): SyntaxNode | undefined => outermost(callback).parent?.parent;

function ownCases(call: SyntaxNode): DeclaredTest['cases'] {
  const callee = call.part('callee');
  if (callee?.kind !== 'call' || !ROWS.test(nameOfCall(callee))) return 'one';
  return isTable(callee.part('arguments')) || isTable(argumentsOf(callee)[0]) ? 'table' : 'generated';
}

function casesOfCallback(callback: SyntaxNode): DeclaredTest['cases'] {
  const call = callOf(callback);
  const name = nameOfCall(call);
  if (call && (GROUP.test(name) || TEST.test(name))) return ownCases(call);
  return call && name.endsWith('.forEach') && isTable(receiverOf(call)) ? 'table' : 'generated';
}

function titleOf(call: SyntaxNode): string | undefined {
  const [title] = argumentsOf(call);
  const isPlain = title?.kind === 'string' && !/\\|\$\{|\n/.test(title.text) && ownCases(call) === 'one';
  return (isPlain && stringValue(title)) || undefined;
}

function groupsOf(node: SyntaxNode): SyntaxNode[] {
  const call = ancestor(node, 'call');
  if (!call) return [];
  return GROUP.test(nameOfCall(call)) ? [call, ...groupsOf(call)] : groupsOf(call);
}

/** A call beside the tests whose value is not used, such as `behavesLikeAStore(store)`, may declare any number of them. */
function mayMakeTests(call: SyntaxNode, name: string): boolean {
  if (outermost(call).type !== 'expression_statement') return false;
  if (GROUP.test(name)) return !argumentsOf(call).some(({ kind }) => kind === 'function');
  if (SETUP.test(name) || (name.endsWith('.forEach') && argumentsOf(call)[0]?.kind === 'function')) return false;
  for (let outer = ancestor(call, 'function'); outer; outer = ancestor(outer, 'function')) {
    const around = nameOfCall(callOf(outer));
    if (!GROUP.test(around) && !around.endsWith('.forEach')) return false;
  }
  return true;
}

function testsIn(source: Source): DeclaredTest[] {
  return ofKind(source, 'call')
    .filter(isWhole)
    .flatMap((call): DeclaredTest[] => {
      const callee = nameOfCall(call);
      const { start, end } = call;
      if (!TEST.test(callee)) return mayMakeTests(call, callee) ? [{ start, end, cases: 'generated' }] : [];
      const groups = groupsOf(call);
      const all = [ownCases(call), casesOf(call, casesOfCallback)];
      return [
        {
          name: titleOf(call),
          group: groups.map(titleOf).find(Boolean),
          start,
          end,
          cases: all.find((cases) => cases === 'generated') ?? all.find((cases) => cases === 'table') ?? 'one',
          isOff: [call, ...groups].some((each) => OFF.test(nameOfCall(each))),
        },
      ];
    });
}

const variablesIn = perSource((source: Source): Set<string | undefined> => {
  const declared = ofKind(source, 'assignment').filter(({ type }) => type === 'variable_declarator');
  return new Set(declared.flatMap((node) => (ancestor(node, 'function') ? [] : node.part('target')?.text)));
});

const common = {
  testFile: /[._-](test|spec)\.[cm]?[jt]sx?$/,
  sourceFile: /\.[cm]?[jt]sx?$/,
  testsIn,
  inPlaceOfTest: 'null',
  nameOf: lastPartOf,
  isChosenBy: (id: string, name: string): boolean => id.includes(name, id.indexOf(' > ')),
  filesOf: fileInId,
  loads: (line: string): boolean => /\b(import|from|require\w*)\b/.test(line),
  indexFile: 'index',
  snapshotsOf: (path: string): string => path.replace(/[^/]+$/, '__snapshots__/$&.snap'),
  isGlobal: (name: SyntaxNode): boolean =>
    name.parent?.type !== 'variable_declarator' && variablesIn(name.source).has(name.text),
};

export const jestSelector: TestSelector = {
  ...common,
  hidden: 'parsed',
  isolation: { unless: ['isolate: false', '--no-isolate', '--isolate=false', 'isolation=none'] },
};

export const nodeSelector: TestSelector = { ...jestSelector, takesOnlyFiles: true, endsSilently: true };

export const mochaSelector: TestSelector = { ...common, hidden: 'listed', sharedSetup: /^(before|after)(Each)?\(/ };
