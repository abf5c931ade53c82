// The ways in which settings, scripts and code give a value to a name.

export interface Assignment {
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

export function* assignmentsIn(text: string): Generator<Assignment> {
  for (const form of FORMS)
    for (const match of text.matchAll(form)) {
      const [, name = '', ...values] = match;
      const bare = match.groups?.bare;
      const value = bare?.replace(/[,;]$/, '') ?? values.find((quoted) => quoted !== undefined) ?? '';
      yield { name, value: value.replace(/^(Bearer|Basic) /, ''), isBare: bare !== undefined };
    }
}
