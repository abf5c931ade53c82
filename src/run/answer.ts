// The end of `ask`: an answer is judged by whether what it cites is there.

import type { RunContext } from '../agent/run-context.ts';
import { showCitation } from '../schema/evidence.ts';
import type { Reason } from '../schema/result.ts';
import { listSome } from '../util/text.ts';
import { checkCitations } from '../verify/citations.ts';

export async function judgeAnswer({ eventLog: { state, log }, workspace }: RunContext): Promise<void> {
  const { base: tree, repository } = state.started;
  log({
    type: 'claim',
    attempt: state.isClaimCounted ? state.attempts : state.attempts + 1,
    tree,
    isForced: state.progress.exhaustedReasons && true,
  });
  const citations = await checkCitations(workspace, state.summary, repository);
  const wrong = citations
    .filter(({ valid }) => !valid)
    .map((citation) => `${showCitation(citation)} (${citation.text})`);
  const faults = [
    wrong.length > 0 && `These citations do not hold: ${listSome(wrong)}.`,
    !state.summary && 'There is no answer.',
    state.summary &&
      citations.length === 0 &&
      'The answer cites no line of the repository, so nothing in it could be checked. Cite the code as path:line.',
  ];
  const mendable = faults.flatMap((message): Reason[] => (message ? [{ code: 'no-proof', message }] : []));
  const reasons = [...(state.progress.exhaustedReasons ?? []), ...mendable];
  const verdict = reasons.length > 0 ? 'needs-review' : 'answered';
  const nothingRun = {
    checks: [],
    proof: [],
    findings: [],
    notExamined: [],
    trees: { 'old-tests': tree, proof: tree },
    sources: 0,
    unread: [],
  };
  log({ type: 'judged', tree, verdict, reasons, mendable, citations, ...nothingRun });
}
