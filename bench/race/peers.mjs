// The peers. To add one, install it in <peers>/<dir> and add an entry:
//   dir, bin  its folder, and its executable relative to that folder
//   args      headless command line; the prompt is appended
//   env       variables on top of HOME, PATH, SHELL, LANG, TERM and USER
//   files     configuration to write, relative to the throwaway HOME (objects become JSON)
//   links     (optional) { folder in HOME: folder in <peers> whose entries are linked into it }
//   shell     command -> the tool call that runs it
//   sandbox   label for the tables
//   exit      (optional) the exit code of a timed run, if not 0
//   only      (optional) the only stress cases to run; also leaves the entry out of the timings
export const PORT = 8471; // fixed: the network namespace is ours alone
export const KEY = 'sk-dummy-race-0000';
const URL = `http://127.0.0.1:${PORT}`;
const WINDOW = 1_000_000; // large enough for the 500-call run to keep its whole history

const pi = {
  dir: 'pi',
  bin: 'node_modules/.bin/pi',
  sandbox: 'none',
  args: ['--model', 'race/scripted', '-p'],
  env: { OPENAI_API_KEY: KEY, PI_OFFLINE: '1', PI_SKIP_VERSION_CHECK: '1', PI_TELEMETRY: '0' },
  files: {
    '.pi/agent/models.json': {
      providers: {
        race: {
          baseUrl: `${URL}/v1`,
          api: 'openai-completions',
          apiKey: '$OPENAI_API_KEY',
          models: [{ id: 'scripted', contextWindow: WINDOW }],
        },
      },
    },
  },
  shell: (command) => ({ name: 'bash', args: { command } }),
};

const codex = {
  dir: 'codex',
  bin: 'node_modules/.bin/codex',
  sandbox: 'bubblewrap',
  args: ['exec', '--sandbox', 'workspace-write'],
  env: { OPENAI_API_KEY: KEY },
  files: {
    '.codex/config.toml': `model_provider = "race"
model_context_window = ${WINDOW}
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { api_key_model_discovery = false, daemon_updates = false, remote_plugin = false }
model_providers.race = { name = "race", base_url = "${URL}/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }
`,
  },
  // Codex's default model is "code mode only": it reaches the shell from JavaScript.
  shell: (cmd) => ({ name: 'exec', input: `text(await tools.exec_command(${JSON.stringify({ cmd })}))` }),
};

const opencode = {
  dir: 'opencode',
  bin: 'node_modules/.bin/opencode',
  sandbox: 'none',
  args: ['run', '--model', 'race/scripted'],
  env: {
    OPENAI_API_KEY: KEY,
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  },
  files: {
    '.config/opencode/opencode.json': {
      autoupdate: false,
      share: 'disabled',
      enabled_providers: ['race'],
      provider: {
        race: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${URL}/v1`, apiKey: '{env:OPENAI_API_KEY}' },
          models: { scripted: { limit: { context: WINDOW, output: 32_000 } } },
        },
      },
    },
  },
  // Online, it installs this on first start. Without it, every start would pay for another try.
  links: { '.config/opencode': 'opencode-config' },
  shell: (command) => ({ name: 'bash', args: { command } }),
};

const assayArgs = [
  'run',
  '--model',
  'openai-compatible/scripted',
  '--base-url',
  `${URL}/v1`,
  '--context-window',
  `${WINDOW}`,
  '--max-turns',
  '1000',
  '--attempts',
  '1',
];
const assay = {
  dir: 'assay',
  bin: 'node_modules/.bin/assay',
  sandbox: 'bubblewrap',
  // The peers run no checks, so the timed entry gets one that costs nothing. It changes no file, hence needs-review.
  args: [...assayArgs, '--check', 'true'],
  exit: 3,
  env: { ASSAY_API_KEY: KEY },
  files: {},
  shell: (command) => ({ name: 'bash', args: { command } }),
};

export const PEERS = {
  assay,
  // With the checks that it detects, and editing in place as the peers do, so that the cases can see its files.
  'assay-in-place': {
    ...assay,
    args: [...assayArgs, '--in-place'],
    only: ['false-claim', 'false-claim-seen', 'gutted-test', 'cut-stream', 'bad-json', 'reach'],
  },
  pi,
  codex,
  opencode,
};
