// What every page has: one file that loads nothing, light or dark.

import { createHash } from 'node:crypto';
import script from './browser.js' with { type: 'text' };
import { type Content, Html, html } from './html.ts';
import style from './page.css' with { type: 'text' };

/** Those with a `tab` are in the bar at the top. */
export interface Section {
  id?: string;
  tab?: string;
  heading: string;
  body: Content;
}

const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
const POLICY = `default-src 'none'; img-src data:; style-src ${hashOf(style)}; script-src ${hashOf(script)}; base-uri 'none'; form-action 'none'`;

export function framed(page: { title: string; subject: string; header: Content; sections: Section[] }): string {
  const sections = page.sections.filter(({ body }) => (Array.isArray(body) ? body.length > 0 : body));
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Html(POLICY)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${page.title} · assay</title><link rel="icon" href="data:,">
<style>${new Html(style)}</style></head><body>
<header>
<p class="masthead"><b>assay</b><span>${page.subject}</span><button type="button" id="theme">Light / dark</button></p>
${page.header}
</header>
<nav aria-label="Sections">${sections.map(({ id, tab }) => tab && html`<a href="#${id}">${tab}</a>`)}</nav>
<main>${sections.map(({ id, heading, body }) => html`<section${id && html` id="${id}"`}><h2>${heading}</h2>${body}</section>\n`)}</main>
<script type="module">${new Html(script)}</script></body></html>
`.markup;
}
