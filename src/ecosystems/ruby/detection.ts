// Finds the command that runs a Ruby project's tests: its Rake task if it has one, and else its runner on its test files.

import type { DetectedCheck, Folder } from '../ecosystem.ts';

const TASKS = ['test', 'spec'];
const TASK_MAKER = /\b(TestTask|RSpec::Core::RakeTask)\.(?:new|create)\b[ (]*(?::|["'])?((?!do\b)\w+)?/g;
const TEST_FILE = /(^|\/)(test_(?!helper\.)[^/]*|[^/]*_test)\.rb$/;
const SPEC_FILE = /(^|\/)(spec_(?!helper\.)[^/]*|[^/]*_spec)\.rb$/;
/** So many folders deep, test files are looked for. */
const DEPTH = 4;

export function detectChecks(folder: Folder): DetectedCheck[] {
  const gemfile = folder.first('Gemfile', 'gems.rb');
  const prefix = gemfile ? 'bundle exec ' : '';
  // Bundler refuses to run a program that is not in the bundle.
  const tasks = !gemfile || bundlesRake(folder, gemfile) ? rakeChecks(folder) : [];
  const checks = tasks.length > 0 ? tasks : [...testChecks(folder), ...specChecks(folder)];
  return checks.map((check) => ({ ...check, run: prefix + check.run }));
}

const codeOf = (folder: Folder, path: string): string => folder.read(path).replace(/^\s*#.*/gm, '');

function bundlesRake(folder: Folder, gemfile: string): boolean {
  const gemspecs = folder.list('').filter((name) => name.endsWith('.gemspec'));
  return [gemfile, 'Gemfile.lock', 'gems.locked', ...gemspecs].some((path) => /\brake\b/.test(codeOf(folder, path)));
}

function rakeChecks(folder: Folder): DetectedCheck[] {
  const detectedFrom = folder.first('Rakefile', 'rakefile', 'Rakefile.rb', 'rakefile.rb');
  if (!detectedFrom) return [];
  // A task in a namespace has another name.
  const code = codeOf(folder, detectedFrom).replace(/^namespace\b[\s\S]*?^end\b/gm, '');
  const made = [...code.matchAll(TASK_MAKER)].map(
    ([, maker, name]) => name ?? (maker === 'TestTask' ? 'test' : 'spec'),
  );
  const standard = TASKS.filter((name) => made.includes(name));
  // Of two that are written by hand, one is usually another name for the other.
  const byHand = TASKS.filter((name) => new RegExp(String.raw`\btask[ (]+[:"']?${name}\b(?!:\w)`).test(code));
  return (standard.length > 0 ? standard : byHand.slice(0, 1)).map((name) => ({ run: `rake ${name}`, detectedFrom }));
}

function testChecks(folder: Folder): DetectedCheck[] {
  for (const parent of ['test', 'tests']) {
    const detectedFrom = findFile(folder, parent, TEST_FILE);
    if (!detectedFrom) continue;
    if (parent === 'test' && folder.first('bin/rails')) return [{ run: 'bin/rails test', detectedFrom }];
    return [loading(parent, `${parent}/**/{*_test,test_*}.rb`, detectedFrom)];
  }
  const detectedFrom = folder.list('').find((name) => TEST_FILE.test(name) && usesMinitest(folder, name));
  return detectedFrom ? [loading('.', '{*_test,test_*}.rb', detectedFrom)] : [];
}

function specChecks(folder: Folder): DetectedCheck[] {
  const spec = findFile(folder, 'spec', SPEC_FILE);
  const settings = folder.first('.rspec');
  if (spec && !settings && [spec, 'spec/spec_helper.rb'].some((path) => usesMinitest(folder, path)))
    return [loading('spec', 'spec/**/{*_spec,spec_*}.rb', spec)];
  const detectedFrom = settings ?? spec;
  const stopsEarly = /--fail-fast/.test(folder.read('.rspec'));
  return detectedFrom ? [{ run: stopsEarly ? 'rspec --no-fail-fast' : 'rspec', detectedFrom }] : [];
}

const usesMinitest = (folder: Folder, path: string): boolean =>
  /\brequire[ (]+["'](minitest|test[/-]unit)\b/.test(codeOf(folder, path));

/** Minitest has no program of its own: its tests run once they are loaded. After `--` come its options. */
const loading = (parent: string, glob: string, detectedFrom: string): DetectedCheck => ({
  name: parent === 'spec' ? 'ruby spec' : 'ruby test',
  run: `ruby -Ilib -I${parent} -e 'Dir["${glob}"].sort.each { require File.expand_path(_1) }' --`,
  detectedFrom,
});

function findFile(folder: Folder, parent: string, wanted: RegExp, depth = DEPTH): string | undefined {
  const paths = folder.list(parent).map((name) => `${parent}/${name}`);
  const own = paths.find((path) => wanted.test(path));
  if (own || depth === 1) return own;
  for (const path of paths.filter((each) => !/\.\w+$|\/fixtures$/.test(each))) {
    const inner = findFile(folder, path, wanted, depth - 1);
    if (inner) return inner;
  }
  return undefined;
}
