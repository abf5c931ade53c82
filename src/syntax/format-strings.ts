// Python and Rust format with braces, and their linters move the arguments into the string. That changes no logic.

/** One spelling for a field. It keeps the `f`, since a Python string that loses its prefix says something else. */
export const fieldOf = (code: string): string => `f{${code}}`;

const FIELD = /\{\{|\}\}|\{(\w*)([!:][^{}]*)?\}/g;

/** The template with each argument's code in its field. Nothing, if it has no field or leaves an argument over. */
export function filledIn(template: string, positional: string[], named: Map<string, string>): string | undefined {
  const given = new Map([...positional.map((code, at) => [String(at), code] as const), ...named]);
  const used = new Set<string>();
  let next = 0;
  const text = template.replace(FIELD, (whole, name?: string, format = '') => {
    if (name === undefined) return whole;
    const key = name || String(next++);
    used.add(key);
    return fieldOf((given.get(key) ?? key) + format);
  });
  return used.size > 0 && [...given.keys()].every((key) => used.has(key)) ? text : undefined;
}
