// Which files of a tree hold which texts. The tree is searched once, however many texts there are.

import type { TreeId } from '../../schema/evidence.ts';
import type { Trees } from '../../workspace/workspace.ts';
import { readTexts, shownText } from './texts.ts';

/** So many files are read at a time. No more than that are quicker to read than the tree is to search. */
const BATCH = 2000;

/** For each text, the wanted text files that hold it, in either case. Texts are as `readTexts` gives them. */
export async function filesMentioning(
  trees: Trees,
  tree: TreeId,
  texts: string[],
  isWanted: (path: string) => boolean,
): Promise<(text: string) => string[]> {
  const found = new Map(texts.filter(Boolean).map((text) => [text.toLowerCase(), new Set<string>()]));
  // Names of files share a few extensions, and each is found by looking back from those.
  const lengthsByEnding = new Map<string, Set<number>>();
  const endings = new Set<string>();
  for (const text of texts.filter(Boolean)) {
    const ending = /\.[a-z]+$/i.exec(text)?.[0] ?? text;
    endings.add(ending);
    const lengths = lengthsByEnding.get(ending.toLowerCase()) ?? new Set();
    lengthsByEnding.set(ending.toLowerCase(), lengths.add(text.length));
  }

  let paths = found.size > 0 ? (await trees.list(tree)).filter(isWanted) : [];
  if (paths.length > BATCH) paths = (await trees.mentions(tree, shownText([...endings].join('\n')))).filter(isWanted);
  for (let start = 0; start < paths.length; start += BATCH) {
    const batch = paths.slice(start, start + BATCH);
    for (const [position, original = ''] of (await readTexts(trees, tree, batch)).entries()) {
      const content = original.includes('\0') ? '' : original.toLowerCase();
      for (const [ending, lengths] of lengthsByEnding)
        for (let at = content.indexOf(ending); at !== -1; at = content.indexOf(ending, at + 1)) {
          const end = at + ending.length;
          for (const length of lengths)
            found.get(content.slice(Math.max(0, end - length), end))?.add(batch[position] ?? '');
        }
    }
  }
  return (text) => [...(found.get(text.toLowerCase()) ?? [])];
}
