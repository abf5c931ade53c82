// Instruction files below the root reach the model when it first touches their folder.

import { posix } from 'node:path';
import { noteFromAssay } from '../../state/speakers.ts';
import type { State } from '../../state/state.ts';
import { ancestorsOf } from '../../util/paths.ts';

export const pinFor = (folder: string): string => `instructions ${folder}`;

export const instructionsNote = (folder: string, file: string, text: string): string =>
  noteFromAssay(`The project's instructions for ${folder}/, from ${file}:\n\n${text}`);

/** Those that the last reply's calls named, by a path or in a command, and that it has not been given. Outermost first. */
export function foldersTouched({ started, conversation }: State): string[] {
  const { nested = {}, repository, subfolder = '' } = started;
  const last = conversation.messages.findLast(({ role }) => role === 'assistant');
  if (last?.role !== 'assistant' || Object.keys(nested).length === 0) return [];
  const named = last.reply.calls.flatMap(({ arguments: { path, glob, command } }) => {
    const text = typeof command === 'string' ? command : '';
    const words = [...text.split(/[\s'"`;|&<>()=:,]+/), ...(text.match(/(?<=['"])[^'"\n]+(?=['"])/g) ?? [])];
    const entered = /\bcd +['"]?([^\s'";&|]+)/.exec(text)?.[1] ?? '.';
    return [subfolder, path, glob, ...words, ...words.map((word) => `${entered}/${word}`)];
  });
  const folders = named.flatMap((given) => {
    if (typeof given !== 'string' || given.length > 1000) return [];
    const path = posix.relative(repository, posix.resolve(repository, given));
    return [path, ...ancestorsOf(path)];
  });
  return [...new Set(folders)]
    .filter((folder) => Object.hasOwn(nested, folder) && !conversation.pinned.has(pinFor(folder)))
    .sort();
}
