// Vite's settings that stand in for the build's, so that a test can import a file of src/.

export const asBuilt = {
  define: { ASSAY_VERSION: JSON.stringify('0.0.0') },
  assetsInclude: ['**/report/page/browser.js'],
  ssr: { noExternal: [/tree-sitter-|\.wasm$/] },
  plugins: [
    {
      name: 'wasm-path',
      enforce: 'pre',
      load: (id) => (id.endsWith('.wasm') ? `export default ${JSON.stringify(id)};` : undefined),
    },
  ],
};
