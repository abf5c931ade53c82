// What a session's editor needs beside a run.
import type { Places } from '../config/places.ts';
import { fromList, shown } from '../workspace/raw-paths.ts';
import { openStore } from './parts.ts';

export { addToHistory, readHistory } from '../record/history.ts';

/** From the repository's root, less what is ignored. */
export async function listFiles(places: Places, env: NodeJS.ProcessEnv): Promise<string[]> {
  const staging = { folder: places.repository, index: `${places.store}/no-index` };
  return fromList(await openStore(places, env).run(['ls-files', '-z', '-o', '--exclude-standard'], staging)).map(shown);
}

export const modelSetup = async (): Promise<
  typeof import('../models/at-hand.ts') & typeof import('../config/default-model.ts')
> => ({ ...(await import('../models/at-hand.ts')), ...(await import('../config/default-model.ts')) });
