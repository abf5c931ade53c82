// `show --html`, driven in Chromium.

import * as fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { compare } from '../../src/verify/numbers/compare.ts';
import { json, serveTrials, suiteOf, sumTask } from '../support/suites.js';
import {
  ADD,
  ADD_FIX,
  ADD_TEST,
  bash,
  CHECK,
  call,
  DONE,
  edit,
  FIX,
  lacks,
  NODE,
  ONCE,
  SUM,
  which,
  world,
  write,
  writeFiles,
} from '../support/world.js';

const HOSTILE = '</pre></script><img src=x onerror="window.ran=1"><!-- \x1b[31m\n::error::x';
const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const addTest = (name) =>
  write('test/new.test.js', `${ADD_TEST}test(${JSON.stringify(name)}, () => assert.equal(add(2, 2), 4));\n`);
const numbered = (length, line) => Array.from({ length }, (_, at) => `${line(at + 1)}\n`).join('');

function rewriteLedger({ result, events }, change) {
  const lines = change(events).map((event) => `${JSON.stringify(event)}\n`);
  fs.writeFileSync(join(result.record, 'ledger.jsonl'), lines.join(''));
}

test('a comparison keeps a bounded number of errors, and the worst among them', () => {
  const output = numbered(5000, (line) => ({ 1234: '1.10001', 4321: 'NaN' })[line] ?? '1.01');
  const { errors } = compare(
    output,
    numbered(5000, () => '1'),
    { abs: 0.1 },
  );
  expect([errors.lines, errors.worst.length, errors.worst[0]]).toEqual([5000, 200, [1, 0.1]]);
  expect(errors.worst.filter(([, share]) => share === null || share > 1)).toEqual([
    [1234, expect.closeTo(1.0001, 5)],
    [4321, null],
  ]);
  expect(compare('title\n1\n3', 'title\n1\n2', {}).errors.worst).toEqual([
    [2, 0],
    [3, null],
  ]);
});

test('the page goes to stdout with its proof, summary and diff as text, and a bad FILE is an error', async () => {
  const w = world(ADD);
  await w.run([ADD_FIX, addTest('two & two'), { text: 'It <now> adds.' }], NODE);
  const { stdout, stderr } = await w.assay(['show', '--html', '-']);
  for (const text of [
    'test/new.test.js &gt; two &amp; two',
    'It &lt;now&gt; adds.',
    'exports.add = (a, b) =&gt; a + b;',
  ])
    expect(stdout).toContain(text);
  expect(stderr).toBe('');
  for (const file of [join(w.root, 'no/such/page.html'), w.root])
    expect(await w.assay(['show', '--html', file])).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(`Cannot write ${file}: `),
    });
});

