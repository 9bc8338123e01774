/** In the worker, the build turns an import of any package's WebAssembly file into its bytes. */
declare module '*.wasm' {
  const bytes: Uint8Array<ArrayBuffer>;
  export default bytes;
}
