// `delegate`: children with a fresh context. Those that read run side by side, and one that writes has its own copy.

import * as v from 'valibot';
import { checkStatus } from '../../sandbox/commands.ts';
import type { ChildOutcome, Job } from '../../schema/children.ts';
import { allowFields } from '../../schema/contract.ts';
import { showCitation } from '../../schema/evidence.ts';
import { positiveInteger, text } from '../../schema/fields.ts';
import { LIMITS } from '../../schema/limits.ts';
import { isReadOnlyNow } from '../../state/state.ts';
import { messageOf } from '../../util/errors.ts';
import { headAndTail, listSome, oneLine, shorten } from '../../util/text.ts';
import { childContract } from '../children/child-contract.ts';
import { fenced } from '../context/feedback.ts';
import { runHooks } from '../hooks/run-hooks.ts';
import type { RunContext } from '../run-context.ts';
import { about, defineTool, type Tool } from './tool.ts';

export const delegateTool = (context: RunContext): Tool =>
  defineTool({
    name: 'delegate',
    description:
      'Hand a task to a child agent with a fresh context. It sees only the goal, so say all that it needs. By default it is read-only, and answers with citations. With `write` it changes a copy of your files, and its change becomes yours unless its checks fail. It does not see ignored files that you made. What it spends comes out of your budget.',
    arguments: {
      goal: about(
        v.union([text, v.array(text)]),
        `A list of up to ${LIMITS.delegateWidth} questions runs side by side`,
      ),
      write: v.optional(v.boolean()),
      scope: v.optional(about(v.array(text), 'Globs that a writer may change; default: yours')),
      checks: v.optional(about(v.array(text), "Commands that a writer's work must pass; default: the task's checks")),
      allow: v.optional(about(v.object(allowFields), 'The part of your access that it gets; default: all')),
      turns: v.optional(about(positiveInteger, 'For each child')),
    },
    effects: ({ write }) => (write ? { mayWrite: 'at-end' } : {}),
    async run({ goal, ...wish }, { state, signal, fullRoom, beforeWriting }) {
      const { started, children, progress } = state;
      const goals = [goal].flat();
      const isReadOnly = isReadOnlyNow(state);
      const earlier = [...children.byId.values()].length - (state.session?.before.children ?? 0);
      const faults: [unknown, string][] = [
        [(started.lineage?.depth ?? 0) >= LIMITS.delegateDepth, 'You cannot delegate any further. Do it yourself.'],
        [earlier + goals.length > LIMITS.delegates, `A run may have ${LIMITS.delegates} children. Do it yourself.`],
        [goals.length < 1 || goals.length > LIMITS.delegateWidth, `Give from 1 to ${LIMITS.delegateWidth} goals.`],
        [wish.write && goals.length > 1, 'Writers go one at a time. Give one goal.'],
        [wish.write && isReadOnly, 'You are read-only, and so is any child of yours. Leave out write.'],
        [context.budgetTracker.spent(), 'No budget is left for a child.'],
      ];
      const fault = faults.find(([holds]) => holds);
      if (fault) throw new Error(`Nothing was done. ${fault[1]}`);

      for (const command of wish.checks ?? []) {
        const { isBlocked, feedback } = await runHooks(
          context,
          'PreToolUse',
          {},
          { id: '', name: 'bash', arguments: { command } },
        );
        if (isBlocked) throw new Error(`A hook blocked this call: ${feedback}`);
      }
      const holding = {
        ...started,
        granted: state.grants.lasting,
        said: state.userMessages,
        left: context.budgetTracker.left(),
      };
      const allow = wish.allow && context.authority.vet(wish.allow);
      const base = isReadOnly ? progress.goodTree : await context.workspace.snapshot();
      const jobs = goals.map((one, at): Omit<Job, 'run'> => {
        const contract = childContract(holding, { ...wish, allow, goal: one });
        return { name: `child ${children.byId.size + at + 1}`, kind: wish.write ? 'write' : 'explore', base, contract };
      });
      const supervisor = await context.supervisor();
      const endings = await Promise.all(jobs.map((job) => supervisor.runChild(job, signal)));
      if (wish.write) await beforeWriting();
      const fate = wish.write ? await bringIn(context, base, endings[0] as ChildOutcome) : undefined;
      const notes = endings.map((ending, at) => delegateNote(jobs[at] as Job, ending, fullRoom / goals.length, fate));
      return {
        text: notes.join('\n\n'),
        isError: endings.some(({ result }) => result?.reasons.length !== 0),
        isWhole: true,
      };
    },
  });

/** All of the writer's change, or none. Says which. */
async function bringIn(
  { workspace, eventLog, signal, supervisor }: RunContext,
  base: string,
  { run, result, tree }: ChildOutcome,
): Promise<string> {
  const omitted = ((await supervisor()).read(run)?.state.caveats ?? []).join(' ');
  if (!result || !tree || tree === base) return `Your files are as they were. ${omitted}`;
  const kept = async (why: string): Promise<string> =>
    `Its change was not brought in, since ${why}. recall ref="${eventLog.ledger.putBlob(await workspace.patch(tree, base))}" has the patch.`;
  if (signal.aborted || !['verified', 'needs-review'].includes(result.verdict)) return kept(`it is ${result.verdict}`);
  // A secret that it wrote is masked by now, and the parent's own verdict would never learn of it.
  if (result.reasons.some(({ code }) => code === 'suspect-change')) return kept('it is suspect');
  return workspace.bringIn({ from: base, to: tree }).then(
    () => `Its change is now in your files. Your background processes were ended. ${omitted}`,
    (error) => kept(`it no longer fits (${messageOf(error)})`),
  );
}

// What a parent is told of a child. The evidence is assay's, and the child's own words are marked as its own.

const MOST_WORDS_CHARS = 4000;

export function delegateNote(
  { name, contract }: Job,
  { result, fault }: ChildOutcome,
  room: number,
  fate?: string,
): string {
  const title = `${name} (${shorten(oneLine(contract.goal), 80)})`;
  if (!result) return `${title} did not run: ${fault}`;
  const { verdict, reasons, checks, changed, proof, citations, summary } = result;
  const found = citations?.filter(({ valid }) => valid).map(showCitation);
  const evidence = [
    ...reasons.map(({ code, message }) => `${code}: ${shorten(oneLine(message), 400)}`),
    ...checks.map((check) => `${check.name}: ${checkStatus(check)}`),
    changed.length > 0 && `changed: ${listSome(changed.map(oneLine))}`,
    proof.length > 0 && `failed before, and passes after: ${listSome(proof.map(oneLine), 3)}`,
    found && (found.length > 0 ? `these cited lines exist: ${listSome(found)}` : 'it cites nothing that was found'),
    fate,
  ].flatMap((line) => (line ? `- ${line}` : []));
  const words = headAndTail(summary, Math.max(300, Math.min(MOST_WORDS_CHARS, room - evidence.join('').length - 400)));
  return [
    `${title}: ${verdict}. What assay saw:`,
    ...evidence,
    'Its own words, which are not evidence:',
    fenced('child', words),
  ].join('\n');
}
