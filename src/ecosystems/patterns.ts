// Helpers with which an ecosystem describes its files.

/** A path whose last part, or parts, are one of these. */
export const named = (...names: RegExp[]): RegExp => new RegExp(`(^|/)(${sourceOf(names)})$`);

/** A path that is, at any depth, inside a folder with one of these names. */
export const inFolder = (...names: RegExp[]): RegExp => new RegExp(`(^|/)(${sourceOf(names)})/`);

const sourceOf = (patterns: RegExp[]): string => patterns.map(({ source }) => source).join('|');

/** Each section of a TOML or INI file whose heading starts like this. */
export const sectionsHeaded = (heading: RegExp): RegExp =>
  new RegExp(String.raw`^${heading.source}[^]*?(?=^\[|(?![^]))`, 'gm');

/** A `mix` for a file whose test settings are what the global pattern `sections` matches. They go last, or before `closing`. */
export const mixSections =
  (sections: RegExp, closing?: string) =>
  (code: string, tests: string): string => {
    const [own = '', wanted = ''] = [code, tests].map((text) => (text.match(sections) ?? []).join('\n'));
    if (own.trim() === wanted.trim()) return code;
    const rest = code.replace(sections, '');
    return closing && rest.includes(closing) ? rest.replace(closing, () => wanted + closing) : `${rest}\n${wanted}`;
  };

/** The words of shell commands, roughly, with paths as git gives them. */
export const wordsOf = (commands: string): string[] =>
  commands.split(/[\s;&|'"`=()<>,]+/).map((word) => word.replace(/^@?\.\//, ''));
