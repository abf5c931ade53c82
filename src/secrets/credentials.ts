// Finds credentials in text: those whose shape secretlint knows, and those whose name says what they are.

import { once } from '../util/once.ts';

export interface Credential {
  /** The setting that it is given to, or else its kind. */
  name: string;
  value: string;
}

/**
 * How little it takes for a named value to count. A `vault` is a file that exists to hold credentials, such as `.env`;
 * `settings` may well hold one, and `keys` are settings in which a random value needs no name; `records` may be settings
 * or data; other `text` seldom holds one; and `tests` and `translations` are full of what only looks like one.
 */
export type Suspicion = 'vault' | 'keys' | 'settings' | 'records' | 'text' | 'tests' | 'translations';

/** A dump of many tokens is withheld all the same, and masking them all would slow every call. */
const MAX_CREDENTIALS = 200;
/** A name that is given more values than this is a column of data, but for a password in settings. */
const MAX_USES_OF_NAME = 5;

/** Most data has no word long enough to be a token, and is not worth loading the rules for. */
const MAY_HOLD_CREDENTIAL = /[\w+/-]{20}|:\/\/[^\s/]*@|token|pass|pwd|secret|key|auth|credential/i;
const URL_PASSWORD = /:\/\/[^\s/:@"'`]{0,200}:([^\s/@"'`]{1,200})@/g;
/** `.netrc` and `.pgpass`. */
const LOGIN_LINE = /\bpassword[ \t]+(\S+)|^(?:[^:\s]+:){4}(\S+)[ \t\r]*$/gm;
/** Shapes that secretlint's rules lack. */
const OTHER_SHAPES = Object.entries({
  GOOGLE_API_KEY: /\b(AIza[\w-]{35})(?![\w-])/g,
  AGE_KEY: /\b(AGE-SECRET-KEY-1[A-Z\d]{50,})/g,
  PGP_KEY: /-----BEGIN PGP PRIVATE KEY BLOCK-----\r?\n(?:\w+: .*\r?\n)*\s*([\w+/=\s]{64,})/g,
  JWT: /(?<![\w-])(eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,})/g,
  DOCKER_LOGIN: /"auth": ?"((?=[\w+/]*[A-Z])[A-Za-z\d+/]{12,}=*)"(?<="auths"[\s\S]{0,2000})/g,
  BUNDLER_LOGIN: /^BUNDLE_\w+__\w+: "[^\s:"/]+:([^\s"/]{6,})"/gm,
});
const KUBERNETES_DATA = /^(?:data|stringData):\r?\n((?: .*\r?\n?)+)/gm;

const SECRET_WORD =
  /(token|secret|password|passwd|passphrase|apikey)\b|\b(pass|pwd?|credentials?|authorization|(api|access|secret|private|licen[cs]e|encryption|signing|master|account|client) key)\b/;
/** In other files the name has to end there. */
const SECRET_NAME = new RegExp(`(${SECRET_WORD.source})( (value|base|data|prod\\w*|live|dev|test))?$`);
/** A place in a listing, a language model's token, a round of work, or the name of a Kubernetes secret. */
const OTHER_SENSE =
  /\b(next|page|continuation|request|idempotency|input|output|unk|pad|[be]os|sep|cls|mask)\b.*token|\b(first|second|last|render) pass|\b(existing|pull|tls) secret/;
const LOOKUP_KEY = /(public|cache|sort|partition|primary|object|idempotency)_key$/i;
const PASSWORD = /passw(or)?d$/i;
const VAULT_WORD = /\b(key|auth|dsn|salt|webhook)\b/;
/** As in `TOKEN_URL`: it is about a credential, and is not one. */
const SETTING_WORD =
  /\b(url|uri|endpoint|host|port|path|file|dir|name|user(name)?|type|ttl|expir\w+|timeout|lifetime|prefix|header|provider|alg\w*|method|length|limit|count|domain|enabled|required|label|hash|ref|arn|env|version|helper|store)$/;
const PLACEHOLDER =
  /^[<[{%]|^\$(\(|\w+$)|\$\{|\{\{|xxx|\*\*\*|\.\.\.|(^|[^a-z])(your|change.?(me|this)|replace.?me|example|placeholder|dummy|redacted|todo)([^a-z]|$)/i;
/** What may be a password, and may as well be a word of any text. */
export const PLAIN_WORD = /^[a-z]{1,11}$/i;
/** Defaults that everybody knows, stand-ins, and the values of settings and schemas. */
const WELL_KNOWN = new RegExp(
  `^(${[
    '(my|your|db|the|test|dev|root|user|admin)?(pass(word|wd|wort)?|secret|token|key)?',
    'postgres(ql)?|mysql|mariadb|mongo(db)?|redis|rabbitmq|minio(admin)?|elastic|docker|vagrant|guest|default|foobar',
    'testing|development|production|staging|local(host)?|demo|sample|fake|mock|123456',
    'true|false|none|null|undefined|empty|unset|auto|always|never|(en|dis)abled|required|optional|hidden|masked',
    'string|text|boolean|number|basic|bearer|include|omit|prompt|keyring|file|read|write|inherit',
  ].join('|')})$`,
  'i',
);
/** A path, an address, a blockchain's address, a date or a piece of code. */
const REFERENCE =
  /^(~|\.{0,2})\/[\w./-]*$|^(\w+:\/\/|[au]rn:|[a-z]:\\|\d{4}-\d\d-\d\d)|^0x[\da-f]{40}$|^[a-z_]+(\.[a-z_]+)+$|^[\w.]+[([]/i;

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

/** The name leaves no doubt that even a plain word is a credential. */
export function isCredentialName(name: string): boolean {
  const words = wordsOf(name);
  return (SECRET_NAME.test(words) && !OTHER_SENSE.test(words)) || (/\bkey$/.test(words) && !LOOKUP_KEY.test(name));
}

export const mayBePassword = (value: string): boolean =>
  value.length >= 4 && !/^[\d.]{1,5}$/.test(value) && !WELL_KNOWN.test(value) && !PLACEHOLDER.test(value);

function isCredential({ name, value }: Credential, suspicion: Suspicion): boolean {
  const words = wordsOf(name);
  const isNamed =
    suspicion === 'vault'
      ? SECRET_WORD.test(words) || VAULT_WORD.test(words)
      : SECRET_NAME.test(words) && !OTHER_SENSE.test(words);
  const isKey = /^[A-Z_]+_KEY$/.test(suspicion === 'settings' ? name.toUpperCase() : name) && !LOOKUP_KEY.test(name);
  const isRandomKey = isKey && isRandom(value);
  if ((!isNamed && !isRandomKey) || SETTING_WORD.test(words) || REFERENCE.test(value)) return false;
  if (isRandom(value)) return true;
  if (PLACEHOLDER.test(value) || value.toLowerCase() === name.toLowerCase()) return false;
  const isWeak = value.length < 6 || PLAIN_WORD.test(value) || /^\d{1,7}$/.test(value);
  if (suspicion === 'vault') return !isWeak || (isCredentialName(name) && mayBePassword(value));
  const isSetting = suspicion === 'settings' || name === name.toUpperCase();
  if (isSetting && PASSWORD.test(name) && /^[A-Za-z][a-z]{2,}\d*$/.test(value)) return mayBePassword(value);
  const isProse = /\s|^\p{L}{1,15}$|^\p{L}\p{Ll}+(\p{Lu}\p{Ll}+)*$|^[\d.]+$/u.test(value);
  if (isProse || value.length < (words === 'token' ? 12 : 8)) return false;
  return suspicion !== 'text' || name === name.toUpperCase();
}

function byName(text: string, suspicion: Suspicion, isCode: boolean): Credential[] {
  const uses = new Map<string, number>();
  const found: Credential[] = [];
  for (const { name, value, isBare } of assignmentsIn(text)) {
    if ((isCode && isBare) || !isCredential({ name, value }, suspicion)) continue;
    // A constant such as `RESET_PASSWORD = 'auth/reset-password'`.
    if (isCode && suspicion === 'text' && !isRandom(value) && wordsOf(value).endsWith(wordsOf(name))) continue;
    uses.set(name, (uses.get(name) ?? 0) + 1);
    found.push({ name, value });
  }
  const isColumn = (name: string): boolean =>
    (uses.get(name) as number) > MAX_USES_OF_NAME && !(suspicion === 'settings' && PASSWORD.test(name));
  return found.filter(({ name }) => suspicion === 'vault' || !isColumn(name));
}

const byOtherShape = (text: string): Credential[] =>
  OTHER_SHAPES.flatMap(([name, shape]) => [...text.matchAll(shape)].map(([, value = '']) => ({ name, value })));

/** Every value of such a secret is one, whatever it is called. */
const inKubernetesSecrets = (text: string): Credential[] =>
  text
    .split(/^---/m)
    .filter((manifest) => /^kind: Secret\s*$/m.test(manifest))
    .flatMap((manifest) => [...manifest.matchAll(KUBERNETES_DATA)])
    .flatMap(([, data = '']) => [...assignmentsIn(data)])
    .filter(({ value }) => isCredential({ name: 'password', value }, 'vault'))
    .map(({ name, value }) => ({ name, value }));

/** What a file of credentials holds with no name beside it, or with one that tells nothing. */
function inVault(text: string): Credential[] {
  const logins = [...text.matchAll(LOGIN_LINE)].map(([, netrc, pgpass]) => netrc ?? pgpass ?? '');
  const alone = /^[^\s=]+=*$/.exec(text.trim()) ?? [];
  const unnamed = [...logins, ...alone].map((value) => ({ name: 'password', value }));
  return [...unnamed.filter((credential) => isCredential(credential, 'vault')), ...randomValuesIn(text)];
}

const randomValuesIn = (text: string): Credential[] =>
  text
    .split(/[\s"'<>:,;@?&=\\]+/)
    .filter(isRandom)
    .map((value) => ({ name: 'key', value }));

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
  if (suspicion !== 'vault' && !MAY_HOLD_CREDENTIAL.test(text)) return [];
  const isFullOfFakes = suspicion === 'tests' || suspicion === 'translations';
  const found = [
    ...(isFullOfFakes ? [] : byName(text, suspicion === 'keys' ? 'settings' : suspicion, isCode)),
    ...(await byShape(text)),
    ...(isFullOfFakes ? [] : [...byOtherShape(text), ...passwordsInUrls(text), ...inKubernetesSecrets(text)]),
    ...(suspicion === 'vault' ? inVault(text) : []),
    ...(suspicion === 'keys' ? randomValuesIn(text) : []),
  ].slice(0, MAX_CREDENTIALS);
  // The first to be found has the most telling name.
  return found.filter(({ value }, index) => !found.slice(0, index).some((earlier) => earlier.value.includes(value)));
}

/** Only lines such as `MODE=production`, with nothing that hints at a credential. */
export const isPlainSettings = (text: string): boolean =>
  !MAY_HOLD_CREDENTIAL.test(text) && text.split('\n').every((line) => /^\s*(#|$|(export )?[\w.]+ ?=)/.test(line));

/** The credentials in a variable's value: the whole of it, or a part such as the password of an address. */
export async function credentialsOfVariable(name: string, value: string): Promise<Credential[]> {
  if (isCredential({ name, value }, 'vault')) return [{ name, value }];
  return (await credentialsIn(value, 'records')).map((part) => ({ name, value: part.value }));
}

interface Assignment {
  name: string;
  value: string;
  /** It has no quotes. */
  isBare: boolean;
}

const NAME = String.raw`([\w.-]{2,80})`;
const BLANK = String.raw`[^\S\n]`;
/** A notebook's cells are JSON, so their quotes are escaped. */
const QUOTED = String.raw`"([^"\n]*)"|'([^'\n]*)'|\x60([^\x60\n]*)\x60|\\"([^"\\\n]*)\\"`;
const VALUE = String.raw`(?:${QUOTED}|(?<bare>(?:Bearer |Basic )?[^\s"'<]+))`;

/** `NAME=`, `"name":` and `name: str =`, but not a test's `PASS:`; `define('NAME',`; and `<name>`. */
const OPERATOR = [
  String.raw`(?:: (?:str|[sS]tring))?(?:\\?["'])?\]?${BLANK}*(?:=>|[:?]?=|(?<!\bPASS|\$env):)`,
  String.raw`(?<=define\( ?["']\w+)["'],`,
  String.raw`(?<=<[\w.-]+)>`,
].join('|');

const FORMS = [
  String.raw`(?<![\w.-])${NAME}(?:${OPERATOR})${BLANK}*${VALUE}`,
  // C, fish, csh, Docker and Yarn 1 need no operator.
  String.raw`^${BLANK}*(?:#define|set(?: -\w+)*|setenv|ENV) ${NAME}${BLANK}+${VALUE}`,
  String.raw`:(_\w+)" ${VALUE}`,
  // A part of a connection string, or of an address's query.
  String.raw`(?<=[^\s;?&][;?&])(\w{3,40})=(?<bare>[^\s;&"'<\\]+)`,
  // The name is itself a value: in .NET's settings, a property list, and Kubernetes.
  String.raw`\b(?:key|name)="(?:\w+:)*${NAME}"\s+value=${VALUE}`,
  `<key>${NAME}</key>\\s*<string>([^<\\n]*)`,
  String.raw`\b(?:name|key)"?: "?${NAME}"?,?\s+"?value"?: ${VALUE}`,
].map((form) => new RegExp(form, 'gm'));

/** The ways in which settings, scripts and code give a value to a name. */
function* assignmentsIn(text: string): Generator<Assignment> {
  for (const form of FORMS)
    for (const match of text.matchAll(form)) {
      const [, name = '', ...values] = match;
      const bare = match.groups?.bare;
      const value = bare?.replace(/[,;]$/, '') ?? values.find((quoted) => quoted !== undefined) ?? '';
      yield { name, value: value.replace(/^(Bearer|Basic) /, ''), isBare: bare !== undefined };
    }
}
