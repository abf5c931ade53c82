// Finds credentials in text: those whose shape secretlint knows, and those whose name says what they are.
import { once } from './once.ts';

export interface Credential {
  /** The setting that it is given to, or else its kind. */
  name: string;
  value: string;
}

/**
 * How little it takes for a named value to count. A `vault` is a file that exists to hold credentials, such as `.env`;
 * `settings` may well hold one; other `text` seldom does; and `tests` are full of made-up ones.
 */
export type Suspicion = 'vault' | 'settings' | 'text' | 'tests';

/** A dump of many tokens is withheld all the same, and masking them all would slow every call. */
const MOST_CREDENTIALS = 200;
/** A name that is given more values than this is a column of data. */
const MOST_USES_OF_NAME = 5;

/** Most data has no word long enough to be a token, and is not worth loading the rules for. */
const MAY_HOLD_ONE = /[\w+/-]{20}|:\/\/[^\s/]*@|token|pass|pwd|secret|key|auth|credential/i;
/** `NAME=value`, `"name": "value"`, `define('NAME', 'value')` and `<name>value</name>`. */
const ASSIGNMENT =
  /(?<![\w.-])([\w.-]{2,80})(?:["']?\]?[^\S\n]*(?:=>|:=|[=:])|(?<=define\( ?["']\w+)["'],|(?<=<[\w.-]+)>)[^\S\n]*(?:"([^"\n]*)"|'([^'\n]*)'|((?:Bearer |Basic )?[^\s"'<]+))/g;
const URL_PASSWORD = /:\/\/[^\s/:@]{0,200}:([^\s/@]{1,200})@/g;
/** `.netrc` and `.pgpass`. */
const LOGIN_LINE = /\bpassword[ \t]+(\S+)|^(?:[^:\s]+:){4}(\S+)[ \t\r]*$/gm;

const SECRET_WORD =
  /(token|secret|password|passwd|passphrase|apikey)\b|\b(pass|pwd|credentials?|authorization|(api|access|secret|private|licen[cs]e|encryption|signing|master|account|client) key)\b/;
/** In other files the name has to end there, and not be that of a place in a listing. */
const SECRET_NAME = new RegExp(`(${SECRET_WORD.source})( (value|base|data|prod\\w*|live|dev|test))?$`);
const CURSOR = /\b(next|page|continuation|request|idempotency|input|output)\b.*token/;
const VAULT_WORD = /\b(key|auth|dsn|salt)\b/;
/** As in `TOKEN_URL`: it is about a credential, and is not one. */
const SETTING_WORD =
  /\b(url|uri|endpoint|host|port|path|file|dir|name|user(name)?|type|ttl|expir\w+|timeout|lifetime|prefix|header|provider|alg\w*|method|length|limit|count|domain|enabled|required|label|hash|ref|arn|env|version|helper|store)$/;
