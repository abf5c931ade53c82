// Fails if an import points up or across the layers of docs/architecture.md, or if files import one another in a cycle.
// Usage: boundaries.js [SOURCE_FOLDER]
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Lowest first. A folder may import from itself and from the layers before its own. */
const LAYERS = [
  ['util'],
  ['schema'],
  ['state', 'secrets', 'syntax'],
  ['ecosystems'],
  ['models', 'sandbox', 'record'],
  ['project', 'workspace'],
  ['config'],
  ['verify'],
  ['agent', 'report'],
  ['run'],
  ['fleet', 'eval'],
  ['ui', 'library'],
  ['main.ts'],
];
// Read from the text, not from a compiler's view, so that type-only and dynamic imports count too.
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*['"`](\.\.?\/[^'"`\s]+\.[cm]?[jt]s)['"`]/g;

const root = process.argv[2] ?? 'src';
const files = readdirSync(root, { recursive: true }).filter((file) => /\.[cm]?[jt]s$/.test(file));
const graph = new Map(files.map((file) => [file, importsOf(file)]));

const faults = [...files.flatMap(layerFaults), ...cycles().map((cycle) => `A cycle: ${cycle.join(' -> ')}`)];
if (files.length === 0) faults.push(`${root} holds no source files`);
console.log(faults.join('\n') || `The layers hold in ${files.length} files, and there is no cycle.`);
process.exitCode = faults.length > 0 ? 1 : 0;

function importsOf(file) {
  const matches = [...readFileSync(join(root, file), 'utf8').matchAll(RELATIVE_IMPORT)];
  return [...new Set(matches.map(([, specifier]) => join(dirname(file), specifier)))];
}

function folderOf(file) {
  return file.split('/')[0];
}

function layerOf(file) {
  return LAYERS.findIndex((layer) => layer.includes(folderOf(file)));
}

function layerFaults(file) {
  if (layerOf(file) < 0) return [`${file}: ${folderOf(file)} is in no layer`];
  const isBelow = (target) => layerOf(target) >= 0 && layerOf(target) < layerOf(file);
  return graph
    .get(file)
    .filter((target) => folderOf(target) !== folderOf(file) && !isBelow(target))
    .map((target) => `${file}: ${folderOf(file)} may not import ${target}`);
}

/** A depth-first search, in which an import of a file that is still open closes a cycle. */
function cycles() {
  const found = [];
  const finished = new Set();
  function visit(file, open) {
    if (open.includes(file)) found.push([...open.slice(open.indexOf(file)), file]);
    if (open.includes(file) || finished.has(file)) return;
    for (const target of graph.get(file) ?? []) visit(target, [...open, file]);
    finished.add(file);
  }
  for (const file of files) visit(file, []);
  return found;
}
