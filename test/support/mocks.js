// Servers on loopback that stand for the outside: a site that notes what reaches it, and a package registry.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { writeFiles } from './world.js';

/** 127.0.0.2 is not `localhost`, so a sandbox reaches it only through the proxy. */
export async function site(pages = {}, address = '127.0.0.2') {
  const hits = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    hits.push({ url, headers, body: Buffer.concat(await request.toArray()).toString() });
    const { status = 200, headers: sent, body = 'hello' } = pages[url] ?? {};
    response.writeHead(status, sent).end(body);
  });
  await new Promise((resolve) => server.listen(0, address, resolve));
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  const { port } = server.address();
  return { server, hits, pages, port, host: `${address}:${port}`, url: `http://${address}:${port}` };
}

/** It has the package `tiny`, for npm and for pip. */
export async function registry(w, address) {
  const served = await site({}, address);
  const folder = join(w.root, 'packages');
  writeFiles(folder, {
    'package/package.json': { name: 'tiny', version: '1.0.0' },
    'package/index.js': 'module.exports = "from npm";',
    'tiny.py': 'word = "from pip"\n',
    'tiny-1.0.dist-info/METADATA': 'Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n',
    'tiny-1.0.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'tiny-1.0.dist-info/RECORD': '',
  });
  w.sh('tar czf tiny.tgz package; python3 -m zipfile -c tiny.whl tiny.py tiny-1.0.dist-info', folder);
  const [tarball, wheel] = ['tiny.tgz', 'tiny.whl'].map((name) => readFileSync(join(folder, name)));
  const dist = { tarball: `${served.url}/tiny.tgz`, shasum: createHash('sha1').update(tarball).digest('hex') };
  const versions = { '1.0.0': { name: 'tiny', version: '1.0.0', dist } };
  Object.assign(served.pages, {
    '/tiny': { body: JSON.stringify({ name: 'tiny', 'dist-tags': { latest: '1.0.0' }, versions }) },
    '/tiny.tgz': { body: tarball },
    '/simple/tiny/': {
      headers: { 'content-type': 'text/html' },
      body: '<a href="/tiny-1.0-py3-none-any.whl">tiny</a>',
    },
    '/tiny-1.0-py3-none-any.whl': { body: wheel },
  });
  Object.assign(w.env, {
    npm_config_registry: served.url,
    PIP_INDEX_URL: `${served.url}/simple`,
    PIP_TRUSTED_HOST: address,
  });
  return served;
}

/** Runs assay where these names have these addresses, so that no real resolver is asked. */
export function withNames(w, names) {
  writeFiles(w.root, {
    hosts: Object.entries({ localhost: '127.0.0.1', ...names })
      .map(([name, address]) => `${address} ${name}\n`)
      .join(''),
  });
  w.wrapper = ['unshare', '-Urm', 'sh', '-c', `mount --bind ${w.root}/hosts /etc/hosts && exec "$@"`, 'sh'];
}
