import { accessSync, constants, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, SetupError } from '../core/errors.ts';
import { removeFolder } from './transfer.ts';

/** Gives `use` a new folder for private copies, and removes it if `use` throws. */
export async function inScratch<T>(
  places: { home: string; scratch: string },
  name: string,
  use: (scratch: string) => Promise<T>,
): Promise<T> {
  const scratch = join(places.scratch, name);
  for (const [variable, folder] of Object.entries({ ASSAY_HOME: places.home, ASSAY_SCRATCH: scratch })) {
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      accessSync(folder, constants.W_OK);
    } catch (error) {
      throw new SetupError(
        `assay cannot keep its files in ${folder} (${messageOf(error)}). Set ${variable} to a folder that you can write to.`,
      );
    }
  }
  try {
    return await use(scratch);
  } catch (error) {
    await removeFolder(scratch);
    throw error;
  }
}
