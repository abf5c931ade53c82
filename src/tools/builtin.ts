import type { Proposal, Skill } from '../core/guidance.ts';
import type { Tool } from '../core/tool.ts';
import { bash } from './bash.ts';
import { blocked } from './blocked.ts';
import { edit } from './edit.ts';
import { plan } from './plan.ts';
import { read } from './read.ts';
import { recall } from './recall.ts';
import { search } from './search.ts';
import { useTool } from './use.ts';
import { write } from './write.ts';

/** All but `check`, which a run builds for itself. */
export function builtinTools(skills: Skill[], propose: (proposal: Proposal) => Promise<string>): Tool[] {
  const use = useTool(
    {
      map: async () => (await import('./map/map.ts')).map,
      remember: async () => (await import('./remember.ts')).rememberTool(propose),
    },
    skills,
  );
  return [read, search, edit, write, bash, plan, recall, use, blocked];
}
