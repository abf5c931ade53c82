// What assay knows of one language family and its tools. To add one, make a folder beside this file and list it in index.ts;
// rust/index.ts is a short example. Every field but the name is optional, and the rest of assay asks through lookup.ts.
// A pattern for a path is tested on the whole path, with `/` between folders: patterns.ts has helpers.

import type { Language } from '../syntax/tree.ts';
import type { Commands, TaskRunner } from './commands.ts';
import type { CoverageSettings } from './coverage-settings.ts';
import type { DetectedCheck, Folder } from './detected.ts';
import type { Environment, EnvironmentUser } from './environment.ts';
import type { Host } from './host.ts';
import type { Linter, Settings } from './linter.ts';
import type { PackageManager } from './package-manager.ts';
import type { Startup } from './startup.ts';
import type { TestRunner } from './test-runner.ts';
import type { TestWords } from './test-words.ts';
import type { Workspaces } from './workspaces.ts';

export type { DetectedCheck, Folder, Host };

export interface Ecosystem {
  /** The name of its folder. */
  name: string;
  /** How its source is read. */
  languages?: Language[];
  /** The words that its tests are written in. */
  testWords?: TestWords;
  /** How a repository's own packages are found. */
  packages?: Packages;
  /** How they depend on one another, in a monorepo. */
  workspaces?: Workspaces;
  /** How the packages that it depends on are locked and installed. */
  packageManager?: PackageManager;
  /** How the command that runs a project's tests is found. */
  detection?: Detection;
  /** What its files are to the checks. */
  roles?: Roles;
  /** The files that configure both the build and the tests. */
  buildFiles?: BuildFile[];
  /** The files that declare tests in no programming language, and the values of each case in one. */
  caseFiles?: { path: RegExp; cases(text: string): string[][] };
  /** What can keep its test commands from starting. */
  startup?: Startup;
  /** The programs that run its tests. */
  runners?: TestRunner[];
  /** Its type checkers, linters, formatters and builds. */
  linters?: Linter[];
  /** What its coverage tools are told to leave out. */
  coverageSettings?: CoverageSettings;
  /** How its commands are read, when checks are detected. */
  commands?: Commands;
  /** Its programs that run commands from a file. The first that knows a command follows it. */
  taskRunners?: TaskRunner[];
  /** Where their scripts are, if that file holds other things too. */
  scriptSettings?: Settings;
  /** Its other programs, and what they print. */
  tools?: Tools;
  /** Which environment variables a command gets. */
  variables?: Variables;
  /** How the environments that a person activates are found. */
  environments?: Environments;
  /** What a sandbox needs of the person's machine, beyond what PATH and the variables name. */
  hostFiles?(host: Host): HostFiles;
  /** A file in the home that, if it holds a credential, is shown with only the lines that name a mirror or a granted variable. */
  redactedSettings?: { path: string; mirror: RegExp; variable: RegExp };
  /** For a tool that no variable tells that there is no network: files for the home, if the repository has the file `marker`. */
  offlineSettings?: { marker: string; path: string; text: string }[];
  /** What its tools leave in a checkout, and can make again. */
  ignored?: IgnoredFiles;
  /** How those files are made to work in a copy at another path, as on macOS. */
  relocation?: Relocation;
}

export interface Packages {
  /** A file that makes its folder a package. */
  manifest?: RegExp;
  /** A file beside which such a file is only source. */
  unlessBeside?: string;
  /** The other files that decide what is installed. Lock files named like `*.lock` are known already. */
  installInputs?: RegExp;
  /** A manifest's name for its package and for those it depends on, where `selectedBy` needs them. */
  describe?(manifest: string): { name?: string; dependsOn: string[] };
  /** The packages in which these commands run scripts without a `cd`, as a workspace's tool does. */
  selectedBy?(commands: string, packages: Package[]): Package[];
}

export interface Package {
  /** From the repository's root, which is the empty string. */
  root: string;
  ecosystem: Ecosystem;
  name?: string;
  /** By name, whether or not they are in this repository. */
  dependsOn: string[];
}

export interface Detection {
  /** The command must not stop at its first failure, or need the network. */
  check(folder: Folder): DetectedCheck | DetectedCheck[] | undefined;
  /** It is asked only if no other ecosystem found a check. */
  isFallback?: true;
  /** Gives one of its checks in a form that can start here. `folder` is the one in which that runs. */
  fit?(check: DetectedCheck, folder: Folder): DetectedCheck;
  /** The folders beyond PATH, as absolute paths, in which a check that runs in `folder` finds the project's programs. */
  programFolders?(folder: Folder, check?: DetectedCheck): string[];
}

