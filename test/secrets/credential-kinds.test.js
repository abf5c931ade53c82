// Credentials as real tools store them are withheld, and what only looks like one is not.
import { expect, test } from 'vitest';
import { bash, FIX, SUM, world } from '../support/world.js';

// Put together here, so that this file holds nothing that looks like a credential.
const R = '7Qx9Zk2Lm4Vb8Nc1'.repeat(2);
const P = 'made-up-4711';
const base64 = (text) => Buffer.from(text).toString('base64');
const address = (host) => `https://me:${P}@${host}.invalid/`;

const SECRET_FILES = {
  '.bundle/config': `---\nBUNDLE_GEMS__EXAMPLE__COM: "me:${P}"\n`,
  '.docker/config.json': { auths: { 'registry.invalid': { auth: base64(`me:${P}`) } } },
  '.env~': 'DB_PASSWORD=sunflower\n',
  '.gradle/gradle.properties': `ossrhPassword=${P}\n`,
  '.pg_service.conf': '[app]\npassword=sunflower\n',
  '.yarnrc': `"//registry.invalid/:_authToken" "${R}"\n`,
  'Service-Info.plist': `<key>API_KEY</key>\n<string>${R}</string>`,
  'age.txt': `${'AGE'}-SECRET-KEY-1${R.toUpperCase().repeat(2)}\n`,
  'android/key.properties': 'storePassword=sunflower\n',
  'app.config': `<add key="Mail:ApiKey" value="${R}" />`,
  'application-local.properties': `url=jdbc:postgresql://db/app?user=me&password=${P}&ssl=true\n`,
  'appsettings.Development.json': { ConnectionStrings: { Default: `Server=db;User Id=sa;Password=${P};` } },
  'auth.json': { 'github-oauth': { 'github.com': R } },
  'backend.hcl': `password = "${P}"\n`,
  'config.js': `export const apiKey = \`${R}\`;\n`,
  'config/application.yml': `stripe_key: ${R}\n`,
  'config/database.yml': 'production:\n  password: hunter2\n',
  'config/shards.yml': [1, 2, 3, 4, 5, 6].map((at) => `db${at}:\n  password: ${P}${at}\n`).join(''),
  'cookies.txt': `.example.invalid\tTRUE\t/\tTRUE\t0\tsession\t${R}\n`,
  'explore.ipynb': { cells: [{ source: [`os.environ["SERVICE_API_KEY"] = "${R}"\n`] }] },
  'fetch.sh': `curl ${address('files')}\n`,
  hosts: `web ansible_password=${P}\n`,
  'k8s/db.yaml': `kind: Secret\ndata:\n  db: ${base64(P)}\n`,
  'k8s/pod.yaml': `env:\n  - name: DB_PASSWORD\n    value: ${P}\n`,
  'kaggle.json': { username: 'me', key: R },
  'local.mk': `API_TOKEN ?= ${R}\n`,
  'local.properties': `MAPS=${'AI'}zaSyA${R}\n`,
  'login.txt': `${base64('{"alg":"HS256"}')}.${base64('{"sub":"12345"}')}.${R}\n`,
  'me_accessKeys.csv': `Access key ID,Secret access key\nid,${R}\n`,
  openai_key: `${R}\n`,
  'playwright/.auth/user.json': { cookies: [{ name: 'sid', value: R }] },
  'private.asc': `-----BEGIN PGP ${'PRIVATE'} KEY BLOCK-----\n\n${R.repeat(3)}\n`,
  'secrets.h': `#define WIFI_PASSWORD "${P}"\n`,
  'secrets.py': `password: str = "${P}"\n`,
  'setup.fish': `set -gx API_TOKEN ${R}\n`,
  'setup.ps1': `$env:API_TOKEN = "${R}"\n`,
  'token.pickle': Buffer.from(`\x80\x04\0${R}`, 'latin1'),
};
const ORDINARY_FILES = {
  '.bundle/other/config': 'BUNDLE_PATH: "vendor/bundle"\n',
  'bin/token': Buffer.from('\x7fELF\0', 'latin1'),
  'data/coin.json': { token: `0x${'a1'.repeat(20)}`, first_pass: 'run_0001', row_key: R },
  'data/keys.json': { key: 'user_id', sort: 'created_at' },
  'data/tokenizer_config.json': { unk_token: '▁unknown_x' },
  'dist/actions.js': `const RESET_PASSWORD = 'auth/reset-password', url = 'https://'+e.user+':'+e.password+'@'+h;\n`,
  'dist/locales/en/password.json': { title: 'Reset password' },
  'dist/locales/ja.json': { password: 'パスワードを入力してください。' },
  'dist/secrets/logo.svg': '<svg/>',
  'gen/values.yaml': `existingSecret: postgres-auth\ncache_key: ${R}\npassword: postgres\n`,
  'make.log': 'PASS: basic-1.test\n',
  'talk.key': Buffer.from('PK\x03\x04\0', 'latin1'),
};

test('each kind of credential file is withheld, and its look-alikes stay readable', async () => {
  const w = world({ ...SUM, '.gitignore': '/*\n!/sum.sh\n!/test.sh\n!/.gitignore\n' });
  w.write({ ...SECRET_FILES, ...ORDINARY_FILES });
  const { told, events, code } = await w.run([bash('find . -name .git -prune -o -type f -print | cut -c3-'), FIX]);
  expect(events.find(({ type }) => type === 'withheld').paths).toEqual(Object.keys(SECRET_FILES).sort());
  expect(told[0].split('\n').sort()).toEqual(Object.keys({ ...SUM, ...ORDINARY_FILES, '.gitignore': '' }).sort());
  expect(code).toBe(0);
});
