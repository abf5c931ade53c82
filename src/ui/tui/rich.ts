// The console of a real terminal: an editor, a list to choose from, and the keys.

import type { SelectListTheme, TUI } from '@earendil-works/pi-tui';
import { Editor } from '@earendil-works/pi-tui/dist/components/editor.js';
import { SelectList } from '@earendil-works/pi-tui/dist/components/select-list.js';
import { isKeyRelease, matchesKey, parseKey } from '@earendil-works/pi-tui/dist/keys.js';
import { plainText } from '../../util/text.ts';
import { type Choice, type Console, type Listener, typedChoice } from './console.ts';
import { Screen } from './screen.ts';
import { accent, bold, dim, hanging } from './style.ts';

const LIST: SelectListTheme = {
  selectedPrefix: accent,
  selectedText: accent,
  description: dim,
  scrollInfo: dim,
  noMatch: dim,
};
const TICK_MS = 100;
/** A key this soon after a question appears, or after the last such key, was meant for the editor. */
const DEAF_MS = 300;
const [PASTE_START, PASTE_END] = ['\x1b[200~', '\x1b[201~'];

interface Menu {
  title: string;
  list: SelectList;
  choices: Choice<unknown>[];
  preset: number;
  typed: string;
  deafUntil: number;
  settle(value?: unknown): void;
}

export function richConsole(listener: Listener): Console {
  const screen = new Screen(draw, (data) => {
    // An Enter that was typed before the terminal was raw comes as Ctrl-J.
    if (!isKeyRelease(data)) take(data === '\n' && isTypedAhead ? '\r' : data);
    screen.refresh();
  });
  // All that the editor asks of the library's own renderer, which redraws the whole transcript.
  const host = { terminal: screen.terminal, requestRender: () => screen.refresh() } as unknown as TUI;
  const editor = new Editor(host, { borderColor: dim, selectList: LIST }, { paddingX: 2, autocompleteMaxVisible: 8 });
  editor.focused = true;
  editor.onSubmit = (text) => text.trim() && listener.submit(text);
  editor.setAutocompleteProvider(listener.completion);
  let menu: Menu | undefined;
  let isLeaving = false;
  let isTypedAhead = true;
  setImmediate(() => setImmediate(() => (isTypedAhead = false)));
  let tick: NodeJS.Timeout | undefined;

  function draw(width: number): string[] {
    const { above, footer, isBusy } = listener.frame(width);
    clearTimeout(tick);
    if (isBusy && !menu) tick = setTimeout(() => screen.refresh(), TICK_MS).unref();
    if (menu)
      return [
        '',
        ...hanging('', `${bold(menu.title)} ${menu.typed || dim('A number or the arrows, and Enter')}`, width),
        ...menu.list.render(width),
        footer,
      ];
    const rows = editor.render(Math.max(8, width));
    const prompted = rows.with(1, accent('> ') + rows[1]?.slice(2));
    return [...above, ...prompted, isLeaving ? dim('  Press Ctrl-C again to leave.') : footer];
  }

  function take(data: string): void {
    const [wasLeaving, isEmpty] = [isLeaving, editor.getText() === ''];
    isLeaving = false;
    if (matchesKey(data, 'ctrl+z')) suspend();
    else if (menu) answer(menu, data);
    else if (matchesKey(data, 'escape') && !editor.isShowingAutocomplete()) listener.interrupt();
    else if (matchesKey(data, 'ctrl+d') && isEmpty) listener.quit();
    else if (matchesKey(data, 'ctrl+o')) listener.submit('/output');
    else if (!matchesKey(data, 'ctrl+c')) type(data);
    else if (wasLeaving) listener.quit();
    else if (!isEmpty) editor.setText('');
    else {
      isLeaving = true;
      listener.interrupt();
    }
  }

  function type(data: string): void {
    const pasted = data.startsWith(PASTE_START) && data.slice(PASTE_START.length, -PASTE_END.length);
    editor.handleInput(pasted ? PASTE_START + plainText(pasted) + PASTE_END : data);
  }

  function answer(asked: Menu, data: string): void {
    const key = parseKey(data) ?? '';
    if (Date.now() < asked.deafUntil && /^(shift\+)?(.|space|enter|backspace)$/.test(key)) {
      asked.deafUntil = Date.now() + DEAF_MS;
      if (key !== 'enter') type(data);
      return;
    }
    if (!/^(shift\+)?(.|space|backspace)$/.test(key)) return void asked.list.handleInput(data);
    // Only Enter decides, so that no sentence can grant something by one of its letters.
    asked.typed =
      key === 'backspace' ? asked.typed.slice(0, -1) : asked.typed + (key === 'space' ? ' ' : key.slice(-1));
    const at = typedChoice(asked.choices, asked.typed);
    asked.list.setSelectedIndex(at < 0 ? asked.preset : at);
  }

  function suspend(): void {
    screen.close();
    process.once('SIGCONT', () => screen.open());
    process.kill(0, 'SIGTSTP');
  }

  process.stdin.on('end', listener.quit).on('error', listener.quit);
  screen.open();
  return {
    get width() {
      return screen.terminal.columns;
    },
    print: (lines) => screen.print(lines),
    refresh: () => screen.refresh(),
    choose: <T>(title: string, choices: Choice<T>[], { preset = 0, isSudden = false } = {}) =>
      new Promise<T | undefined>((resolve) => {
        menu?.settle();
        const items = choices.map(({ label, detail }, at) => ({
          value: `${at}`,
          label: `${at + 1}. ${label}`,
          description: detail,
        }));
        const list = new SelectList(items, 10, LIST, { minPrimaryColumnWidth: 20, maxPrimaryColumnWidth: 60 });
        const settle = (value?: unknown): void => {
          menu = undefined;
          screen.refresh();
          resolve(value as T);
        };
        list.setSelectedIndex(preset);
        list.onSelect = ({ value }) => settle(choices[Number(value)]?.value);
        list.onCancel = settle;
        menu = {
          title,
          list,
          choices,
          preset,
          typed: '',
          settle,
          deafUntil: isSudden ? Date.now() + DEAF_MS : 0,
        };
        screen.refresh();
      }),
    dismiss: () => menu?.settle(),
    draft(text) {
      if (editor.getText() === '') editor.setText(plainText(text));
      screen.refresh();
    },
    remember: (text) => editor.addToHistory(plainText(text)),
    close() {
      menu?.settle();
      screen.close();
    },
  };
}
