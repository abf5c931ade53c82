// `assay lessons`: lists, shows, accepts, edits and drops what runs have learnt.
import { spawnSync } from 'node:child_process';
import * as files from '../../../config/guidance/lessons.ts';
import { locatePlaces } from '../../../config/places.ts';
import { type Block, listOf, renderText } from '../../../report/blocks.ts';
import type { Lesson } from '../../../schema/guidance.ts';
import { LIMITS } from '../../../schema/limits.ts';
import { SetupError } from '../../../util/errors.ts';
import { listSome } from '../../../util/text.ts';
import type { Args } from '../args.ts';
import { printJson, printNotice, textStyle, writeOut } from '../output.ts';

const ACTIONS = ['list', 'show', 'accept', 'edit', 'drop'];

export async function lessons(args: Args): Promise<number> {
  const [action = 'list', prefix] = args.operands;
  if (!ACTIONS.includes(action))
    throw new SetupError(`\`assay lessons\` has no action "${action}". It has ${ACTIONS.join(', ')}.`);
  if (args.has('text') && action !== 'edit') throw new SetupError('--text goes with `assay lessons edit ID`.');
  const places = locatePlaces(process.cwd(), process.env);
  if (action === 'list') return display(await files.readLessons(places, printNotice), args);
  if (!prefix) throw new SetupError(`Say which: assay lessons ${action} ID. \`assay lessons\` lists them.`);

  const { id, file } = files.findLesson(places, prefix);
  const read = (): Promise<Lesson> => files.readLesson(places, id);
  if (action === 'drop') {
    files.dropLesson(places, id);
    printNotice(`Dropped ${id}.`);
    return display([], args, '');
  }
  const text = args.value('text')?.trim();
  if (action === 'accept') files.acceptLesson(places, await read());
  else if (text === '' || (text?.length ?? 0) > LIMITS.lessonChars)
    throw new SetupError(`--text must have from 1 to ${LIMITS.lessonChars} characters.`);
  else if (text) files.saveLesson(places, { ...(await read()), text });
  else if (action === 'edit') openEditor(file);
  return display([await read()], args);
}

function openEditor(file: string): void {
  const editor = process.env.VISUAL || process.env.EDITOR || (process.stdin.isTTY && 'vi');
  if (!editor) throw new SetupError(`There is no editor. Set EDITOR, pass --text, or edit ${file} yourself.`);
  const { status } = spawnSync('/bin/sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit' });
  if (status !== 0) throw new SetupError(`The editor \`${editor}\` failed. Pass --text, or edit ${file} yourself.`);
}

function display(all: Lesson[], args: Args, none = 'This repository has no lessons.'): number {
  if (args.has('json')) printJson({ version: 1, lessons: all });
  else if (all.length > 0) writeOut(renderText(all.flatMap(blocksOf), textStyle()).trimStart());
  else if (none) printNotice(none);
  return 0;
}

function blocksOf({ id, status, stale, text, evidence, run, files, file }: Lesson): Block[] {
  const facts = [
    evidence && `Evidence, in the model's words: ${evidence}`,
    run && `From run ${run}`,
    Object.keys(files).length > 0 && `Depends on: ${listSome(Object.keys(files))}`,
    stale.length > 0 && `Changed since, or changed by a run that is not applied: ${listSome(stale)}`,
    `File: ${file}`,
    (status === 'proposed' || stale.length > 0) && `If it holds: assay lessons accept ${id}`,
  ];
  return [{ heading: `${id}: ${status}${stale.length > 0 ? ', stale' : ''}` }, { verbatim: text }, listOf(facts)];
}
