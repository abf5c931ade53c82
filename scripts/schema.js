// Writes schema/contract.schema.json from the schema that assay validates with. With --check, fails if it is stale.
import { readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

const FILE = 'schema/contract.schema.json';
const contents = `
  import { toJsonSchema } from '@valibot/to-json-schema';
  import { ContractFile } from './src/schema/contract.ts';
  export default toJsonSchema(ContractFile, { typeMode: 'input', errorMode: 'ignore' });`;
const { outputFiles } = await build({
  stdin: { contents, resolveDir: '.' },
  bundle: true,
  format: 'esm',
  write: false,
});
const { default: schema } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
const text = `${JSON.stringify({ $schema: schema.$schema, title: 'assay contract', ...schema }, null, 2)}\n`;

if (!process.argv.includes('--check')) writeFileSync(FILE, text);
else if (readFileSync(FILE, 'utf8') !== text) {
  console.error(`${FILE} is stale. Run \`npm run schema\`.`);
  process.exitCode = 1;
}
