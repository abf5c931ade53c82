import type { Definition, findWords } from './scan.ts';

export type Ranked = Definition & { score: number; parent?: Ranked };

const TEST = /(^|\/)(_*tests?_*|specs?|testdata|fixtures|examples?)[/._-]|([._-](test|spec)|Test)s?\.\w+$/;
const TYPE = /^[^(=]*\b(class|struct|interface|trait|enum|impl|module|namespace|object|record)\b/;
const COMPOUND = /[a-z\d][A-Z]|[A-Z]{2}[a-z]|[^_][_.-][^_]/;
const FILLER = /^(.{0,2}|the|and|for|with|that|this|from|when|not|fix|src|lib)$/i;

const stem = (word: string): string => word.toLowerCase().replace(/(?<=...)(ing|e[dr]|e?s|e)$/, '');
const partsOf = (text: string): string[] => text.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})/gu) ?? [];
/** The word by which other files are seen to use a name such as `read.table`. */
const wordOf = (name: string): string => name.split(/[.:-]/).reduce((a, b) => (b.length > a.length ? b : a));
const bump = (counts: Map<string, number>, key: string, by = 1): number =>
  counts.set(key, (counts.get(key) ?? 0) + by).get(key) as number;
const bestFirst = (a: Ranked, b: Ranked): number => b.score - a.score;

/** Best first. Uses are matched as bare words, so whatever makes a match doubtful lowers its weight. */
export async function rank(found: Definition[], files: ReturnType<typeof findWords>, focus: string): Promise<Ranked[]> {
  const terms = focus.split(/[\s,;'"`()]+/).map((term) => term.replace(/^\.\/|[/.]$|:\d+$/g, ''));
  const paths = terms.filter((term) => /[/.]/.test(term));
  const names = (focus.match(/[\p{L}\w$]+/gu) ?? []).filter((word) => terms.length < 4 || /[A-Z_]/.test(word));
  const topics = new Set(partsOf(focus).flatMap((part) => (FILLER.test(part) ? [] : stem(part))));
  const hits = (text: string): number => topics.size && partsOf(text).filter((part) => topics.has(stem(part))).length;

  const users = new Map(found.map(({ name }) => [wordOf(name), 0]));
  const [definers, seen, related] = [new Map<string, number>(), new Map<string, number>(), new Set<string>()];
  for (const { path, name } of found) if (bump(seen, `${path}\0${name}`) === 1) bump(definers, name);
  for await (const [path, words] of files) {
    const weight = TEST.test(path) ? 0.5 : 1;
    for (const word of words) if (users.has(word)) bump(users, word, weight);
    if (names.some((name) => definers.has(name) && words.has(name))) related.add(path);
  }

  let open: Ranked[] = [];
  const ranked = found.map((definition): Ranked => {
    const { path, name, text, isHidden } = definition;
    open = open.filter((outer) => outer.path === path && outer.text.search(/\S/) < text.search(/\S/));
    const [parent, copies, isType] = [open.at(-1), definers.get(name) ?? 1, TYPE.test(text)];
    // A method is used by no more files than know of its class.
    const mentions = Math.min(...[name, parent?.name ?? name].map((one) => users.get(wordOf(one)) ?? 0));
    let score = Math.sqrt(0.2 + Math.max(0, mentions - copies) / copies);
    if (!isType && !COMPOUND.test(name) && !`/${path}`.includes(`/${name}.`)) score *= name.length < 5 ? 0.25 : 0.5;
    if (isHidden || name.startsWith('_') || (parent && !TYPE.test(parent.text))) score *= 0.2;
    score = (score + hits(name)) * (1 + 6 * hits(name)) * (1 + 3 * hits(path) + 2 * Number(related.has(path)));
    if (names.includes(name)) score += 1000;
    if (TEST.test(path)) score /= names.includes(name) ? 2 : 10_000;
    if (paths.some((term) => `/${path}/`.includes(`/${term}/`))) score += 100;
    open.push({ ...definition, score: path.endsWith('.d.ts') ? score * 0.9 : score, parent });
    return open.at(-1) as Ranked;
  });
  // Overloads and prototypes say little that is new, and one large file must not take the whole budget.
  for (const one of ranked.sort(bestFirst)) one.score /= bump(seen, one.name) ** 2;
  for (const one of ranked.sort(bestFirst)) one.score /= 1 + bump(seen, `/${one.path}`) / 8;
  return ranked.sort(bestFirst);
}
