// What became of the person's untracked files: those that were destroyed, withheld or made read-only.

import type { FileLoss, Restoration } from '../schema/events.ts';
import type { State } from '../state/state.ts';
import { describeLoss, flagsFor, hasCopies, isGivenToChecks } from '../state/untracked-files.ts';
import { listSome, shellQuote } from '../util/text.ts';
import { type Block, type Inline, itemsUpTo } from './blocks.ts';

function lossLine(loss: FileLoss, most: number): Inline[] {
  const { uncopied, folder } = loss;
  return [
    `${describeLoss(loss, most)}.`,
    ...(hasCopies(loss) ? [' The copies from before are in ', { code: folder }, '.'] : []),
    uncopied.length > 0 ? ` There is no copy of ${listSome(uncopied, most)}.` : '',
  ];
}

/** For a session, as it happens. */
export const lostBlocks = (loss: FileLoss): Block[] => [
  { title: 'Files that git does not have were changed', tone: 'unsure' },
  { line: [...lossLine(loss, 10), loss.isCertain && hasCopies(loss) ? ' /undo puts the copies back.' : ''] },
];

export function lossBlocks({ untracked: { losses }, started, finished }: State, most: number): Block[] {
  const items = losses.map((loss): Inline[] => {
    const total = loss.deleted.length + loss.rewritten.length;
    const restore = `cp -Rp ${shellQuote(`${loss.folder}/.`)} ${shellQuote(started.repository)}`;
    const wayBack = hasCopies(loss) ? [' To put them back: ', { code: restore }] : [];
    return [...lossLine(loss, most), ...(loss.restored.length === total ? [' An undo put them back.'] : wayBack)];
  });
  const blocks: Block[] =
    items.length > 0 ? [itemsUpTo(most, items), { line: ['The copies stay until `assay gc` removes this run.'] }] : [];
  if (!finished && started.backup)
    blocks.push({ line: ['As they were before the last call, they are in ', { code: `${started.backup}/current` }] });
  return blocks;
}

export function withheldItems(state: State, most: number): Inline[][] {
  const { withheld, readOnly } = state.untracked;
  const given = withheld.filter((path) => isGivenToChecks(state, path));
  const kept = withheld.filter((path) => !given.includes(path));
  const items: (Inline[] | false)[] = [
    kept.length > 0 && [
      `Withheld from the agent and the checks, for the credentials in them: ${listSome(kept, most)}. To give one to the checks alone, masked: `,
      { code: flagsFor('read', kept.slice(0, 1)) },
    ],
    given.length > 0 && [`Withheld from the agent, and given to the checks, masked: ${listSome(given, most)}.`],
    readOnly.length > 0 && [
      `Read-only, as too large to keep a copy of: ${listSome(readOnly, most)}. To let the agent write there: `,
      { code: flagsFor('write', readOnly) },
    ],
  ];
  return items.filter((item) => item !== false);
}

export function restoredItems({ restored, kept, replaced }: Restoration): Inline[][] {
  const items: (Inline[] | false)[] = [
    restored.length > 0 && [`Restored: ${listSome(restored)}`],
    replaced !== undefined && ['What those replaced is in ', { code: replaced }],
    kept.length > 0 && [`Not restored, since the latest change may be your own: ${listSome(kept)}`],
  ];
  return items.filter((item) => item !== false);
}