describe.skipIf(lacks('command -v chromium'))('in a browser', () => {
  let browser;
  beforeAll(async () => {
    const args = ['--disable-background-networking', '--disable-component-update', '--disable-sync', '--disable-quic'];
    browser = await chromium.launch({ executablePath: which('chromium'), args });
  }, 60_000);
  afterAll(() => browser?.close());

  /** The latest run's page. Its test fails on any console error, or any request for more than the page. */
  async function open(w) {
    const file = join(w.root, 'page.html');
    expect(await w.assay(['show', '--html', file])).toMatchObject({ code: 0, stdout: '' });
    return openFile(file);
  }

  async function openFile(file) {
    const [page, url, faults] = [await browser.newPage(), pathToFileURL(file).href, []];
    page.on('console', (message) => faults.push(message.text()));
    page.on('pageerror', (error) => faults.push(error.message));
    page.on(
      'request',
      (request) => request.url() === url || request.url().startsWith('data:') || faults.push(request.url()),
    );
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    const texts = (selector) => page.locator(selector).allTextContents();
    return { page, texts, text: async (selector) => (await texts(selector)).join('\n'), bytes: fs.statSync(file).size };
  }

  /** Unfolded: light on a desk, and dark on a phone. */
  async function expectAccessible(page) {
    await page.evaluate(`${axe.source}; for (const fold of document.querySelectorAll('details')) fold.open = true`);
    for (const [colorScheme, width] of [
      ['light', 1280],
      ['dark', 360],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize({ width, height: 800 });
      const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
      expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)).toEqual([]);
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(width);
    }
  }

  test('a verified run shows its evidence in order, in the words of the packet, and works by keyboard', async () => {
    const w = world(ADD);
    writeFiles(w.state, { 'config.yaml': { prices: { 'openai-compatible/test': { input: 3, output: 15 } } } });
    const fix = { ...ADD_FIX, usage: { input: 100, cached: 900, output: 10 } };
    await w.run([bash('echo hay$((6 * 7))stack'), fix, addTest('two and two')], NODE);
    const { page, text, texts } = await open(w);
    expect(await text('h1')).toBe('verified');
    expect(await text('header')).toContain('The record matched its seal');
    expect(await page.$$eval('section[id]', (all) => all.map(({ id }) => id))).toEqual([
      'proof',
      'tests',
      'diff',
      'unchecked',
      'output',
      'cost',
      'timeline',
      'next',
    ]);
    expect(await texts('.proof code')).toEqual(['test/new.test.js > two and two']);
    expect(await texts('tbody tr:has-text("two and two") td')).toEqual(['absent', 'failed', 'absent', 'passed']);
    expect(
      await page.evaluate(
        '[...CSS.highlights.get("ins")].map((at) => at.startContainer.data.slice(at.startOffset, at.endOffset))',
      ),
    ).toEqual(['+']);
    const packet = (await w.assay(['show'])).stdout.split('\n\n').find((part) => part.startsWith('True?'));
    expect(await texts('#unchecked :is(h2, li)')).toEqual(packet.split('\n  - '));
    expect(await texts('#cost .chart small')).toEqual([
      '1K tokens in the largest request.',
      '69% of input was read from the cache.',
      expect.stringMatching(/^\$0\.00\d+ for/),
    ]);
    expect(await page.locator('#cost rect').count()).toBe(12);

    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const light = await background();
    for (const key of ['Tab', 'Enter', '/']) await page.keyboard.press(key);
    expect(await background()).not.toBe(light);
    await page.keyboard.type('HAY42');
    expect(await text('output')).toMatch(/^1 of \d+ steps$/);
    expect(await text('.step:visible pre:visible')).toContain('hay42stack');
    for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
    expect(await texts('.step pre:visible')).toEqual([]);
    await page.reload();
    await expectAccessible(page);
  });

  test("markup in a goal, a name, a reply or an artifact stays text, and an artifact's script never runs", async () => {
    const svg =
      '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7" onload="top.ran=1"><image href="beside.png"/></svg>';
    const w = world({
      ...ADD,
      'art/a.svg': svg,
      'art/b.html': HOSTILE,
      'art/c.png': Buffer.from(PNG, 'base64'),
      'art/d.bin': Buffer.from([0, 255]),
    });
    const make = 'cp -r art out && head -c 5000000 /dev/zero >out/huge.png';
    const contract = w.contract({ goal: HOSTILE, checks: ['node --test', make], artifacts: ['out/*'] });
    const name = '"><img src=x onerror=ran=1>';
    await w.run([ADD_FIX, addTest(name), write(name, `${HOSTILE}\u202e\n`), { text: HOSTILE }], contract, { goal: [] });
    const { page, text, texts, bytes } = await open(w);
    for (const place of ['dl', 'section:has(h2:text("own account"))', '#diff ins', '#artifacts', '#timeline'])
      expect(await text(place)).toContain('</pre></script><img src=x');
    for (const place of ['#proof', '#tests', '.file > summary']) expect(await text(place)).toContain(name);
    expect(await texts('ins')).toEqual(
      expect.arrayContaining([expect.stringContaining('␛[31m'), '::error::x‹U+202E›']),
    );
    expect(await page.content()).not.toContain('\x1b');
    await page.locator('#artifacts').scrollIntoViewIfNeeded();
    expect(
      await page.$$eval('img', (all) => Promise.all(all.map((img) => img.decode().then(() => img.naturalWidth)))),
    ).toEqual([7, 1]);
    expect(await page.evaluate('[window.ran, document.scripts.length]')).toEqual([undefined, 1]);
    expect(await text('#artifacts .note')).toMatch(/neither text nor a picture.*\n.*over 4 MB/);
    expect(bytes).toBeLessThan(100_000);
    await expectAccessible(page);
  });

  test('`verify` shows a finding under its line, and every kind of change to a file', async () => {
    const latin = (text) => Buffer.from(text, 'latin1');
    const w = world({
      ...ADD,
      crlf: 'a\r\nb\r\n',
      ends: 'a\n',
      latin: latin('caf\xe9\n'),
      mode: 'x\n',
      gone: '-- x\n',
      link: 'x\n',
    });
    w.write({
      'test/add.test.js': ADD['test/add.test.js'].replace('equal(add(1, 0), 1)', 'ok(add)'),
      crlf: 'a\r\nc\r\n',
      ends: 'a\r',
      latin: latin('caf\xe8\n'),
      binary: Buffer.from([0, 1]),
      empty: '',
      'é "b"\n.txt': 'diff --git a/x b/x\n',
      'blank b/end ': 'x\n',
    });
    w.sh("chmod +x mode; rm gone; ln -sf ends link; echo x >$'\\xff.txt'");
    await w.verify(['--check', 'node --test test/add.test.js']);
    const { page, text } = await open(w);
    const files = await page.$$eval('.file', (all) =>
      all.map((file) =>
        [...file.querySelectorAll('summary > :is(code, .tag), ins, del, .note')]
          .map((part) => part.textContent)
          .join('|'),
      ),
    );
    expect(files).toEqual([
      'binary|added|A binary file.',
      'blank b/end |added|x',
      'crlf|CRLF|b|c',
      'empty|added|No line changed.',
      'ends|a|a␍',
      'gone|deleted|-- x',
      'latin|not UTF-8|caf‹E9›|caf‹E8›',
      'link|x',
      'link|link|ends',
      'mode|plain file → executable|No line changed.',
      expect.stringMatching(/^test\/add.test.js\|1 finding\|/),
      'é "b"␊.txt|added|diff --git a/x b/x',
      '\ufffd.txt|added|x',
    ]);
    expect(await text('.file:has(code:text-is("ends"))')).toContain('No newline at end of file');
    expect(await text('h1')).toBe('needs-review');
    expect(await text('ins:has(+ .finding)')).toContain('assert.ok(add)');
    await page.click('#diff .callout a');
    expect(await text('.finding:target')).toContain('tests-changed');
    expect(await text('body')).not.toMatch(/Model|undefined|NaN/);
    await expectAccessible(page);
  });

  test('a surviving mutant is beside its line, and a record that has lost its blobs still has a page', async () => {
    const w = world(ADD);
    const loose = write('add.js', 'exports.add = (a, b) => a + b;\nexports.isBig = (a) => a > 100;\n');
    const { result } = await w.run([loose, addTest('two and two')], [...NODE, '--seed-bugs', '3']);
    const { text } = await open(w);
    expect(await text('ins:has(+ .finding)')).toContain('isBig');
    expect(await text('#proof')).toMatch(/Mutation testing: \d mutants? caught, [1-9] survived/);

    w.sh('rm -r blobs patch.diff', result.record);
    const tampered = await open(w);
    expect(await tampered.text('header')).toMatch(/its seal is broken[\s\S]*did not match its seal.*is missing/);
    expect(await tampered.text('#tests, #diff')).toMatch(/The check as a whole[\s\S]*lost its patch.diff/);
  });

  test('numeric error is plotted against its tolerance, and none of a held-out check reaches the model', async () => {
    const w = world({ 'solve.sh': 'printf "1\\n2\\n9\\n4\\n"\n' });
    writeFiles(w.root, { 'reference.txt': '1\n2\n3\n4\n', 'held/x': '' });
    const checks = [
      { name: 'energy', run: 'sh solve.sh', hidden: 'held', expect: { file: 'reference.txt', abs: 0.1 } },
    ];
    const steps = [write('solve.sh', 'printf "1\\n2.01\\n3.777\\nNaN\\n"\n'), call('check', {}), DONE];
    const run = await w.run(steps, [...w.contract({ goal: 'Solve it.', checks }), '--attempts', '2'], { goal: [] });
    expect(run.requests.at(-1).raw).toContain('A held-out check failed');
    expect(run.requests.at(-1).raw).not.toMatch(/7\.77|worst/);
    expect((await w.assay(['show', '--html', join(w.root, 'x')])).stderr).toContain('held-out');
    const { page, text, texts } = await open(w);
    expect(await text('h1')).toBe('failed');
    expect(await texts('circle.good')).toEqual(['line 1, exact', 'line 2, at 0.1× its tolerance']);
    expect(await texts('circle.bad')).toEqual(['line 3, at 7.77× its tolerance', 'line 4, outside any tolerance']);
    const tops = await page.$$eval('#tests :is(circle:not(.none), line.limit)', (all) =>
      all.map((mark) => mark.getBoundingClientRect().y),
    );
    expect(tops.map((y) => y < tops.at(-1))).toEqual([false, false, true, true, false]);
    await expectAccessible(page);

    // As an earlier release wrote it.
    rewriteLedger(run, (events) => events.map(({ errors, ...event }) => event));
    const older = await open(w);
    expect([await older.texts('circle'), await older.text('#tests')]).toEqual([[], expect.stringContaining('energy')]);
  });

  test('a scripted answer is named as scripted, and its unknown cost is not shown as nothing', async () => {
    const w = world();
    writeFiles(w.root, { 'script.json': [{ text: 'It takes away, at sum.sh:1.' }] });
    await w.assay(['ask', 'What does it do?', '-m', `scripted/${w.root}/script.json`]);
    const { page, text, texts } = await open(w);
    expect(await text('header')).toMatch(/answered[\s\S]*What does it do\?[\s\S]*not a real model/);
    expect(await texts('h2')).toEqual(["The model's answer", 'Citations', 'Cost', 'Timeline']);
    expect(await texts('.blank')).toEqual(['Not known', 'Not known']);
    expect(await text('body')).not.toContain('$0');
    await expectAccessible(page);
  });

  test('a run is shown when stopped, resumed, blocked and killed', async () => {
    const w = world();
    const steps = [call('plan', { steps: [{ step: 'Mend the sign' }] }), FIX, call('blocked', { reason: 'No more.' })];
    await w.run(steps, [...CHECK, '--max-turns', '2']);
    expect(await (await open(w)).text('.verdict, #proof')).toMatch(/^stopped.*budget[\s\S]*before its work was judged/);

    const run = await w.resume(['--max-turns', '9', '--message', 'Go on.']);
    expect(await (await open(w)).text('.verdict, main')).toMatch(
      /^blocked.*No more[\s\S]*Mend the sign[\s\S]*1 resume/,
    );

    w.sh('rm seal.json', run.result.record);
    const later = { type: 'from-a-later-release', time: run.events[0].time, text: 'Something new.' };
    rewriteLedger(run, (events) => [...events.slice(0, events.findIndex(({ name }) => name === 'edit') + 1), later]);
    const killed = await open(w);
    expect(await killed.text('header, main')).toMatch(
      /unfinished[\s\S]*Not sealed[\s\S]*Mend the sign[\s\S]*edit sum.sh[\s\S]*Something new/,
    );
    await expectAccessible(killed.page);
  });

  test('a 50,000-line diff and 5,000 turns open folded, and can be searched', async () => {
    const w = world(SUM);
    const run = await w.run([bash('seq 50000 >long.txt; seq 3000'), edit('sum.sh', '-', '+')], [...CHECK, ...ONCE]);
    const turn = ['request', 'reply', 'call', 'result'].map((kind) => run.events.find(({ type }) => type === kind));
    const turns = Array.from({ length: 5000 }, (_, at) =>
      turn.map((event) => ({
        ...event,
        turn: at + 1,
        ...(event.text && { text: `needle ${at + 1}.\n${event.text.slice(0, 5000)}` }),
      })),
    );
    rewriteLedger(run, ([started, ...rest]) => [
      started,
      ...turns.flat(),
      ...rest.filter(({ type }) => !/^re/.test(type)),
    ]);
    const { page, text, bytes } = await open(w);
    const count = (selector) =>
      page.evaluate(
        (all) => [...document.querySelectorAll(all)].filter((part) => part.checkVisibility()).length,
        selector,
      );
    expect(bytes).toBeLessThan(12_000_000);
    expect([await count('ins'), await count('.step'), await count('rect')]).toEqual([1, 0, 400]);
    await page.evaluate(() => {
      for (const fold of document.querySelectorAll('.file, .file > .piece:last-child')) fold.open = true;
    });
    expect(await count('.piece:last-child ins')).toBe(1);
    await page.fill('#search', 'needle 4321.');
    expect([await count('.step'), await text('.step[open] summary')]).toEqual([
      1,
      expect.stringContaining('turn 4321'),
    ]);
    await page.fill('#search', 'needle');
    expect([await count('.step'), await text('output')]).toEqual([
      200,
      expect.stringMatching(/^5,000 of .* the first 200/),
    ]);
  });

  test("an evaluation's report keeps a task's name as text, and leads to each run's page", async () => {
    const w = world();
    const { flags } = await serveTrials((name) => (name === 'right' ? [FIX] : []));
    const suite = suiteOf(w, sumTask('right'), sumTask('<img src=x onerror=alert(1)>'));
    const { folder } = await json(w, ['eval', suite, '--repeat', '2', ...flags, ...ONCE]);
    const { page, texts } = await openFile(join(folder, 'report.html'));
    expect(await texts('h1, tbody code')).toEqual([
      '2 of 4 scored trials solved',
      '<img src=x onerror=alert(1)>',
      'right',
    ]);
    await expectAccessible(page);
    const link = await page.locator('tbody a').last().getAttribute('href');
    expect(await (await openFile(join(folder, link))).text('h1')).toBe('verified');
  });
});
