// `read`: shows a page of a text file, an image, or the names in a folder.

import * as v from 'valibot';
import { LIMITS } from '../../schema/limits.ts';
import { imageTypeOf } from '../../util/images.ts';
import { count } from '../../util/text.ts';
import { formatBytes } from '../../util/units.ts';
import { notText, page, readOrSuggest, splitLines } from './text-files.ts';
import { about, defineTool, wholeNumber } from './tool.ts';

export const read = defineTool({
  name: 'read',
  description: 'Read a text file (with line numbers), view an image, or list a folder.',
  arguments: {
    path: v.string(),
    offset: v.optional(about(wholeNumber, 'First line, from 1')),
    limit: v.optional(about(wholeNumber, 'Number of lines')),
  },
  effects: ({ path }) => ({ reads: path }),
  async run({ path, offset, limit }, context) {
    const { blobs, room } = context;
    const entry = await readOrSuggest(context, path);
    const range = { first: offset || 1, most: limit || 2000, room };
    if (entry.kind === 'folder') return { text: page(entry.names, range) || '(nothing is there)' };

    const { bytes } = entry;
    const mediaType = imageTypeOf(bytes);
    if (mediaType) {
      if (bytes.length > LIMITS.imageBytes)
        throw new Error(
          `${path} is over the limit of ${formatBytes(LIMITS.imageBytes)} for an image. Read a smaller copy.`,
        );
      return {
        text: `${path} (${mediaType}, ${formatBytes(bytes.length)})`,
        image: { mediaType, blob: blobs.putBlob(bytes) },
      };
    }
    const fault = notText(path, bytes);
    if (fault) throw new Error(fault);
    const lines = splitLines(new TextDecoder().decode(bytes));
    const seen = context.memory?.afterRead(path, bytes);
    if (lines.length === 0) return { text: '(the file is empty)', seen };
    if (range.first > lines.length)
      throw new Error(`${path} has only ${count(lines.length, 'line')}. Use a smaller offset.`);
    return { text: page(lines, range), seen };
  },
});