/** In these, `^` is the root of any package. project/roles.ts has the names that all languages use, such as `tests/`. */
export interface Roles {
  /** Tests, their helpers and their data. */
  test?: RegExp[];
  /** Code under test, even if it is named like a test. */
  source?: RegExp[];
  /** Settings and plug-ins that decide how the tests are run. */
  runner?: RegExp[];
  /** A new file with such a name is found before the real program or library. */
  shadow?: RegExp[];
  /** Those of `runner` and `shadow` that take effect just by being there, even if git ignores them. */
  autoloaded?: RegExp[];
  /** Written by a tool, and not read by a reviewer. */
  generated?: RegExp[];
}

/** The verifier runs the final code with the starting tests, and the reverse, so it has to take such a file apart. */
export interface BuildFile {
  path: RegExp;
  /** The text `code`, with the test settings of the text `tests`. Without it, the file is mixed line by line. */
  mix?(code: string, tests: string, commands: string): string;
  /** When it is mixed line by line: a line that only names a library, and so goes with the code. */
  dependencyLine?: RegExp;
  /** The scripts in it that these commands start. */
  scripts?(text: string, commands: string): string[];
  /** The parts that decide whether tests are run and their results count, if those are not just `scripts`. */
  testSettings?(text: string, commands: string): string[];
}

export interface Tools {
  /** Programs that run the script named after them. */
  interpreter?: RegExp;
  /** For a check whose command or runner matches, the first line but `noise` is recorded. The last word but one names the tool. */
  versions?: { usedBy: RegExp; command: string; noise?: RegExp }[];
  /** Programs that run a project's scripts or recipes by name. */
  scriptRunner?: RegExp;
  /** A command that only builds. */
  build?: RegExp;
  /** Output which says that the code did not compile or load. */
  buildError?: RegExp;
  /** Output which says that a test runner lacks the plugin for one of its options. */
  unknownOption?: RegExp;
  /** Output which says that the browser for the tests is not installed. */
  noBrowser?: RegExp;
  /** Output which says that a linter is not installed in the version that is wanted, or else lacks something to start. */
  linterAbsent?: RegExp;
  linterCannotStart?: RegExp;
  /** A command that no hook makes go on after a failure, and output which says that a tool left tests out after one. */
  stopsAtFailure?: RegExp;
  stoppedEarly?: RegExp;
  /** Output which says that tests failed, from a tool that a hook has told to exit with 0. */
  passedOver?: RegExp;
  /** What its coverage tools print when they fail a run for too little coverage. */
  belowCoverage?: RegExp;
  /** What its package manager says when it is offline and names no host, and the hosts that it wanted. */
  offline?: { message: RegExp; hosts: string[] };
  /** A line of a script or a build file that makes failing tests pass. */
  ignoresFailures?: RegExp;
  /** Source that uses a collection whose order changes between processes, and the variable that fixes the order. */
  hashOrder?: { path: RegExp; line: RegExp; seedVariable?: string };
  /** Files by which a project's own code runs as it is compiled. With `holds`, only those that have one of these texts. */
  buildTimeCode?: { path: RegExp; holds?: string[] }[];
}

/** No variable of the person's reaches a command unless it is named here or granted. */
export interface Variables {
  /** Passed as they are. */
  passed?: string[];
  /** Passed, and the folders that they name can be read. */
  folders?: string[];
  /** Passed. They name folders that tools write to, so a sandbox has its own. */
  caches?: string[];
  /** Passed, and the certificates that they name can be read. */
  certificates?: string[];
  /** Mirrors and lists of options: passed if they hold nothing like a credential. */
  unlessSecret?: RegExp;
  /** Set for every command, so that no tool looks for updates or waits for a person. */
  unattended?: Record<string, string>;
  /** Set in a sandbox, so that tools use their caches and do not retry the network. */
  sandboxed?: Record<string, string>;
  /** Set in a sandbox that is granted no host. */
  offline?: Record<string, string>;
}

export interface Environments {
  /** Those of the repository's packages and of these checks. No tool is started. */
  find(host: Host, checks: EnvironmentUser[]): Environment[];
  /** What becomes of the host's once `setup`, or else assay's own install, has run in these folders of the copy `files`. */
  after(host: Host, files: string, folders: string[], by: { isSetup: boolean }): Environment[];
}

