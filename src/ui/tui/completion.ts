// Completes `/commands` at the start, and `@files` anywhere.

import type { AutocompleteItem, AutocompleteProvider } from '@earendil-works/pi-tui';
import { fuzzyFilter } from '@earendil-works/pi-tui/dist/fuzzy.js';
import type { Places } from '../../config/places.ts';
import { openStore } from '../../run/adapters.ts';
import { oneLine, plainText } from '../../util/text.ts';
import { fromNulList, fromRaw } from '../../workspace/files/raw-paths.ts';

const MAX_SHOWN = 50;
const FRESH_MS = 5000;

export function completion(
  commands: () => AutocompleteItem[],
  listFiles: () => Promise<string[]>,
): AutocompleteProvider {
  let listed = { at: 0, paths: Promise.resolve<string[]>([]) };

  async function files(query: string): Promise<AutocompleteItem[]> {
    if (Date.now() - listed.at > FRESH_MS) listed = { at: Date.now(), paths: listFiles().catch(() => []) };
    const paths = (await listed.paths).filter((path) => oneLine(path) === path);
    const containing = paths.filter((path) => path.toLowerCase().includes(query.toLowerCase()));
    // The fuzzy ranking is the slow part, so in a large repository it gets only the likely ones.
    const likely = containing.length > 0 ? containing.sort((a, b) => a.length - b.length).slice(0, 2000) : paths;
    return fuzzyFilter(likely, query, (path) => path)
      .slice(0, MAX_SHOWN)
      .map((path) => ({ value: path.includes(' ') ? `@"${path}"` : `@${path}`, label: plainText(path) }));
  }

  return {
    async getSuggestions(lines, row, column) {
      const before = lines[row]?.slice(0, column) ?? '';
      const prefix = /(?<=^|\s)@\S*$/.exec(before)?.[0] ?? (row === 0 ? /^\/[^\s/]*$/.exec(before)?.[0] : undefined);
      if (!prefix) return null;
      const items = prefix.startsWith('@')
        ? await files(prefix.slice(1))
        : commands().filter(({ value }) => value.startsWith(prefix));
      // A file's name that is typed in full needs no list, which would take the next Enter.
      return items.length > 0 && !(prefix.startsWith('@') && items[0]?.value === prefix) ? { items, prefix } : null;
    },
    applyCompletion(lines, cursorLine, column, { value }) {
      const line = lines[cursorLine] ?? '';
      // The list can be some keys behind, so its own prefix is not to be trusted.
      const word = /\S*$/.exec(line.slice(0, column))?.[0] ?? '';
      const fits = word.startsWith('@') ? value.startsWith('@') : word.startsWith('/') && value.startsWith(word);
      if (!fits) return { lines, cursorLine, cursorCol: column };
      const start = `${line.slice(0, column - word.length)}${value} `;
      return { lines: lines.with(cursorLine, start + line.slice(column)), cursorLine, cursorCol: start.length };
    },
  };
}

/** From the repository's root, less what is ignored. */
export async function listFiles(places: Places, env: NodeJS.ProcessEnv): Promise<string[]> {
  const staging = { folder: places.repository, index: `${places.store}/no-index` };
  return fromNulList(await openStore(places, env).run(['ls-files', '-z', '-o', '--exclude-standard'], staging)).map(
    fromRaw,
  );
}
