// Builds dist/: the code-split bundle, the sandbox's executor, the price table and the licence notices.

import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, relative, resolve } from 'node:path';
import { build } from 'esbuild';
import { notices } from './notices.js';
import { priceTable } from './prices.js';
import { makeStartScript } from './start-script.js';

const { version, dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const common = { bundle: true, platform: 'node', target: 'node20.19', metafile: true, logLevel: 'warning' };

// Importing one of Node's modules as ESM loads every part that it would otherwise put off, about 40 ms in all.
// These stand-ins read only the names that the bundle uses. Of these modules it only calls functions, and late.
const LOADED_ON_CALL = ['node:crypto', 'node:vm', 'node:readline'];
// The clouds' packages import the real ones: what they read would otherwise be loaded at every start.
const CLOUD_PACKAGE = /node_modules\/(@ai-sdk|@aws|@smithy|node-fetch|fetch-blob)/;
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w:/]+$/ }, ({ path, kind, importer }) => {
      if (!isBuiltin(path)) return undefined;
      if (kind === 'require-call') return { path, namespace: 'required' };
      if (CLOUD_PACKAGE.test(importer)) return { path, external: true };
      // One that is shared is read at the start, with all that its lazily loaded users take from it.
      const isOwn = importer.includes('node_modules') || path === 'node:net';
      return { path, namespace: 'imported', suffix: isOwn ? `?${relative('.', importer)}` : undefined };
    });
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
    bundler.onLoad({ filter: /./, namespace: 'imported' }, ({ path }) => {
      const whole = `process.getBuiltinModule('${path}')`;
      const part = LOADED_ON_CALL.includes(path) ? `(...args) => ${whole}[name](...args)` : `${whole}[name]`;
      const names = Object.keys(process.getBuiltinModule(path)).map(
        (name) => `export const ${name} = /* @__PURE__ */ part('${name}');`,
      );
      return {
        contents: `const part = (name) => ${part};\nexport default /* @__PURE__ */ ${whole};\n${names.join('\n')}`,
      };
    });
  },
};

// esbuild makes a chunk for each set of entries that share a file, and every chunk costs time at the start. So each
// file that is loaded later is made to import all that is loaded at the start, which then has one set, and one chunk.
const START = resolve('src/ui/cli/dispatch.ts');
const atStart = new Set([START]);
for (const file of atStart)
  for (const [, path] of readFileSync(file, 'utf8').matchAll(/^(?:import|export) (?!type)[^;]*?from '(\.[^']+)'/gm))
    atStart.add(resolve(dirname(file), path));
const oneStart = {
  name: 'one-start',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
      atStart.has(path)
        ? undefined
        : { contents: `${readFileSync(path, 'utf8')}\nimport ${JSON.stringify(START)};`, loader: 'ts' },
    );
  },
};

const apart = {
  name: 'apart',
  setup: (bundler) => bundler.onResolve({ filter: /dispatch\.ts$/ }, () => ({ path: './cli.js', external: true })),
};

const HOOKS = 'src/verify/hooks';
rmSync('dist', { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...common,
    entryPoints: { cli: START, index: 'src/library/index.ts' },
    outdir: 'dist',
    format: 'esm',
    splitting: true,
    // Less to parse at each start. Names are kept, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    // An uncaught error prints its line.
    lineLimit: 200,
    plugins: [lazyBuiltins, oneStart],
    external: Object.keys({ ...dependencies, ...peerDependencies }),
    // Google's sign-in would import() its own copy, which is CommonJS and so loses its names in a split bundle.
    alias: { 'https-proxy-agent': 'https-proxy-agent' },
    define: {
      ASSAY_VERSION: JSON.stringify(version),
      TEMPORAL_PACKAGES: JSON.stringify(
        Object.entries(peerDependencies)
          .map((peer) => peer.join('@'))
          .join(' '),
      ),
      // It is about AWS's later releases, which a bundle never gets.
      'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"',
    },
  }),
  build({
    ...common,
    entryPoints: ['src/main.ts'],
    outfile: 'dist/assay.js',
    format: 'esm',
    plugins: [lazyBuiltins, apart],
  }),
  build({ ...common, entryPoints: ['src/sandbox/executor/main.ts'], outfile: 'dist/executor.cjs', format: 'cjs' }),
  build({
    ...common,
    entryPoints: ['src/fleet/temporal/workflow.ts'],
    outdir: 'dist',
    format: 'esm',
    packages: 'external',
  }),
  // These run on the project's own Node, which may be old.
  ...Object.entries({ cjs: ['preload', 'jest', 'go-text'], esm: ['node-test', 'vitest'] }).map(([format, names]) =>
    build({
      ...common,
      entryPoints: names.map((name) => `${HOOKS}/${name}.ts`),
      outdir: 'dist/hooks',
      outExtension: { '.js': format === 'cjs' ? '.cjs' : '.mjs' },
      format,
      target: 'node16',
    }),
  ),
]);
const start = Object.entries(results[0].metafile.outputs).find(([, { inputs }]) => relative('.', START) in inputs);
await makeStartScript(...start, { ...common, minify: true, lineLimit: 200, plugins: [lazyBuiltins] });
cpSync(HOOKS, 'dist/hooks', { recursive: true, filter: (path) => !/\.ts$|__pycache__/.test(path) });
cpSync('src/library/api.d.ts', 'dist/index.d.ts');
chmodSync('dist/assay.js', 0o755);
writeFileSync('dist/prices.json', JSON.stringify(priceTable()));

writeFileSync('dist/NOTICES.txt', notices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs))));
