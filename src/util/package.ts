// The installed package: its version, and the files beside the bundle.

import { fileURLToPath } from 'node:url';

/** The build fills this in from package.json. */
declare const ASSAY_VERSION: string;
export const VERSION: string = ASSAY_VERSION;

/** A file that ships beside the bundle. */
export const packageFile = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
