// Builds dist/: the binary, the library, the document worker, and the licences of what they bundle.
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { brotliCompress, constants } from 'node:zlib';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { writeCodeCache } from './code-cache.ts';
import { licencesOf } from './licences.ts';
import { PACKAGE, PROJECT } from './programs.js';

process.chdir(PROJECT);
const { version, dependencies } = PACKAGE;

const shared = {
  absWorkingDir: PROJECT,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  minify: true,
  legalComments: 'none',
  metafile: true,
  // Enough for a stack trace to name the file and line. The sources themselves would double the install.
  sourcemap: true,
  sourcesContent: false,
  outdir: 'dist',
  alias: { 'node:process': './scripts/process-shim.js' },
  define: { FILEJACK_VERSION: JSON.stringify(version) },
} satisfies BuildOptions;
const modules = {
  ...shared,
  format: 'esm',
  splitting: true,
  // Bundled CommonJS libraries expect `require`.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
} satisfies BuildOptions;

/** Large libraries that most runs never need get a file each, which the binary and the library share. */
const LAZY = ['iconv-lite', 'jschardet', 'file-type', 'tar-stream', 'yauzl', 'yazl'];
const lazyLibraries: Plugin = {
  name: 'lazy-libraries',
  setup: (bundler) =>
    bundler.onResolve({ filter: new RegExp(`^(${LAZY.join('|')})$`) }, ({ path }) => ({
      path: `./${path}.js`,
      external: true,
    })),
};

/** A format's reader runs only in the worker, so the other bundles do without it and its libraries. */
const withoutReaders: Plugin = {
  name: 'without-readers',
  setup: (bundler) =>
    bundler.onResolve({ filter: /./ }, ({ kind, importer }) =>
      kind === 'dynamic-import' && /documents[\\/]formats[\\/]/.test(importer)
        ? { path: 'only-in-the-worker', external: true }
        : undefined,
    ),
};

/**
 * Importing a package's `.wasm` file gives its bytes as the default export. They are stored compressed, and in a chunk
 * of their own if the import is dynamic. The image library imports its file under a longer name.
 */
const compressedWasm: Plugin = {
  name: 'compressed-wasm',
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.wasm(\.inline\.js)?$/ }, async ({ path }) => {
      const params = { [constants.BROTLI_PARAM_QUALITY]: 5 };
      const packed = await promisify(brotliCompress)(readFileSync(path.replace(/\.inline\.js$/, '')), { params });
      return {
        contents: `import { brotliDecompressSync } from 'node:zlib';
          export default brotliDecompressSync(Buffer.from('${packed.toString('base64')}', 'base64'));`,
      };
    }),
};

rmSync('dist', { recursive: true, force: true });
const results = await Promise.all([
  // One CommonJS file starts faster than modules do.
  build({
    ...shared,
    entryPoints: { main: 'src/cli/main.ts' },
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    external: ['@vscode/ripgrep'],
    // The SDK's build for browsers differs only in its JSON Schema validator, which is unused here, and far smaller.
    conditions: ['browser'],
    plugins: [withoutReaders, lazyLibraries],
    define: { ...shared.define, 'import.meta.url': '__moduleUrl' },
    banner: {
      js: "'use strict';const __moduleUrl=require('node:url').pathToFileURL(__filename);var __load=__load??(name=>import(name));",
    },
  }),
  build({
    ...shared,
    entryPoints: { filejack: 'src/launcher.ts' },
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    minify: false,
    banner: { js: '#!/usr/bin/env node' },
  }),
  build({
    ...modules,
    splitting: false,
    entryPoints: { 'index-worker': 'src/search/index/worker.ts' },
    plugins: [withoutReaders, lazyLibraries],
  }),
  // The library leaves the SDK out, so that a host and FileJack use one copy of it.
  build({
    ...modules,
    entryPoints: { index: 'src/index.ts' },
    // A host's bundler or test runner warns of a map without them.
    sourcesContent: true,
    minify: false,
    external: Object.keys(dependencies),
    plugins: [withoutReaders, lazyLibraries],
  }),
  build({
    ...modules,
    // Escapes would swell the encoding tables.
    charset: 'utf8',
    // Emscripten's loaders name the first two even when they are handed their bytes, and the TIFF decoder the last.
    define: { ...shared.define, __dirname: '"."', __filename: '"document-worker.js"', 'window.UDOC': 'undefined' },
    plugins: [compressedWasm],
    chunkNames: 'chunks/[name]-[hash]',
    entryPoints: {
      'document-worker': 'src/documents/worker.ts',
      ...Object.fromEntries(LAZY.map((name) => [name, name])),
    },
  }),
]);
// A script that is restored from a code cache cannot import, so the launcher hands it `__load`.
// That name is as long as `import`, which keeps the source map right.
writeFileSync('dist/main.cjs', readFileSync('dist/main.cjs', 'utf8').replaceAll(/\bimport\("/g, '__load("'));
chmodSync('dist/filejack.cjs', 0o755);
writeCodeCache();
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licencesOf(results.map(({ metafile }) => metafile)));
