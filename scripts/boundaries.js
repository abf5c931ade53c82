// Fails if a source file imports against the table in docs/architecture.md. Usage: boundaries.js [SOURCE_FOLDER]
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

const ADAPTERS = [
  'config',
  'record',
  'models',
  'sandbox',
  'workspace',
  'policy',
  'context',
  'tools',
  'mcp',
  'verify',
  'review',
  'fleet',
  'lab',
  'temporal',
];
const MAY_IMPORT = {
  core: [],
  ...Object.fromEntries(ADAPTERS.map((folder) => [folder, ['core']])),
  run: ['core', 'context', 'policy', 'verify'],
  ui: ['entry', 'core', 'review', 'lab'],
  entry: ['api.d.ts', 'core', 'run', ...ADAPTERS],
  'api.d.ts': [],
  'main.ts': ['config/home.ts', 'ui/cli/dispatch.ts'],
  'index.ts': ['api.d.ts', 'entry', 'core'],
};
// Read from the text, not from a compiler's view, so that type-only and dynamic imports count too.
const IMPORT = /\b(?:from|import|require|getBuiltinModule)\s*\(?\s*['"`]([^'"`\s]+)['"`]/g;

const root = process.argv[2] ?? 'src';
const partOf = (path) => path.split('/')[0];
const files = readdirSync(root, { recursive: true }).filter((file) => /\.[cm]?[jt]s$/.test(file));

const faults = files.flatMap((file) => {
  const part = partOf(file);
  if (!MAY_IMPORT[part]) return [`${file}: ${part} is not in the table`];
  return [...readFileSync(join(root, file), 'utf8').matchAll(IMPORT)].flatMap(([, specifier]) => {
    if (part === 'core' && specifier.startsWith('node:'))
      return [`${file}: core does no I/O, and imports ${specifier}`];
    if (!specifier.startsWith('.')) return [];
    const path = relative(root, join(root, dirname(file), specifier));
    const isAllowed = [part, ...MAY_IMPORT[part]].some((allowed) => [path, partOf(path)].includes(allowed));
    return isAllowed ? [] : [`${file}: ${part} may not import ${partOf(path)}`];
  });
});
if (files.length === 0) faults.push(`${root} holds no source files`);

console.log(faults.join('\n') || `Import boundaries hold in ${files.length} files.`);
process.exitCode = faults.length > 0 ? 1 : 0;
