import type { Tool } from '../core/tool.ts';
import { bash } from './bash.ts';
import { blocked } from './blocked.ts';
import { edit } from './edit.ts';
import { plan } from './plan.ts';
import { read } from './read.ts';
import { recall } from './recall.ts';
import { search } from './search.ts';
import { write } from './write.ts';

/** All but `check`, which a run builds for itself. */
export const BUILTIN_TOOLS: Tool[] = [read, search, edit, write, bash, plan, recall, blocked];
