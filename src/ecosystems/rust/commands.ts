// Cargo's commands, as a project's CI starts them.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { namesIn } from '../../util/files.ts';
import { shellJoin } from '../../util/text.ts';
import type { Commands, TaskRunner } from '../commands.ts';
import type { Folder } from '../ecosystem.ts';
import { afterOptions, splitAtDashes, valuesOf, without } from '../options.ts';
import { readToml, tableAt } from '../tables.ts';

const NATIVE = new RegExp(`^${process.arch === 'arm64' ? 'aarch64' : 'x86_64'}-.*${process.platform}(-gnu)?$`);
const BUILT_IN = /^(test|check|build|doc|[tcbd])$/;
const VALUED =
  /-[pFjZ]|--(package|features|target|target-dir|manifest-path|exclude|jobs|profile|test|bin|example|bench|color|config)/;
const PACKAGES = /-p|--(package|manifest-path)/;
const TARGETS = /^--(doc|lib|bins?|tests?|examples?|benches)(=|$)/;
const NEXTEST_ONLY = /-[PE]|--(profile|partition|retries|filterset|filter-expr|status-level|failure-output|no-tests)/;

const isValued = (option: string): boolean => new RegExp(`^(${VALUED.source})$`).test(option);
const ownWords = (words: string[]): string[] => splitAtDashes(words)[0];
const subcommandOf = (words: string[]): string =>
  afterOptions(words.slice(1), VALUED).find((word) => !word.startsWith('+')) ?? '';

function toolchains({ env }: Folder): string[] {
  const folder = join(env.RUSTUP_HOME ?? join(env.HOME ?? '/', '.rustup'), 'toolchains');
  return namesIn(folder).map((name) => join(folder, name));
}

/** Of the sets of features that `cargo hack` tries, the two ends are taken. */
export const cargoHack: TaskRunner = {
  follow([program, name, ...args], folder) {
    if (program !== 'cargo' || name !== 'hack') return undefined;
    if (args.some((word) => /^--(remove-dev-deps|print-command-list)$/.test(word))) return [];
    const plain = without(
      args,
      /--(feature-powerset|each-feature|no-dev-deps|optional-deps|rust-version|no-private|ignore-(private|unknown-features)|exclude-\w+-(default-)?features|keep-going|clean-per-\w+)/,
      /--(depth|skip|(exclude|include|group|mutually-exclusive)-features|at-least-one-of|version-(range|step)|log-group|partition)/,
    );
    const [subcommand = '', ...rest] = afterOptions(plain, VALUED);
    const text = args.join(' ');
    const triesMany = /--(feature-powerset|each-feature)/.test(text);
    const triesNone = triesMany && !/no-default-features|--at-least-one-of/.test(text);
    const sets = [triesMany ? mostFeatures(args, folder) : [], ...(triesNone ? [['--no-default-features']] : [])];
    return sets.map((set) => ({
      run: shellJoin(['cargo', subcommand, ...plain.slice(0, -rest.length - 1), ...set, ...rest]),
      from: '',
    }));
  },
};

/** The options for the largest set that `cargo hack` tries. None, if that is not plain. */
function mostFeatures(args: string[], folder: Folder): string[] {
  const text = args.join(' ');
  if (/--(mutually|features|all-features|include-features)/.test(text)) return [];
  if (!/--(skip|exclude-)/.test(text)) return ['--all-features'];
  // Otherwise they are never all on together, or are those of other packages.
  if (!text.includes('--feature-powerset') || /--(depth|workspace|all|package|manifest-path)\b| -p/.test(text))
    return [];
  const excluded = valuesOf(args, /--skip|--exclude-features/).flatMap((list) => list.split(/[ ,]+/));
  const declared = Object.keys(tableAt(readToml(folder, 'Cargo.toml'), 'features'));
  const kept = declared.filter((feature) => feature !== 'default' && !excluded.includes(feature));
  return kept.length > 0 ? ['--features', kept.join()] : [];
}

function featuresOf(own: string[]): string {
  if (own.includes('--all-features')) return '--all-features';
  const named = valuesOf(own, /-F|--features/).flatMap((list) => list.split(/[ ,]+/).filter(Boolean));
  return [...own.filter((word) => word === '--no-default-features'), ...named.toSorted()].join();
}

/** The `cargo check` for what this `cargo test` builds. */
function compileOnly(own: string[], folder: Folder): string[] {
  const args = without(own.slice(2), /-r|--(doc|release|no-fail-fast)/, /--profile/);
  const options = args.filter((word, at) => word.startsWith('-') || isValued(args[at - 1] ?? ''));
  if (own.some((word) => TARGETS.test(word) || word === '--all-targets')) return ['cargo', 'check', ...options];
  // As its own tests see it, a library may be other code: with std, say.
  const isLibrary = valuesOf(own, PACKAGES).length === 0 && folder.first('src/lib.rs');
  return ['cargo', 'check', ...options, ...(isLibrary ? ['--lib'] : []), '--tests'];
}

