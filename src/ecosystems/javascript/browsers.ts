// Whether Playwright has a browser to start.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { cacheFolder, type Host } from '../host.ts';

export const PLAYWRIGHT_TEST = /\bplaywright test\b/;
export const PLAYWRIGHT_CONFIGS = ['ts', 'js', 'mjs', 'cjs'].map((ending) => `playwright.config.${ending}`);
export const NO_BROWSER = /browserType\.launch\w*: .*(?:[Ee]xecutable doesn't exist|is not found at)/;
export const INSTALL_BROWSER =
  "Install the browser with `npx playwright install`, or give Playwright's config the `executablePath` of one that you have, such as /usr/bin/chromium.";

/** `config` is the text of Playwright's. */
export function hasBrowser(host: Host, config: string): boolean {
  const caches = [cacheFolder(host, 'ms-playwright'), join(host.userHome, 'Library/Caches/ms-playwright')];
  return /executablePath|channel/.test(config) || Boolean(host.env.PLAYWRIGHT_BROWSERS_PATH) || caches.some(existsSync);
}
