// Holds src/library/api.d.ts to the schema. types.test.js compiles this file, and each error names what to mend there.

import type * as Api from '../../src/library/api.d.ts';
import type { Streamed } from '../../src/record/event-log.ts';
import type { ContractFile } from '../../src/schema/contract.ts';
import type { Effects } from '../../src/schema/effects.ts';
import type { RunEvent } from '../../src/schema/events.ts';
import type { Result } from '../../src/schema/result.ts';

/** Every field at any depth, such as `.budget.turns`, and every fixed text, such as `.verdict = failed`. */
type Paths<T, At extends string = ''> = T extends string
  ? string extends T
    ? never
    : `${At} = ${T}`
  : T extends (infer Item)[]
    ? Paths<Item, At>
    : T extends object
      ? {
          [Key in keyof T & string]-?: string extends Key ? never : `${At}.${Key}` | Paths<T[Key], `${At}.${Key}`>;
        }[keyof T & string]
      : never;

/** A file's own version means nothing in a call, and the library refuses `bestOf`. */
type Options = Omit<ContractFile, '$schema' | 'version' | 'bestOf'>;
type Event = RunEvent | Streamed;

type Schema =
  | Paths<Options, 'Contract'>
  | Paths<Result, 'Result'>
  | Paths<Effects, 'Effects'>
  | Paths<Event['type'], 'RunEvent.type'>;
type Published =
  | Paths<Api.Contract, 'Contract'>
  | Paths<Api.Result, 'Result'>
  | Paths<Api.Effects, 'Effects'>
  | Paths<Api.RunEvent['type'], 'RunEvent.type'>;

/** The schema turns "none" into a number, and `sandbox` was published as any string. */
type Excepted = 'Contract.budget.cost = none' | `Result.harness.sandbox = ${string}`;

declare const missing: Exclude<Schema, Published | Excepted>;
declare const extra: Exclude<Published, Schema | Excepted>;
export const toAdd: 'nothing to add to api.d.ts' = missing;
export const toRemove: 'nothing in api.d.ts that the schema lacks' = extra;

// The fields have the right types, too.
declare const options: Options;
declare const result: Result;
declare const event: {
  [Type in Event['type']]: Pick<Event & { type: Type }, keyof (Event & { type: Type })>;
}[Event['type']];
export const published: [Api.Contract, Api.Result, Api.RunEvent] = [options, result, event];
