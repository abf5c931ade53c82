// Python's type checkers, linters and formatters.

import { commandForm, type Linter, type Settings, unlessReenabled } from '../linter.ts';
import { mixSections, named, sectionsHeaded } from '../patterns.ts';

const SUPPORTED_VERSIONS = /^(requires-python|python_requires) *=.*/m;
const TARGET_VERSION = /^(python|target)[-_]?version *=.*/im;

/** A tool's own files, and its sections of the files that tools share. */
function settingsOf(section: RegExp, own: RegExp): Settings[] {
  const sections = sectionsHeaded(new RegExp(String.raw`\[+(tool[.:])?(${section.source})\b`));
  function mix(final: string, starting: string): string {
    // A project that drops an old Python takes its tools along, and hides nothing by that.
    const hasMoved = SUPPORTED_VERSIONS.exec(final)?.[0] !== SUPPORTED_VERSIONS.exec(starting)?.[0];
    const target = hasMoved && TARGET_VERSION.exec(final.match(sections)?.join('\n') ?? '')?.[0];
    const retargeted = starting.replace(sections, (text) =>
      target ? text.replace(TARGET_VERSION, () => target) : text,
    );
    return mixSections(sections)(final, retargeted);
  }
  return [{ path: named(own) }, { path: named(/pyproject\.toml|setup\.cfg|tox\.ini/), mix }];
}

const PYTHON_FILE = /\.py$/;

const RUFF_SETTINGS = settingsOf(/ruff/, /\.?ruff\.toml|\.ignore/);

/** On a line of its own, `type: ignore` is for the whole file. */
const typeDirective = (own: RegExp): RegExp =>
  new RegExp(String.raw`^#[ \t]*(type:[ \t]*ignore|${own.source}).*`, 'gm');
