// The licences of the packages that a build bundles.
import { readdirSync, readFileSync } from 'node:fs';

/** Any other licence needs a decision before it ships. */
const PERMISSIVE = /^(MIT|ISC|0BSD|BSD-[23]-Clause|Apache-2\.0|BlueOak-1\.0\.0)$/;

function read(folder) {
  const { name, version, license, author, repository } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  if (!PERMISSIVE.test(license)) throw new Error(`${name} is bundled, and its licence is ${license}.`);
  const files = readdirSync(folder).filter((entry) => /^(licen[cs]e|notice)/i.test(entry));
  const text = files.map((file) => readFileSync(`${folder}/${file}`, 'utf8').trim()).join('\n\n');
  return {
    name,
    version,
    license,
    text,
    by: author?.name ?? author ?? 'its authors',
    source: repository?.url ?? repository,
  };
}

/** `inputs` are the paths that esbuild read. */
export function notices(inputs) {
  const folders = inputs.flatMap((path) => /^(?!imported:).*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  const packages = [...new Set([...folders, 'node_modules/@pydantic/genai-prices'])].sort().map(read);
  const entries = packages.map(({ name, version, license, text, by, source }) => {
    const twin = packages.find((other) => other.license === license && other.text);
    const instead = `Copyright ${by}, ${source}. The package has no licence file: the terms of ${license} are given under ${twin?.name}.`;
    return `${name} ${version} (${license})\n\n${text || instead}\n`;
  });
  return entries.join(`\n${'-'.repeat(80)}\n\n`);
}
