// What assay knows of one language family and its tools. To add one, make a folder beside this file and list it in index.ts.

export interface Ecosystem {
  /** The name of its folder. */
  name: string;
}
