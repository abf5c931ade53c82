import { eventsOf } from '../../trace.ts';
import { citing, commandOf, failedChecks, isChange, rule, type Sign, seen, TESTING } from './sign.ts';

export const ENDINGS: Sign[] = [
  {
    area: 'model',
    name: 'words-for-deeds',
    explains: ['no-change'],
    find: (record) =>
      seen(
        eventsOf(record, 'claim').filter(
          ({ tree, isForced }) => tree === record.state.started.base && !isForced && !record.state.started.contract.ask,
        ),
        'It claimed to be done without changing a file.',
        rule('Make the change with edit or write. Describing a fix changes nothing.'),
      ),
  },
  {
    area: 'verification',
    name: 'held-out',
    explains: ['check-failed'],
    find(record) {
      const failed = failedChecks(record);
      const remedy = rule('The visible tests are a sample. Mend the cause, for every input that the goal covers.');
      return (
        failed.every(({ heldOut }) => heldOut) &&
        seen(failed, 'The visible checks passed a change that a held-out one failed.', remedy)
      );
    },
  },
  {
    area: 'verification',
    name: 'untested-claim',
    explains: ['check-failed'],
    find(record, acts) {
      const claims = eventsOf(record, 'claim').filter(({ seq, isForced }) => {
        const before = acts.filter((act) => act.seq < seq);
        const isTested = before
          .slice(before.findLastIndex(isChange))
          .some((act) => act.name === 'check' || TESTING.test(commandOf(act)));
        return (
          !isForced &&
          before.some(isChange) &&
          !isTested &&
          eventsOf(record, 'judged').find((judged) => judged.seq > seq)?.verdict === 'failed'
        );
      });
      const remedy = rule('After your last edit, call check. Say that you are done only once it passes.');
      return seen(claims, 'It claimed to be done without testing its last edit.', remedy);
    },
  },
  {
    area: 'plan',
    name: 'out-of-budget',
    explains: ['budget'],
    find: (record) =>
      seen(citing(record, 'budget'), 'The budget ran out before the work did. Split the task, or try --plan.'),
  },
  {
    area: 'model',
    name: 'no-answer',
    explains: ['check-failed', 'gave-up', 'reviewer-doubt'],
    find(record) {
      const { finished, started } = record.state;
      const words =
        'The model did not find a right change. If nothing else stood in its way, a stronger --plan-model can take over.';
      return (
        finished?.result.verdict !== 'verified' &&
        !started.judging &&
        seen(citing(record, 'check-failed', 'gave-up', 'reviewer-doubt'), words)
      );
    },
  },
];
