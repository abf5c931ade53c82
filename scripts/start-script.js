// V8 can cache a script after it has run, but not a module. So the chunk that every start loads becomes a script,
// and a small module takes its place, which runs it through `config/compiled.ts` and exports the same names.

import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build, transform } from 'esbuild';

/** `chunk` is a path in `dist`, and the next argument is what esbuild's metafile says of it. */
export async function makeStartScript(chunk, { imports, exports }, options) {
  const source = readFileSync(chunk, 'utf8');
  assert(!source.includes('__esm('), 'The start exports values that are set later, which a script cannot hand on.');
  const { code } = await transform(source, {
    format: 'cjs',
    target: options.target,
    define: { 'import.meta.url': 'moduleUrl' },
    minifyWhitespace: true,
    lineLimit: 200,
  });
  const pieces = code.split(/\bimport\((?=\s*")/);
  const ofKind = (kind) => imports.filter((each) => each.kind === kind);
  assert.equal(pieces.length - 1, ofKind('dynamic-import').length, 'Each import() is replaced, and no other text.');
  const script = `(function(module,require,importModule,moduleUrl){"use strict";${pieces.join('importModule(')}return module.exports})`;
  const name = `start-${hash('sha256', script).slice(0, 12)}.js`;
  writeFileSync(`dist/${name}`, script);

  const needed = ofKind('import-statement').map(({ path }) => `./${basename(path)}`);
  const contents = `
    import { fileURLToPath } from 'node:url';
    import { runCompiled } from './src/config/compiled.ts';
    ${needed.map((path, index) => `import * as needed${index} from '${path}';`).join('\n')}
    const needed = { ${needed.map((path, index) => `'${path}': needed${index}`)} };
    const start = runCompiled(fileURLToPath(new URL('${name}', import.meta.url)));
    const values = start({}, (path) => needed[path], (path) => import(path), import.meta.url);
    ${exports.map((name, index) => `const value${index} = values.${name}; export { value${index} as ${name} };`).join('\n')}`;
  await build({ ...options, stdin: { contents, resolveDir: '.' }, outfile: chunk, format: 'esm', external: needed });
}
