// A git patch as files of numbered rows.

import { isUtf8 } from 'node:buffer';
import { diffWordsWithSpace, parsePatch, type StructuredPatchHunk } from 'diff';
import { attempt } from '../util/errors.ts';
import { headAndTail, showInvisible } from '../util/text.ts';
import { MB } from '../util/units.ts';

const MOST = { files: 2000, bytes: 16 * MB, rows: 150_000, lineChars: 5000, comparedRows: 2000 };
const NEXT_FILE = '\ndiff --git ';
const MODES: Record<string, string> = { 100644: 'plain file', 100755: 'executable', 120000: 'link' };

export interface Row {
  /** As in a patch: `@` opens a hunk, and `\` says that a line has no end. */
  sign: string;
  text: string;
  old?: number;
  now?: number;
  /** The start and end of each stretch that differs from the line opposite. */
  words?: number[];
}

export interface PatchedFile {
  path: string;
  tags: string[];
  rows: Row[];
  /** Why it has no rows. */
  instead?: string;
}

export function readPatch(patch: Buffer): PatchedFile[] {
  const files: PatchedFile[] = [];
  const room = { ...MOST };
  for (let start = 0; start < patch.length && files.length < MOST.files; ) {
    const end = patch.indexOf(NEXT_FILE, start) + 1 || patch.length;
    files.push(readFile(patch.subarray(start, end), room));
    start = end;
  }
  return files;
}

function readFile(bytes: Buffer, room: typeof MOST): PatchedFile {
  // The header alone, as the `---` line loses a name's last blanks.
  const [header = '', opening] = bytes.toString('utf8', 0, 40_000).split(/^(--- |GIT binary patch$)/m);
  const { newFileName = '', oldMode, newMode } = attempt(() => parsePatch(header)[0]) ?? {};
  const modes = [oldMode, newMode].flatMap((mode) => (mode ? (MODES[mode] ?? mode) : []));
  const file = {
    path: newFileName.slice(2),
    tags: [modes.join(' → ')].filter((text) => text && text !== MODES[100644]),
    rows: [],
  };
  if (opening !== '--- ') return { ...file, instead: opening ? 'A binary file.' : 'No line changed.' };
  const tooLarge = { ...file, instead: 'Too large to show here. It is in the patch.' };
  if (bytes.length > room.bytes) return tooLarge;
  const hunks = attempt(() => parsePatch(decode(bytes))[0]?.hunks);
  if (!hunks) return { ...file, instead: 'This part of patch.diff is damaged.' };
  const lines = hunks.flatMap((hunk) => hunk.lines);
  if (lines.length > room.rows) return tooLarge;
  room.bytes -= bytes.length;
  room.rows -= lines.length;
  const isCrlf = lines.every((line) => line.endsWith('\r'));
  const rows = hunks.flatMap((hunk) => rowsOf(hunk, isCrlf));
  if (rows.length <= MOST.comparedRows) compareWords(rows);
  return {
    ...file,
    rows,
    tags: [
      ...file.tags,
      ...(isCrlf ? ['CRLF'] : []),
      ...(isUtf8(bytes.subarray(bytes.indexOf('\n@@'))) ? [] : ['not UTF-8']),
    ],
  };
}

/** Bytes that are not UTF-8 are spelt out, or two different lines could look the same. */
function decode(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[\x80-\xff]+/g, (run) => {
    const high = Buffer.from(run, 'latin1');
    return isUtf8(high) ? high.toString() : high.toString('hex').toUpperCase().replace(/../g, '‹$&›');
  });
}

function rowsOf({ oldStart, oldLines, newStart, newLines, lines }: StructuredPatchHunk, isCrlf: boolean): Row[] {
  let [old, now] = [oldStart, newStart];
  const range = (start: number, length: number): string => `${length > 0 ? start : start - 1},${length}`;
  const rows = lines.map((line): Row => {
    const sign = line.charAt(0);
    const text = showInvisible(headAndTail(line.slice(1, isCrlf ? -1 : undefined), MOST.lineChars));
    return { sign, text, old: ' -'.includes(sign) ? old++ : undefined, now: ' +'.includes(sign) ? now++ : undefined };
  });
  return [{ sign: '@', text: `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@` }, ...rows];
}

/** Only where lines were replaced one for one, and each is still much like the one that it replaced. */
function compareWords(all: Row[]): void {
  const rows = all.filter(({ sign }) => sign !== '\\');
  for (const { 0: signs, 1: removed = '', index } of rows
    .map(({ sign }) => sign)
    .join('')
    .matchAll(/(-+)\+*/g)) {
    if (signs.length !== removed.length * 2) continue;
    for (const [at, before] of rows.slice(index, index + removed.length).entries()) {
      const after = rows[index + removed.length + at] as Row;
      const parts = diffWordsWithSpace(before.text, after.text, { maxEditLength: 20 }) ?? [];
      const same = parts.reduce((sum, { added, removed, value }) => sum + (added || removed ? 0 : value.length), 0);
      if (same * 3 < after.text.length) continue;
      for (const [row, own, other] of [
        [before, 'removed', 'added'],
        [after, 'added', 'removed'],
      ] as const) {
        let end = 0;
        row.words = parts.flatMap((part) => {
          end += part[other] ? 0 : part.value.length;
          return part[own] ? [end - part.value.length, end] : [];
        });
      }
    }
  }
}
