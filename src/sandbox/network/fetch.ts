// `use fetch`: one page as text, under the same list of hosts as everything else.

import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { convert } from 'html-to-text';
import { type ConnectionAttempt, parseHost } from '../../schema/access.ts';
import { LIMITS } from '../../schema/limits.ts';
import { decodeLeniently } from '../../util/text.ts';
import { refusalOf, requestAlong, routeTo } from './egress.ts';

const MAX_REDIRECTS = 5;
const TIMEOUT_MS = 60_000;

/** Each redirect is judged like the first request. */
export async function fetchPage(
  address: string,
  hosts: string[],
  onAttempt: (contact: ConnectionAttempt) => void,
  cancel: AbortSignal,
): Promise<string> {
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(TIMEOUT_MS)]);
  let url = URL.canParse(address) ? new URL(address) : undefined;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const target = url && /^https?:$/.test(url.protocol) ? parseHost(url.host) : undefined;
    if (!url || !target) throw new Error('Give an http or https URL.');
    const route = await routeTo(hosts, target, url.protocol === 'https:');
    onAttempt(route.contact);
    if (route.contact.needs) throw new Error(`${refusalOf(route.contact)} Ask with request_access, or do without.`);

    const sent = await requestAlong(route, url, {
      signal,
      headers: { 'user-agent': 'assay', accept: 'text/*, */*;q=0.5' },
    });
    try {
      const [response] = (await once(sent.on('error', () => {}).end(), 'response')) as [IncomingMessage];
      const { statusCode = 0, headers } = response;
      if (statusCode < 300 || statusCode >= 400 || !headers.location) return await textOf(response);
      url = new URL(headers.location, url);
    } finally {
      sent.destroy();
    }
  }
  throw new Error(`It redirects more than ${MAX_REDIRECTS} times.`);
}

async function textOf(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > LIMITS.pageBytes) break;
  }
  const bytes = Buffer.concat(chunks);
  const type = response.headers['content-type'] ?? '';
  const text = await decodeLeniently(bytes);
  if (text.includes('\0')) throw new Error(`It is not text, but ${type || 'binary'}. Download it with curl.`);
  const selectors = [
    { selector: 'img', format: 'skip' },
    ...['h1', 'h2', 'h3'].map((selector) => ({ selector, options: { uppercase: false } })),
  ];
  const page = /html/i.test(type) ? convert(text, { wordwrap: false, selectors, limits: { maxDepth: 200 } }) : text;
  const status = response.statusCode === 200 ? '' : `[status ${response.statusCode}]\n`;
  return status + page + (size > LIMITS.pageBytes ? '\n[The rest was not fetched.]' : '');
}
