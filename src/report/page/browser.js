// Runs in the page, which can be read without it: the theme, changed words and the search.
const all = (selector) => [...document.querySelectorAll(selector)];
const MOST_MATCHES = 200;

document.querySelector('#theme').addEventListener('click', () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
});

/** A highlight needs no markup, so each line stays one run of text. */
function highlight(name, spans) {
  if (!CSS.highlights) return;
  const ranges = new Highlight();
  for (const [text, startOffset, endOffset] of spans)
    ranges.add(new StaticRange({ startContainer: text, startOffset, endContainer: text, endOffset }));
  CSS.highlights.set(name, ranges);
}

for (const side of ['ins', 'del']) {
  const spans = all(`${side}[data-words]`).flatMap((row) =>
    [...row.dataset.words.matchAll(/(\d+),(\d+)/g)].map(([, start, end]) => [row.firstChild, +start, +end]),
  );
  highlight(side, spans);
}

const search = document.querySelector('#search');
const tally = document.querySelector('.search output');
const [total, steps, pieces] = [tally?.value, all('.step'), all('#timeline .piece')];
let texts;

search?.addEventListener('input', () => {
  const query = search.value.trim().toLowerCase();
  const parts = (step) => [...step.querySelectorAll('small, span, pre')];
  texts ??= steps.map((step) =>
    parts(step)
      .map((part) => part.textContent)
      .join('\n')
      .toLowerCase(),
  );
  const matches = query ? steps.filter((_, at) => texts[at].includes(query)) : [];
  const shown = new Set(matches.slice(0, MOST_MATCHES));
  const spans = [...shown].flatMap(parts).flatMap(({ firstChild: text }) => {
    const at = text?.data.toLowerCase().indexOf(query) ?? -1;
    return at < 0 ? [] : [[text, at, at + query.length]];
  });
  const unfolded = new Set(spans.map(([text]) => text.parentElement.parentElement));
  const holders = new Set([...shown].map((step) => step.parentElement));
  for (const step of steps) {
    step.toggleAttribute('hidden', Boolean(query) && !shown.has(step));
    step.toggleAttribute('open', unfolded.has(step) && !step.firstChild.textContent.toLowerCase().includes(query));
  }
  for (const piece of pieces) Object.assign(piece, { open: holders.has(piece), hidden: query && !holders.has(piece) });
  highlight('match', spans);
  const cut = matches.length > shown.size ? `; the first ${shown.size} are shown` : '';
  tally.value = query ? `${matches.length.toLocaleString('en-US')} of ${total}${cut}` : total;
});

addEventListener('keydown', (event) => {
  if (!search || event.key !== '/' || event.target === search || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  search.focus();
});