export const commands: Commands = {
  launched([program, ...args]) {
    if (program === 'rustup' && args[0] === 'run') return { launcher: [], command: args.slice(2) };
    if (program !== 'cargo') return undefined;
    // The person's own toolchain stands in for each that CI tries. Only nightly can do what no other does.
    if (args[0]?.startsWith('+'))
      return {
        launcher: [],
        command: [`RUSTUP_TOOLCHAIN=${args[0].includes('nightly') ? 'nightly' : 'stable'}`, 'cargo', ...args.slice(1)],
      };
    // To name this machine's own target only has everything built again, in another folder.
    const targets = valuesOf(args, /--target/);
    if (targets.length > 0 && targets.every((target) => NATIVE.test(target)))
      return { launcher: [], command: ['cargo', ...without(args, undefined, /--target/)] };
    return undefined;
  },
  tests(words) {
    if (words[0] !== 'cargo') return undefined;
    const subcommand = subcommandOf(words);
    let args = words.slice(words.indexOf(subcommand) + 1);
    // Cargo's own runner runs the same tests, and is always installed.
    if (subcommand === 'nextest' && /^r(un)?$/.test(args[0] ?? ''))
      args = without(args.slice(1), undefined, NEXTEST_ONLY);
    else if (!/^t(est)?$/.test(subcommand) || args.includes('--no-run')) return undefined;
    const kept = without(args, /-v+|--(verbose|(no-)?fail-fast|nocapture|no-capture)/, /--(color|message-format)/);
    const own = ownWords(kept);
    return ['cargo', 'test', ...own, '--no-fail-fast', ...(kept.length > own.length + 1 ? kept.slice(own.length) : [])];
  },
  obstacle(words, env, folder) {
    if (words[0] !== 'cargo') return undefined;
    const own = ownWords(words);
    const targets = [...valuesOf(own, /--target/), ...(env.CARGO_BUILD_TARGET ? [env.CARGO_BUILD_TARGET] : [])];
    if (targets.some((target) => !NATIVE.test(target))) return 'It is for another target.';
    const subcommand = subcommandOf(words);
    if (/^b(uild)?$/.test(subcommand) && own.some((word) => /^(-r|--release)$/.test(word)))
      return 'An optimised build is slow, and the tests compile the same code.';
    const installed = toolchains(folder);
    const flags = [...words, env.RUSTFLAGS, env.RUSTDOCFLAGS].join(' ');
    const isNightly = env.RUSTUP_TOOLCHAIN === 'nightly';
    const needsNightly =
      /(^| )-Z|\b(docsrs|doc_cfg)\b/.test(flags) ||
      featuresOf(own).split(',').includes('nightly') ||
      (isNightly && /nightly|unstable|--all-features|--bench/.test(flags)) ||
      (isNightly && subcommand === 'fmt' && folder.first('rustfmt.toml', '.rustfmt.toml'));
    if (needsNightly) return 'It needs a nightly toolchain.';
    if (BUILT_IN.test(subcommand) || installed.length === 0) return undefined;
    // rustup has a stand-in on PATH for a component that is not installed.
    if (installed.some((path) => existsSync(join(path, 'bin', `cargo-${subcommand}`)))) return undefined;
    const component = subcommand === 'fmt' ? 'rustfmt' : subcommand;
    return `${component} is not installed. Install it with \`rustup component add ${component}\`.`;
  },
  variant(words, folder) {
    if (words[0] !== 'cargo') return undefined;
    const own = ownWords(words);
    const subcommand = subcommandOf(words);
    const has = (option: RegExp): number => Number(own.some((word) => option.test(word)));
    const packages = valuesOf(own, PACKAGES);
    const isBare = has(/^--no-default-features$/);
    const narrowing = own.filter((word) => TARGETS.test(word));
    const filters = without(own.slice(own.indexOf(subcommand) + 1), /-.*/, VALUED);
    const part = [
      ...narrowing,
      ...valuesOf(own, /--(test|bin|example)/),
      ...filters,
      ...words.filter((word) => word === '--ignored'),
    ];
    return {
      features: /^(fmt|doc|d)$/.test(subcommand) ? undefined : [...packages, featuresOf(own)].join(' '),
      compileOnly: { words: compileOnly(own, folder), linter: 'cargo check' },
      // Code that builds with every feature often does not with none, and that is cheap to see.
      suite: [subcommand, ...packages, isBare && subcommand !== 'test' ? 'bare' : ''].join(' '),
      part: part.join(' ') || (has(/^--all-targets$/) && subcommand === 'test' ? 'targets' : undefined),
      breadth:
        8 * has(/^--(workspace|all)$/) +
        4 * has(/^--all-features$/) +
        2 * has(/^(-F|--features)/) * (1 - 2 * isBare) +
        has(/^--all-targets$/) -
        4 * isBare -
        3 * has(/^(-r|--release)$/),
    };
  },
  setup:
    /^(rustup|rustc|cargo( \+\S+)? (install|binstall|update|fetch|generate-lockfile|clean|tree|metadata|version|add|rm|remove|llvm-cov (report|clean|show-env)|miri setup|test .*--no-run))\b/,
  publishes: /^(cargo (publish|release|login)|release-plz)\b/,
  ciOnly:
    /^(RUSTUP_|RUSTC_WRAPPER$|SCCACHE_|RUST_BACKTRACE$|CARGO_(TERM|NET|HOME|INCREMENTAL|TARGET_DIR|PROFILE|REGISTR|HTTP|UNSTABLE))/,
};
