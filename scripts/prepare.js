// npm's `prepare`: builds, also under `npm install --global GIT_URL`. There npm passes --global on to its own install in
// the temporary clone, which so gets no packages and is itself linked in where the real package is about to go.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';

const {
  npm_config_global_prefix: prefix = '',
  npm_package_name: name = '',
  _PACOTE_NO_PREPARE_: isInnerInstall,
} = process.env;

if (!existsSync('node_modules/esbuild')) {
  const local = ['--global=false', '--location=project', '--prefix=.', '--include=dev', '--ignore-scripts'];
  execFileSync('npm', ['ci', ...local], { stdio: ['ignore', 2, 2] });
}
await import('./build.js');

const installed = join(prefix, 'lib/node_modules', name);
const isLinkedClone =
  /\/git-clone[^/]*$/.test(process.cwd()) && existsSync(installed) && lstatSync(installed).isSymbolicLink();
if (!isInnerInstall && isLinkedClone && realpathSync(installed) === process.cwd()) {
  unlinkSync(installed);
  // The link also took the place of the one dependency that npm had already put there.
  cpSync('node_modules/@vscode', join(installed, 'node_modules/@vscode'), { recursive: true });
}
