// `remember`: proposes a lesson for later runs, which counts only once the person accepts it.

import { createHash } from 'node:crypto';
import { relative, resolve } from 'node:path';
import * as v from 'valibot';
import type { Proposal } from '../../schema/guidance.ts';
import { LIMITS } from '../../schema/limits.ts';
import { isInside } from '../../util/paths.ts';
import { plainText } from '../../util/text.ts';
import { about, defineTool, type Tool } from './tool.ts';

const words = v.pipe(
  v.string(),
  v.regex(/\S/, 'must not be empty'),
  v.maxLength(LIMITS.lessonChars, `must be at most ${LIMITS.lessonChars} characters`),
);

/** `propose` stores the lesson, and gives its id. */
export const rememberTool = (propose: (proposal: Proposal) => Promise<string>): Tool =>
  defineTool({
    name: 'remember',
    description:
      'Propose a lesson for later runs in this repository: something that was hard to find out, and that the code does not say. It is used only if a person accepts it.',
    arguments: {
      lesson: about(words, 'A sentence or two'),
      evidence: about(words, 'What you saw that shows it'),
      files: v.optional(
        about(v.pipe(v.array(v.string()), v.maxLength(20, 'must be at most 20')), 'It holds while these stay the same'),
      ),
    },
    async run({ lesson, evidence, files = [] }, { sandbox, state, log }) {
      if (state.proposed.length >= LIMITS.lessonsInRun)
        throw new Error(`A run may propose ${LIMITS.lessonsInRun} lessons, and this one has.`);
      const hashes: [string, string][] = [];
      for (const given of files) {
        const path = resolve(sandbox.root, given);
        const entry = isInside(path, sandbox.root) ? await sandbox.read(path) : undefined;
        if (entry?.kind !== 'file') throw new Error(`${given} is not a file of the repository. Name files only.`);
        hashes.push([relative(sandbox.root, path), createHash('sha256').update(entry.bytes).digest('hex')]);
      }
      // The person must be shown exactly what a later prompt would hold.
      const text = plainText(lesson)
        .replace(/\p{Cf}/gu, '')
        .trim();
      const proposal = {
        text,
        evidence: plainText(evidence),
        run: state.started.run,
        files: Object.fromEntries(hashes),
      };
      const id = await propose(proposal);
      log({ type: 'proposed', id, text });
      return { text: `Proposed as lesson ${id}. A person will decide on it.` };
    },
  });
