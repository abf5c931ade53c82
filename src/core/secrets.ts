// The values of granted variables and withheld files, and how they are kept out of prompts and records.
import type { Credential } from './credentials.ts';

export const CREDENTIAL = /token|passw|passphrase|secret|auth|key|header|:\/\/[^/\s]*@/i;

const LEAST_CHARS = 4;
/** Masking a setting would garble every text that has it. */
const SETTING = /^([\d.]{0,7}|.{0,5}|\/[\w./-]*)$/;
/** Nor is a word such as `test` or `production` a secret, whatever its variable is called. */
const WORD = /^[a-z]{1,11}$/i;
const MASK = /\[secret \w+\]/g;
const PART = /\[part of secret \w+\]/;

export class Secrets {
  private readonly masks = new Map<string, string>();
  private readonly values = new Map<string, string>();
  /** The masks of values that the agent's sandbox does not have. */
  private readonly withheld = new Set<string>();
  private pattern?: RegExp;

  get isEmpty(): boolean {
    return this.masks.size === 0;
  }

  add(name: string, value: string | undefined): void {
    if (!value || value.length < LEAST_CHARS || WORD.test(value) || (SETTING.test(value) && !CREDENTIAL.test(name)))
      return;
    const password = /:\/\/[^/\s:]*:([^/\s@]+)@/.exec(value)?.[1] ?? [];
    const lines = value.split(/\r?\n|\\n/).filter((line) => line.length >= 8 && !line.startsWith('-----'));
    for (const form of [value, password, lines].flat().flatMap(formsOf))
      if (form.length >= LEAST_CHARS && !WORD.test(form))
        this.masks.set(form, `[${form === value ? '' : 'part of '}secret ${name}]`);
    this.values.set(`[secret ${name}]`, value);
    this.withheld.delete(`[secret ${name}]`);
    this.pattern = undefined;
  }

  /** For a value from a withheld file. Several files may give one name to different values. */
  withhold({ name, value }: Credential): void {
    if (this.values.get(this.masks.get(value) ?? '') === value) return;
    const word = name.replace(/\W+/g, '_');
    let unique = word;
    for (let number = 2; this.values.has(`[secret ${unique}]`); number++) unique = `${word}_${number}`;
    this.add(unique, value);
    this.withheld.add(`[secret ${unique}]`);
  }

  readonly inText = (text: string): string => {
    if (this.isEmpty) return text;
    this.pattern ??= patternOf([...this.masks.keys()]);
    return text.replace(this.pattern, (form) => this.masks.get(form) as string);
  };

  /**
   * For a file that the model writes back as it was shown. Nothing, if it has a mask that cannot be undone. A withheld
   * value goes back only into a file that `holds` it already, or the model could read it from there.
   */
  restored(text: string, holds: (value: string) => boolean): string | undefined {
    if (this.isEmpty) return text;
    const isBarred = (mask: string): boolean => this.withheld.has(mask) && !holds(this.values.get(mask) as string);
    if (PART.test(text) || text.match(MASK)?.some(isBarred)) return undefined;
    return text.replace(MASK, (mask) => this.values.get(mask) ?? mask);
  }

  /** The same buffer if it holds none. */
  inBytes(bytes: Buffer): Buffer {
    if (![...this.masks.keys()].some((form) => bytes.includes(form, 0, 'latin1'))) return bytes;
    return Buffer.from(this.inText(bytes.toString('latin1')), 'latin1');
  }

  inValue<T>(value: T): T {
    if (this.isEmpty) return value;
    // These are the ledger's own words, which a short secret could happen to be part of.
    const isOwn = (key: string): boolean => /^(type|id|tree|base|ref|code|role|verdict|output|rows|blob)$/.test(key);
    return JSON.parse(
      JSON.stringify(value, (key, part) => (typeof part === 'string' && !isOwn(key) ? this.inText(part) : part)),
    );
  }
}

function patternOf(forms: string[]): RegExp {
  // In groups, since V8 refuses a literal of over 32,767 characters, with an error that quotes it.
  const group = (piece: string): string => `(${piece.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`;
  const longestFirst = forms.sort((a, b) => b.length - a.length);
  return new RegExp(longestFirst.map((form) => form.replace(/.{1,10000}/gs, group)).join('|'), 'g');
}

/** As programs print it by accident: plain, as bytes, in JSON, in a URL, in hex, and in base64 at any offset. */
function formsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const base64 = [0, 1, 2].map((skip) =>
    bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)).toString('base64'),
  );
  const encoded = [...base64, bytes.toString('base64'), bytes.toString('hex')].filter((form) => form.length >= 8);
  return [
    value,
    bytes.toString('latin1'),
    JSON.stringify(value).slice(1, -1),
    encodeURIComponent(value.toWellFormed()),
    ...encoded,
  ];
}