const PLACEHOLDER =
  /^[<[{%$]|\$\{|\{\{|xxx|\*\*\*|\.\.\.|(^|[^a-z])(your|change.?(me|this)|replace.?me|example|placeholder|dummy|redacted|todo)([^a-z]|$)/i;
/** A path, an address or a piece of code. */
const REFERENCE = /^(~|\.{0,2})\/[\w./-]*$|^(\w+:\/\/|[au]rn:)|^[a-z_]+(\.[a-z_]+)+$|^[\w.]+[([]/i;

/** `dbPassword` and `DB_PASSWORD` both give `db password`. */
const wordsOf = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[^a-z]+/gi, ' ')
    .trim()
    .toLowerCase();

/** No person would choose it, or write it again by chance. */
export const isRandom = (value: string): boolean =>
  (value.match(/[a-z\d]{16,}/gi) ?? []).some((run) => /\d/.test(run) && /[a-z]/i.test(run));

function isCredential({ name, value }: Credential, suspicion: Suspicion): boolean {
  const words = wordsOf(name);
  const isNamed =
    suspicion === 'vault'
      ? SECRET_WORD.test(words) || VAULT_WORD.test(words)
      : SECRET_NAME.test(words) && !CURSOR.test(words);
  const isRandomKey = /^[A-Z_]+(?<!PUBLIC|CACHE)_KEY$/.test(name) && isRandom(value);
  if ((!isNamed && !isRandomKey) || SETTING_WORD.test(words) || REFERENCE.test(value)) return false;
  if (isRandom(value)) return true;
  if (PLACEHOLDER.test(value) || value.toLowerCase() === name.toLowerCase()) return false;
  if (suspicion === 'vault') return value.length >= 6 && !/^([a-z]{1,11}|\d{1,7})$/i.test(value);
  const isProse = /\s|^\p{L}{1,15}$|^\p{L}\p{Ll}+(\p{Lu}\p{Ll}+)*$|^[\d.]+$/u.test(value);
  if (isProse || value.length < (words === 'token' ? 12 : 8)) return false;
  return suspicion === 'settings' || name === name.toUpperCase();
}

function byName(text: string, suspicion: Suspicion, isCode: boolean): Credential[] {
  const uses = new Map<string, number>();
  const found: Credential[] = [];
  for (const [, name = '', doubleQuoted, singleQuoted, bare = ''] of text.matchAll(ASSIGNMENT)) {
    if (isCode && bare) continue;
    const value = (doubleQuoted ?? singleQuoted ?? bare.replace(/[,;]$/, '')).replace(/^(Bearer|Basic) /, '');
    if (!isCredential({ name, value }, suspicion)) continue;
    uses.set(name, (uses.get(name) ?? 0) + 1);
    found.push({ name, value });
  }
  return found.filter(({ name }) => suspicion === 'vault' || (uses.get(name) as number) <= MOST_USES_OF_NAME);
}

/** What a file of credentials holds with no name beside it, or with one that tells nothing. */
function inVault(text: string): Credential[] {
  const logins = [...text.matchAll(LOGIN_LINE)].map(([, netrc, pgpass]) => netrc ?? pgpass ?? '');
  const alone = /^[^\s=]+=*$/.exec(text.trim()) ?? [];
  const unnamed = [...logins, ...alone].map((value) => ({ name: 'password', value }));
  const random = text.split(/[\s"'<>:,;@?&=\\]+/).filter(isRandom);
  return [
    ...unnamed.filter((credential) => isCredential(credential, 'vault')),
    ...random.map((value) => ({ name: 'key', value })),
  ];
}

const passwordsInUrls = (text: string): Credential[] =>
  [...text.matchAll(URL_PASSWORD)]
    .map(([, value = '']) => ({ name: 'password', value }))
    .filter((credential) => isCredential(credential, 'vault'));

const secretlint = once(async () => {
  const [{ lintSource }, { rules }, { secretLintProfiler }] = await Promise.all([
    import('@secretlint/core'),
    import('@secretlint/secretlint-rule-preset-recommend'),
    import('@secretlint/profiler'),
  ]);
  secretLintProfiler.setEnabled(false);
  // With `filter-comments`, a comment in the file would turn the search off.
  const used = rules.filter(({ meta }) => !meta.id.endsWith('filter-comments'));
  const config = { rules: used.map((rule) => ({ id: rule.meta.id, rule })) };
  return (content: string) =>
    lintSource({
      source: { content, filePath: 'text', contentType: 'text' },
      options: { config, noPhysicFilePath: true },
    });
});

async function byShape(text: string): Promise<Credential[]> {
  const { messages } = await (await secretlint())(text);
  return messages.flatMap(({ messageId: name, range, data }) => {
    // Some rules give the wrong range, and every rule quotes what it found.
    const quoted = Object.values(data ?? {}).find((part) => String(part).length >= 16 && text.includes(String(part)));
    const value = String(quoted ?? text.slice(...range));
    return /^[\w:+]+:\/\/[^/\s]*@/.test(value) ? passwordsInUrls(value) : { name, value };
  });
}

/** In code, a value with no quotes is a variable or a type. */
export async function credentialsIn(text: string, suspicion: Suspicion, isCode = false): Promise<Credential[]> {
  if (suspicion !== 'vault' && !MAY_HOLD_ONE.test(text)) return [];
  const found = [
    ...(suspicion === 'tests' ? [] : byName(text, suspicion, isCode)),
    ...(await byShape(text)),
    ...(suspicion === 'vault' || suspicion === 'settings' ? passwordsInUrls(text) : []),
    ...(suspicion === 'vault' ? inVault(text) : []),
  ].slice(0, MOST_CREDENTIALS);
  // The first to be found has the most telling name.
  return found.filter(({ value }, at) => !found.slice(0, at).some((earlier) => earlier.value.includes(value)));
}

/** The credentials in a variable's value: the whole of it, or a part such as the password of an address. */
export async function credentialsOfVariable(name: string, value: string): Promise<Credential[]> {
  if (isCredential({ name, value }, 'vault')) return [{ name, value }];
  return (await credentialsIn(value, 'settings')).map((part) => ({ name, value: part.value }));
}