const FORMAT_OFF = unlessReenabled(/^#[ \t]*(fmt:[ \t]*off|yapf:[ \t]*disable).*/, /fmt:[ \t]*on|yapf:[ \t]*enable/);

export const linters: Linter[] = [
  {
    name: 'mypy',
    kind: 'types',
    checkingForm: commandForm(/mypy/, {
      unless: /-[hV]/,
      drop: /--(install-types|non-interactive|pretty|skip-cache-mtime-checks)/,
      dropValued: /-O|--output|--junit-xml|--[\w-]+-report/,
    }),
    stopsEarly: /errors prevented further checking|Skipping most remaining errors/,
    fileDirective: typeDirective(/mypy:/),
    settings: settingsOf(/mypy/, /\.?mypy\.ini/),
  },
  ...['pyright', 'basedpyright'].map(
    (name): Linter => ({
      name,
      kind: 'types',
      checkingForm: commandForm(new RegExp(name), {
        unless: /--createstub|--writebaseline/,
        drop: /-w|--watch|--outputjson/,
      }),
      strict: /--warnings|basedpyright/,
      fileDirective: typeDirective(/pyright:/),
      settings: settingsOf(/(based)?pyright/, /pyrightconfig[^/]*\.json|\.basedpyright\/baseline\.json/),
    }),
  ),
  {
    name: 'ty',
    kind: 'types',
    checkingForm: commandForm(/ty check/, {
      unless: /--exit-zero/,
      drop: /-W|--watch|--fix|--add-ignore/,
      dropValued: /--output-format/,
    }),
    strict: /--error-on-warning/,
    fileDirective: typeDirective(/ty:/),
    settings: settingsOf(/ty/, /ty\.toml/),
  },
  {
    name: 'pyrefly',
    kind: 'types',
    checkingForm: commandForm(/pyrefly check/, {
      drop: /--(watch|suppress-errors|remove-unused-ignores|update-baseline)/,
      dropValued: /-o|--output(-format)?/,
    }),
    fileDirective: typeDirective(/(pyrefly|mypy):/),
    settings: settingsOf(/pyrefly/, /pyrefly\.toml/),
  },
  {
    name: 'ruff check',
    kind: 'lint',
    // Before 0.5 it needed no subcommand. Its settings can turn fixing on.
    checkingForm: commandForm(
      /ruff check|ruff(?! (\S+ )*(format|rule|config|linter|clean|server|analyze|version|help)( |$))/,
      {
        unless: /-[he]|--(exit-zero|add-noqa|show-settings|show-files)/,
        drop: /-[wqs]|--(watch|quiet|silent|fix|fix-only|unsafe-fixes|show-fixes|exit-non-zero-on-fix|diff|statistics)/,
        dropValued: /-o|--output-(format|file)/,
        add: ['--no-fix'],
      },
    ),
    fileDirective: /#[ \t]*((ruff|flake8)[ \t]*:[ \t]*noqa|(ruff:[ \t]*)?isort:[ \t]*skip_file).*/gi,
    settings: RUFF_SETTINGS,
  },
  {
    name: 'ruff format',
    kind: 'format',
    checkingForm: commandForm(/ruff format/, {
      drop: /-[qs]|--(quiet|silent|diff|exit-non-zero-on-(format|fix))/,
      dropValued: /--output-format/,
      add: ['--check'],
    }),
    fileDirective: FORMAT_OFF,
    settings: RUFF_SETTINGS,
    rewrite: { failure: /ruff format\b.*--check|Would reformat:/, run: 'ruff format "$FILE"', when: ['**/*.py'] },
  },
  {
    name: 'flake8',
    kind: 'lint',
    checkingForm: commandForm(/p?flake8/, {
      unless: /--exit-zero/,
      drop: /-q+|--(quiet|statistics|show-source|tee)/,
      dropValued: /--format|--output-file/,
    }),
    walksFor: PYTHON_FILE,
    fileDirective: /#[ \t]*flake8[:=][ \t]*noqa.*/gi,
    settings: settingsOf(/flake8/, /\.flake8/),
  },
  ...['pycodestyle', 'pyflakes', 'pydocstyle'].map(
    (name): Linter => ({
      name,
      kind: 'lint',
      checkingForm: commandForm(new RegExp(name), { drop: /--(first|statistics|show-source)/, orElse: '.' }),
      walksFor: PYTHON_FILE,
      settings: settingsOf(new RegExp(name), new RegExp(String.raw`\.${name}[^/]*`)),
    }),
  ),
  {
    name: 'bandit',
    walksFor: PYTHON_FILE,
    kind: 'lint',
    checkingForm: commandForm(/bandit/, {
      unless: /--exit-zero|-b|--baseline/,
      dropValued: /-[fo]|--(format|output|msg-template)/,
      add: ['--format=custom'],
    }),
    settings: settingsOf(/bandit/, /\.bandit[^/]*/),
  },
  {
    name: 'pylint',
    kind: 'lint',
    checkingForm: commandForm(/pylint/, {
      unless: /--exit-zero|--generate-[\w-]+/,
      dropValued: /-f|--output(-format)?|--msg-template/,
    }),
    fileDirective: unlessReenabled(/^#[ \t]*pylint:[ \t]*(skip-file|disable(-all|[ \t]*=)).*/, /pylint:[ \t]*enable/),
    settings: settingsOf(/pylint/, /\.?pylintrc(\.toml)?/),
  },
  {
    name: 'black',
    kind: 'format',
    checkingForm: commandForm(/black/, { drop: /-q|--(quiet|diff|color)/, add: ['--check'], orElse: '.' }),
    fileDirective: FORMAT_OFF,
    settings: settingsOf(/black/, /\.black/),
    rewrite: { failure: /\bblack\b.*--check|would reformat /, run: 'black -q "$FILE"', when: ['**/*.py'] },
  },
  {
    name: 'yapf',
    kind: 'format',
    checkingForm: commandForm(/yapf/, {
      unless: /-\w*i\w*|--(in-place|style-help)/,
      drop: /-[dq]|--quiet/,
      add: ['--diff'],
    }),
    settings: settingsOf(/yapf(ignore)?/, /\.style\.yapf|\.yapfignore/),
  },
  {
    name: 'isort',
    kind: 'format',
    checkingForm: commandForm(/isort/, {
      drop: /-[cy]|--(check|diff|df|apply|atomic|interactive|color)/,
      add: ['--check-only'],
      orElse: '.',
    }),
    fileDirective: unlessReenabled(/^#[ \t]*isort:[ \t]*(skip_file|off).*/, /isort:[ \t]*on/),
    settings: settingsOf(/isort/, /\.isort\.cfg/),
  },
  {
    name: 'codespell',
    kind: 'lint',
    checkingForm: commandForm(/codespell(_lib)?/, { drop: /-w|--write-changes/, dropValued: /-i|--interactive/ }),
    settings: settingsOf(/codespell/, /\.codespell[^/]*/),
  },
];
