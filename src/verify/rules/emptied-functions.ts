// A test can run a function and check nothing that it does. So each new or changed function is emptied, to see whether any
// test notices. This is also what makes a real proof of tests that failed before only because they could not import it.

import type { Finding } from '../../schema/evidence.ts';
import { statementsOfFunction } from '../../syntax/logic.ts';
import { withInsertions } from '../../syntax/probing.ts';
import { functionName, isFailure, resultOf, statementsOf } from '../../syntax/statements.ts';
import { ancestor, type SyntaxNode, unwrap } from '../../syntax/tree.ts';
import { groupBy } from '../../util/counts.ts';
import type { FileEdit } from '../change/change.ts';
import { findingAt } from '../change/read-change.ts';
import type { Coverage } from '../coverage/coverage.ts';
import { isNotWorthTesting } from '../coverage/exempt-statements.ts';
import { mayRunMutants, tryInRounds } from '../mutation/trial.ts';
import { withWrongResult } from '../mutation/wrong-result.ts';
import type { AfterChecks, Rule } from './rule.ts';

interface Emptied {
  edit: FileEdit;
  definition: SyntaxNode;
  /** The first round of the tests that ran it. */
  round: number;
  /** Its file, with it emptied. */
  content: Buffer;
}

/** A number, and not a time, so that no verdict depends on the machine's speed. */
const MOST_FUNCTIONS = 8;
const NOT_SAFE =
  'Its functions were not emptied to see whether a test notices, as the checks can reach outside the sandbox.';
const TOO_MANY = `Only ${MOST_FUNCTIONS} changed functions are emptied to see whether a test notices, and it has others.`;

export const emptiedFunctionsRule: Rule = {
  name: 'emptied-functions',
  async examine(input) {
    const { coverage } = input;
    if (!coverage) return {};
    const all = emptiedFunctions(coverage);
    const [most, why] = mayRunMutants(input.state) ? [MOST_FUNCTIONS, TOO_MANY] : [0, NOT_SAFE];
    const trials = all.slice(0, most).map((emptied) => unnoticed(input, coverage, emptied));
    const passedOver = new Set(all.slice(most).map(({ edit }) => edit.path));
    return {
      findings: (await Promise.all(trials)).flat(),
      notExamined: [...passedOver].map((path) => ({ path, cause: 'other', message: why })),
    };
  },
};

async function unnoticed(input: AfterChecks, { rounds }: Coverage, emptied: Emptied): Promise<Finding[]> {
  const { edit, definition, round } = emptied;
  const survives = async (content: Buffer | undefined): Promise<boolean> =>
    content !== undefined &&
    (await tryInRounds(input, { path: edit.path, content }, rounds.slice(round))).fate === 'survived';
  const name = functionName(definition)?.replace(/^(module\.)?exports\./, '');
  const finding = (what: string): Finding[] => [
    findingAt(edit, 'after', definition.line, 'weak-checks', `the tests still pass if \`${name}\` ${what}`),
  ];
  if (await survives(emptied.content)) return finding('does nothing');
  if (await survives(withWrongResult(definition, input.change.edits))) return finding('returns a wrong value');
  return [];
}

/** Those in which a changed statement is run, and none lacks a test. The most changed come first. */
function emptiedFunctions({ marks, firstRounds }: Coverage): Emptied[] {
  const worthTesting = [...marks.keys()].filter(({ node }) => !isNotWorthTesting(node));
  return [...groupBy(worthTesting, ({ node }) => namedFunctionAround(node))]
    .sort(([, one], [, other]) => other.length - one.length)
    .flatMap(([definition, own]) => {
      const round = Math.min(...own.flatMap((statement) => firstRounds.get(statement) ?? []));
      const isRun = Number.isFinite(round) && own.every((statement) => marks.get(statement) !== 'notRun');
      if (!definition || !own[0] || !isRun || isAsGoodAsEmpty(definition)) return [];
      // A check that the change has loosened is shown by the test that it used to refuse. Emptied, it refuses no more.
      if (
        onlyRefuses(definition) &&
        own.every((statement) => marks.get(statement) === 'proved' && isCondition(statement))
      )
        return [];
      const { source } = definition;
      const first = statementsOfFunction(definition)[0]?.node;
      const insertions = first && source.language.probing?.emptying?.(definition, first);
      return insertions ? { edit: own[0].edit, definition, round, content: withInsertions(source, insertions) } : [];
    });
}

function namedFunctionAround(node: SyntaxNode): SyntaxNode | undefined {
  const definition = ancestor(node, 'function');
  return definition && (functionName(definition) ? definition : namedFunctionAround(definition));
}

function isAsGoodAsEmpty(definition: SyntaxNode): boolean {
  const statements = statementsOf(definition, 'body').filter(
    ({ kind, named }) => kind !== 'wrapper' || named.length > 0,
  );
  return (
    statements.length === 1 &&
    /^(:|null|undefined|nil|None|false|False|0|""|''|Ok\(\(\)\))$/.test(resultOf(statements)?.text ?? '')
  );
}

const isCondition = ({ node }: { node: SyntaxNode }): boolean => unwrap(node).kind === 'if';

/** All that it does is to throw on some conditions. */
const onlyRefuses = (definition: SyntaxNode): boolean =>
  statementsOfFunction(definition).every((statement) => isCondition(statement) || isFailure(unwrap(statement.node)));
