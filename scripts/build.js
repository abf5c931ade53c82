// Builds dist/: the code-split bundle, the sandbox's executor, the price table and the licence notices.

import { chmodSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { build } from 'esbuild';
import { notices } from './notices.js';
import { priceTable } from './prices.js';

const { version, dependencies, peerDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const common = { bundle: true, platform: 'node', target: 'node20.19', metafile: true, logLevel: 'warning' };

// From Node 22, an `import` of one of Node's modules loads all that it would otherwise put off, such as undici for
// node:http. Bundled CommonJS packages need this too, as a module has no `require`.
const builtins = {
  name: 'builtins',
  setup(bundler) {
    bundler.onResolve({ filter: /^[\w:/]+$/ }, ({ path }) => (isBuiltin(path) ? { path, namespace: 'builtin' } : null));
    bundler.onLoad({ filter: /./, namespace: 'builtin' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}');`,
    }));
  },
};

const HOOKS = 'src/verify/hooks';
rmSync('dist', { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...common,
    entryPoints: { assay: 'src/main.ts', index: 'src/library/index.ts' },
    outdir: 'dist',
    format: 'esm',
    splitting: true,
    // Less to parse at each start. Names are kept, for stack traces.
    minifyWhitespace: true,
    minifySyntax: true,
    // An uncaught error prints its line.
    lineLimit: 200,
    plugins: [builtins],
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
cpSync(HOOKS, 'dist/hooks', { recursive: true, filter: (path) => !/\.ts$|__pycache__/.test(path) });
cpSync('src/library/api.d.ts', 'dist/index.d.ts');
chmodSync('dist/assay.js', 0o755);
writeFileSync('dist/prices.json', JSON.stringify(priceTable()));

writeFileSync('dist/NOTICES.txt', notices(results.flatMap(({ metafile }) => Object.keys(metafile.inputs))));
