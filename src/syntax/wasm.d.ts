/** The build ships an imported .wasm file beside the bundle, and the import is its path from there. */
declare module '*.wasm' {
  const path: string;
  export default path;
}
