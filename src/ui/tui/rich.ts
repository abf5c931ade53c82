// The console of a real terminal: an editor, a list to choose from, and the keys.

import type { SelectListTheme, TUI } from '@earendil-works/pi-tui';
import { Editor } from '@earendil-works/pi-tui/dist/components/editor.js';
import { SelectList } from '@earendil-works/pi-tui/dist/components/select-list.js';
import { isKeyRelease, matchesKey, parseKey } from '@earendil-works/pi-tui/dist/keys.js';
import { plainText } from '../../util/text.ts';
import { type Choice, type Console, type Listener, typedChoice } from './console.ts';
import { Screen } from './screen.ts';
import { accent, bold, dim, hangingIndent } from './style.ts';

const LIST: SelectListTheme = {
  selectedPrefix: accent,
  selectedText: accent,
  description: dim,
  scrollInfo: dim,
  noMatch: dim,
};
const TICK_MS = 100;
/** A key this soon after a question appears, or after the last such key, was meant for the editor. */
const TYPE_AHEAD_MS = 300;
const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';

interface Menu {
  title: string;
  list: SelectList;
  choices: Choice<unknown>[];
  preset: number;
  typed: string;
  typeAheadUntil: number;
  close(value?: unknown): void;
}

export function richConsole(listener: Listener): Console {
  const screen = new Screen(draw, (data) => {
    // An Enter that was typed before the terminal was raw comes as Ctrl-J.
    if (!isKeyRelease(data)) handleKey(data === '\n' && isTypedAhead ? '\r' : data);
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
        ...hangingIndent('', `${bold(menu.title)} ${menu.typed || dim('A number or the arrows, and Enter')}`, width),
        ...menu.list.render(width),
        footer,
      ];
    const rows = editor.render(Math.max(8, width));
    const prompted = rows.with(1, accent('> ') + rows[1]?.slice(2));
    return [...above, ...prompted, isLeaving ? dim('  Press Ctrl-C again to leave.') : footer];
  }

  function handleKey(data: string): void {
    const wasLeaving = isLeaving;
    const isEmpty = editor.getText() === '';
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
    if (Date.now() < asked.typeAheadUntil && /^(shift\+)?(.|space|enter|backspace)$/.test(key)) {
      asked.typeAheadUntil = Date.now() + TYPE_AHEAD_MS;
      if (key !== 'enter') type(data);
      return;
    }
    if (!/^(shift\+)?(.|space|backspace)$/.test(key)) {
      asked.list.handleInput(data);
      return;
    }
    // Only Enter decides, so that no sentence can grant something by one of its letters.
    if (key === 'backspace') asked.typed = asked.typed.slice(0, -1);
    else asked.typed += key === 'space' ? ' ' : key.slice(-1);
    const index = typedChoice(asked.choices, asked.typed);
    asked.list.setSelectedIndex(index < 0 ? asked.preset : index);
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
    choose: <T>(title: string, choices: Choice<T>[], { preset = 0, isUnprompted = false } = {}) =>
      new Promise<T | undefined>((resolve) => {
        menu?.close();
        const items = choices.map(({ label, detail }, index) => ({
          value: `${index}`,
          label: `${index + 1}. ${label}`,
          description: detail,
        }));
        const list = new SelectList(items, 10, LIST, { minPrimaryColumnWidth: 20, maxPrimaryColumnWidth: 60 });
        const close = (value?: unknown): void => {
          menu = undefined;
          screen.refresh();
          resolve(value as T);
        };
        list.setSelectedIndex(preset);
        list.onSelect = ({ value }) => close(choices[Number(value)]?.value);
        list.onCancel = close;
        menu = {
          title,
          list,
          choices,
          preset,
          typed: '',
          close,
          typeAheadUntil: isUnprompted ? Date.now() + TYPE_AHEAD_MS : 0,
        };
        screen.refresh();
      }),
    dismiss: () => menu?.close(),
    draft(text) {
      if (editor.getText() === '') editor.setText(plainText(text));
      screen.refresh();
    },
    remember: (text) => editor.addToHistory(plainText(text)),
    close() {
      menu?.close();
      screen.close();
    },
  };
}