/** Paths are absolute, or start with `~/`. Those that do not exist are passed over. */
export interface HostFiles {
  /** Toolchains, such as those that a version manager's shims lead to. They can be read. */
  toolchains?: string[];
  /** Programs that may be on no PATH. The installation of each can be read. */
  programs?: string[];
  /** Names that its installations have beside `bin`, beyond `lib`, `share` and the like. `marker` alone shows one. */
  installation?: { parts: RegExp; marker?: string };
  /** In the path to which a link on PATH leads, the folder of the package that the program needs. */
  linkedPackage?: RegExp;
  /** Settings, which can be read if they hold nothing like a credential. */
  settings?: string[];
  /** Downloaded packages, which are of use even where they cannot be written to. */
  stores?: string[];
  /** Caches that are of use only if they can be written to. A sandbox keeps its writes to itself. */
  caches?: string[];
  /** Variables without which a tool would not use its cache once that is mounted. */
  cacheSettings?: Record<string, string>;
  /** Folders whose times change when something is installed. `*` is any name. A relative one is from each prefix on PATH. */
  installed?: string[];
}

export interface IgnoredFiles {
  /** Folders of installed packages. */
  dependencies?: FolderSigns;
  /** The name of the folder that packages are installed in. The code map leaves it out, even if git does not. */
  installFolder?: string;
  /** Folders within those that hold tools' own files, and not packages. */
  toolsOwn?: RegExp;
  /** Dependency folders that hold a build of the project too, and so cannot be lent to another commit. */
  notLent?: RegExp;
  /** What else has to be lent for the packages to be found. */
  alsoLent?: RegExp;
  /** A file that a build writes with the project's version alone, and without which the project may not load. */
  versionStamp?: RegExp;
  /** Folders of caches and build output. */
  caches?: FolderSigns;
  /** Single files of that kind. */
  cacheFiles?: RegExp;
  /** What is compiled from one source file, and named after it. */
  compiled?: RegExp;
  /** What an incremental build remembers, by which it overlooks a file that is gone. */
  buildInfo?: RegExp;
  /** What a repeat of some tests may take from the run before it, on the same tree. */
  buildOutput?: BuildOutput | BuildOutput[];
  /** Folders of bytecode, which is checked against its source and so bears on no result. */
  bytecode?: string;
  /** Source for which that check compares only whole seconds. */
  timedBySeconds?: RegExp;
  /** Files by which a tool skips tests or lints that it has run before. A check goes without them. */
  resultCaches?: RegExp[];
  /** How such a file is told when its name is the project's own choice. */
  resultSigns?: ResultSigns;
  /** The files that a project's own rules make, and how. Some only say that a check has passed. */
  recipes?(read: (path: string) => string | undefined): [target: string, recipe: string][];
  /** Where a build tool keeps its own books, which may look like those. */
  buildState?: RegExp;
  /** Lines for git's `exclude`: what belongs in no patch, even if the project has not ignored it. */
  neverInPatch?: string[];
  /** Names of large folders, as globs, that are not searched for what a check wrote. */
  notSearched?: string[];
}

export interface BuildOutput {
  folder: RegExp;
  /** By their paths in it: the files that only a compiler writes, and no test. */
  files: RegExp;
  /** It is in the home or the temporary folder, and not in the repository. */
  isUserCache?: true;
}

/** A list holds whole words, written as parts of a regular expression. */
export interface ResultSigns {
  /** In a file's name: its tools that check code, and the steps that only prepare for them. */
  checkers?: string[];
  preparations?: string[];
  /** In a recipe: commands that need the network. */
  fetchers?: string[];
  /** In a file's text: the extensions of the code that results are about. */
  extensions?: string[];
  /** Whether a file that starts with this text is a tool's cache of results for the project at `root`. */
  isCache?(start: string, root: string): boolean;
}

/** Any one of these shows what a folder is. */
export interface FolderSigns {
  path?: RegExp;
  /** A file in it. */
  holds?: string[];
  /** By its name, a file beside it. */
  beside?: Record<string, RegExp>;
}

export interface Relocation {
  /** Each shows that a tool made the folder that holds it. */
  markers?: string[];
  /** Files, as a glob for `find -path`, whose lines give the checkout's path after this prefix. */
  pathRecord?: { files: string; prefix: string };
  /** An installed package's own files, as opposed to what its installer wrote beside them. */
  packaged?: RegExp;
  /** For a compiled file whose path is rewritten as it is loaded, its source. */
  sourceOf?(path: string): string | undefined;
  /** Whether its tool makes this file again when it is missing, though not when it is old. */
  isRemade?(path: string, exists: (path: string) => boolean): boolean;
  /** Variables that lead a command to the copy. `hooks` is where the ecosystem's hooks/ folder is. */
  variables?(env: Record<string, string>, hooks: string): Record<string, string>;
}
