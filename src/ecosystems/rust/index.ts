// Rust, with Cargo.

import { join } from 'node:path';
import type { Ecosystem, Folder } from '../ecosystem.ts';
import { mixSections, named, sectionsHeaded } from '../patterns.ts';
import { cargoHack, commands } from './commands.ts';
import { languages } from './language.ts';
import { linters } from './linters.ts';
import { packageManager } from './package-manager.ts';
import { readCargo } from './report.ts';
import { cargoSelector } from './selector.ts';
import { startup } from './startup.ts';
import { workspaces } from './workspaces.ts';

const MANIFEST = named(/Cargo\.toml/);

const TEST_SIGN = /#\[[\w:(]*test|^\s*\/\/[/!] *```|include_str!/m;

const hasTests = (folder: Folder): boolean =>
  folder
    .files()
    .some((path) => path.endsWith('.rs') && (/(^|\/)tests\//.test(path) || TEST_SIGN.test(folder.read(path))));

/** An assertion in a comment, or a fence whose words let rustdoc build what it opens. */
const DOCTEST_LINE =
  /^[ \t]*\/\/[/!] *(assert.*|``` *(?!.*ignore)((rust|no_run|should_panic|compile_fail|edition|test_harness).*)?$)/gm;

export const rust: Ecosystem = {
  name: 'rust',
  languages,
  workspaces,
  testWords: { equalities: ['assert_eq'] },
  packages: { manifest: MANIFEST },
  detection: {
    check(folder) {
      if (!folder.first('Cargo.toml')) return undefined;
      const scope = folder.read('Cargo.toml').includes('[workspace') ? ' --workspace' : '';
      // Such a crate may only be there to be built, as for a board, and then no test harness links with it.
      if (folder.path !== '' && !hasTests(folder))
        return { run: `cargo check${scope}`, kind: 'types', linter: 'cargo check', detectedFrom: 'Cargo.toml' };
      return { run: `cargo test${scope} --no-fail-fast`, detectedFrom: 'Cargo.toml' };
    },
  },
  roles: {
    runner: [named(/\.cargo\/config[^/]*|\.config\/nextest\.toml/)],
    shadow: [named(/cargo/)],
  },
  buildFiles: [{ path: MANIFEST, mix: mixSections(sectionsHeaded(/\[+(profile\b|test\]|patch\b)/)) }],
  packageManager,
  startup,
  runners: [
    {
      name: 'cargo test',
      command: /\bcargo test\b/,
      select: (pattern) => pattern,
      selector: cargoSelector,
      output: { program: 'cargo', read: readCargo, isRecognisable: true },
      doctests: {
        path: /\.rs$/,
        examples: (text) =>
          [...text.matchAll(DOCTEST_LINE)].map(({ index, 0: line }) => ({
            index,
            text: line.replace('```rust', '```'),
          })),
        id: /\.rs - /,
      },
    },
  ],
  linters,
  commands,
  taskRunners: [cargoHack],
  tools: {
    belowCoverage: /Coverage is below the failure threshold/,
    versions: [{ usedBy: /\bcargo\b/, command: 'rustc --version' }],
    stoppedEarly: /tests? (was|were) not run due to/,
    linterAbsent: /requires rustc\b/,
    buildError: /\berror\[E\d+\]:/,
    offline: { message: /using offline mode|--offline was specified/, hosts: ['index.crates.io', 'static.crates.io'] },
    hashOrder: { path: /\.rs$/, line: /\bHash(Map|Set)\b/ },
    buildTimeCode: [
      { path: named(/build\.rs/) },
      { path: named(/Cargo\.toml/), holds: ['proc-macro', 'proc_macro', 'const-random', 'build = "'] },
    ],
  },
  variables: {
    passed: ['RUSTUP_TOOLCHAIN', 'RUSTFLAGS'],
    folders: ['RUSTUP_HOME'],
    caches: ['CARGO_HOME'],
    certificates: ['CARGO_HTTP_CAINFO'],
    unlessSecret: /^CARGO_REGISTRIES_\w+_INDEX$/,
    offline: { CARGO_NET_OFFLINE: 'true' },
  },
  hostFiles({ env, userHome }) {
    const cargo = env.CARGO_HOME ?? '~/.cargo';
    return {
      toolchains: ['~/.rustup'],
      settings: [join(cargo, 'config.toml'), join(cargo, 'config')],
      stores: [join(cargo, 'registry'), join(cargo, 'git')],
      installed: [`${env.RUSTUP_HOME ?? join(userHome, '.rustup')}/toolchains/*/bin`],
    };
  },
  ignored: {
    buildOutput: {
      folder: named(/target/),
      files: /^(?!tmp\/)([^/]+\/){1,2}(deps|build|examples|incremental|\.fingerprint)\/[^/]+-[\da-z]{12,16}\b/,
    },
    resultSigns: { extensions: ['rs'] },

    dependencies: { beside: { vendor: MANIFEST } },
    caches: { beside: { target: MANIFEST } },
    buildState: /(^|\/)(\.fingerprint|incremental)\//,
  },
  relocation: {
    isRemade(path, exists) {
      const profile = /^((?:.*\/)?)(deps\/|examples\/|build\/[^/]+\/build.script)/.exec(path)?.[1];
      return profile !== undefined && exists(`${profile}.fingerprint`);
    },
  },
};
