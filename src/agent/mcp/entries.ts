// `mcpServers` as other agents write it. A faulty entry is named and skipped.

import * as v from 'valibot';
import type { Secrets } from '../../secrets/masking.ts';
import { messageOf } from '../../util/errors.ts';
import { oneLine, shorten } from '../../util/text.ts';

export type Server = { name: string; isOwn: boolean } & v.InferOutput<ReturnType<typeof schemas>['stdio' | 'http']>;

export interface Given {
  servers: Record<'own' | 'project', Record<string, unknown>>;
  env: NodeJS.ProcessEnv;
  secrets: Secrets;
  /** Throws if the run may not speak to this address. */
  checkUrl(url: string): void;
  notify(text: string): void;
}

/** A secret is masked in the patch too, which these would garble. */
const COMMONPLACE = /^(true|false|application\/json|text\/event-stream)$/i;

/** Each message is ours, as the library's own would quote the value. */
function schemas(expand: (text: string) => string) {
  const text = v.pipe(v.string('must be text'), v.transform(expand), v.excludes('\0', 'must hold no NUL'));
  const value = v.pipe(v.union([v.string(), v.number(), v.boolean()], 'must be text'), v.transform(String), text);
  const mapping = (key: RegExp, values: v.GenericSchema<unknown, string>) =>
    v.optional(v.record(v.pipe(v.string(), v.regex(key, 'is not a valid name')), values, 'must be a mapping'), {});
  const isUrl = (url: string): boolean => URL.canParse(url) && /^https?:\/\/[^@/]+(\/|$)/i.test(url);
  const types = 'must be stdio with `command`, or http, streamable-http or sse with `url`';
  const stdio = {
    type: v.optional(v.literal('stdio', types)),
    command: v.pipe(text, v.nonEmpty('is empty')),
    args: v.optional(v.array(value, 'must be a list'), []),
    env: mapping(/^[A-Za-z_]\w*$/, value),
    cwd: v.optional(text, '.'),
  };
  const http = {
    type: v.optional(v.picklist(['http', 'streamable-http', 'sse'], types)),
    url: v.pipe(text, v.check(isUrl, 'must be an http or https URL, with any password in `headers`')),
    headers: mapping(/^[\w-]+$/, v.pipe(value, v.regex(/^[\t -~]*$/, 'must be one line of ASCII'))),
  };
  return { stdio: v.object(stdio, 'is missing'), http: v.object(http, 'is missing') };
}

export function readServers({ servers, env, secrets, checkUrl, notify }: Given): Server[] {
  const { stdio, http } = schemas((text) =>
    text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      const value = Object.hasOwn(env, name) ? env[name] : undefined;
      if ((value ?? fallback) === undefined) throw new Error(`the variable ${name} is not set.`);
      secrets.add(name, value);
      return value || (fallback ?? '');
    }),
  );
  function read(name: string, entry: unknown): Server[] {
    if (!/^\w[\w .-]{0,63}$/.test(name)) throw new Error('a name has up to 64 letters, digits, spaces and `_.-`.');
    if (!entry || typeof entry !== 'object' || Array.isArray(entry)) throw new Error('it must be a mapping.');
    const { disabled = false } = entry as { disabled?: unknown };
    if (typeof disabled !== 'boolean') throw new Error('`disabled` must be true or false.');
    if (disabled || (entry as { enabled?: unknown }).enabled === false) return [];
    const offSwitch = Object.entries(entry).find(
      ([key, value]) => (/^disabled?$/i.test(key) && value !== false) || (/^enabled?$/i.test(key) && value !== true),
    );
    if (offSwitch) throw new Error(`\`${offSwitch[0]}\` is not understood. To turn it off, write \`disabled: true\`.`);
    if ('url' in entry === 'command' in entry) throw new Error('it needs either `command` or `url`.');
    const { success, output, issues } = v.safeParse('url' in entry ? http : stdio, entry);
    if (!success) throw new Error(`\`${v.getDotPath(issues[0])}\` ${issues[0].message}.`);
    if ('url' in output) checkUrl(output.url);
    for (const [key, value] of Object.entries('url' in output ? output.headers : {}))
      if (!COMMONPLACE.test(value)) secrets.add(key, value.replace(/^(Bearer|Basic) +/i, ''));
    return [{ name, isOwn: Object.hasOwn(servers.own, name), ...output }];
  }
  return Object.entries({ ...servers.project, ...servers.own }).flatMap(([name, entry]) => {
    try {
      return read(name, entry);
    } catch (error) {
      notify(oneLine(secrets.maskText(`The MCP server "${shorten(name, 70)}" was skipped: ${messageOf(error)}`)));
      return [];
    }
  });
}
