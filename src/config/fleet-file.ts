// A fleet file. Every fault of its graph is named before anything starts.

import { resolve } from 'node:path';
import * as v from 'valibot';
import { type ContractFile, contractFields } from '../schema/contract.ts';
import { costLimit, duration, positiveInteger, text } from '../schema/fields.ts';
import { LIMITS } from '../schema/limits.ts';
import { SetupError } from '../util/errors.ts';
import { count, nearest, shorten } from '../util/text.ts';
import { readDocument } from './files/document.ts';
import { withAbsolutePaths } from './files/sources.ts';
import { validate } from './files/validate.ts';
import type { Places } from './places.ts';

const name = v.pipe(
  v.union([text, v.number()]),
  v.transform((given) => String(given).trim().normalize()),
  v.regex(/^\P{Cc}{1,100}$/u, 'must be one line of at most 100 characters'),
);
const FleetFile = v.strictObject({
  $schema: contractFields.$schema,
  version: contractFields.version,
  parallel: v.optional(positiveInteger),
  budget: v.optional(
    v.strictObject({
      turns: v.optional(positiveInteger),
      cost: v.optional(costLimit),
      time: v.optional(duration),
    }),
  ),
  defaults: v.optional(v.strictObject(contractFields), {}),
  tasks: v.pipe(
    v.array(v.strictObject({ name, after: v.optional(v.array(name), []), ...contractFields })),
    v.minLength(1, 'must have a task'),
    v.maxLength(LIMITS.fleetTasks, `can have at most ${count(LIMITS.fleetTasks, 'task')}`),
  ),
});

interface FleetSpec extends Pick<v.InferOutput<typeof FleetFile>, 'parallel' | 'budget'> {
  /** `contracts` are weakest first. */
  tasks: { name: string; after: string[]; contracts: ContractFile[] }[];
}

export async function readFleet({ cwd }: Places, given: string): Promise<FleetSpec> {
  const file = resolve(cwd, given);
  const { parallel, budget, defaults, tasks } = validate(FleetFile, await readDocument(file), file);
  const faults = graphFaults(tasks);
  for (const { name, goal = defaults.goal } of tasks) if (!goal) faults.push(`The task "${name}" has no goal.`);
  if (faults.length > 0)
    throw new SetupError(
      faults
        .slice(0, 10)
        .map((fault) => `${file}: ${fault}`)
        .join('\n'),
    );
  const shared = withAbsolutePaths(defaults, file);
  return {
    parallel,
    budget,
    tasks: tasks.map(({ name, after, ...own }) => ({
      name,
      after: [...new Set(after)],
      contracts: [shared, withAbsolutePaths(own, file)],
    })),
  };
}

function graphFaults(tasks: { name: string; after: string[] }[]): string[] {
  const graph = new Map<string, string[]>();
  const faults: string[] = [];
  for (const { name, after } of tasks) {
    if (graph.has(name)) faults.push(`Two tasks are named "${name}". Give each its own name.`);
    graph.set(name, after);
  }
  for (const { name, after } of tasks)
    for (const other of after.filter((other) => !graph.has(other)).slice(0, Math.max(0, 10 - faults.length)))
      faults.push(
        `The task "${name}" comes after "${other}", and there is no such task. ${other.includes(',') ? `Write several as a list: after: [${other}]` : `Did you mean "${nearest(other, [...graph.keys()])}"?`}`,
      );
  const cycle = faults.length === 0 && cycleIn(graph);
  return cycle
    ? [`These tasks form a cycle, so none can start: ${shorten(cycle.join(' after '), 2000)}. Remove one \`after\`.`]
    : faults;
}

function cycleIn(graph: Map<string, string[]>): string[] | undefined {
  const path = new Set<string>();
  const acyclic = new Set<string>();
  function visit(name: string): string[] | undefined {
    if (path.has(name)) return [...[...path].slice([...path].indexOf(name)), name];
    if (acyclic.has(name)) return undefined;
    path.add(name);
    for (const other of graph.get(name) ?? []) {
      const cycle = visit(other);
      if (cycle) return cycle;
    }
    path.delete(name);
    acyclic.add(name);
    return undefined;
  }
  for (const name of graph.keys()) {
    const cycle = visit(name);
    if (cycle) return cycle;
  }
  return undefined;
}
