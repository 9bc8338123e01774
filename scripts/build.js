// Builds dist/: the binary, the library, the document worker, and the licences of what they bundle.
import { chmodSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { deflateRawSync } from 'node:zlib';
import { build } from 'esbuild';
import { writeCodeCache } from './code-cache.js';
import { licencesOf } from './licences.js';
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
  outdir: 'dist',
  define: { FILEJACK_VERSION: JSON.stringify(version) },
};
const modules = {
  ...shared,
  format: 'esm',
  splitting: true,
  // Bundled CommonJS libraries expect `require`.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
};

/** Large libraries that most runs never need get a file each, which the binary and the library share. */
const LAZY = ['iconv-lite', 'jschardet', 'file-type', 'tar-stream', 'yauzl', 'yazl'];
const lazyLibraries = {
  name: 'lazy-libraries',
  setup: (bundler) =>
    bundler.onResolve({ filter: new RegExp(`^(${LAZY.join('|')})$`) }, ({ path }) => ({
      path: `./${path}.js`,
      external: true,
    })),
};

/** A format's reader runs only in the worker, so the other bundles do without it and its libraries. */
const withoutReaders = {
  name: 'without-readers',
  setup: (bundler) =>
    bundler.onResolve({ filter: /./ }, ({ kind, importer }) =>
      kind === 'dynamic-import' && /documents[\\/]formats[\\/]/.test(importer)
        ? { path: 'only-in-the-worker', external: true }
        : undefined,
    ),
};

/** The image library is the largest thing installed, and under half that size when deflated. */
const deflatedWasm = {
  name: 'deflated-wasm',
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.wasm\.inline\.js$/ }, ({ path }) => {
      const packed = deflateRawSync(readFileSync(path.replace(/\.inline\.js$/, ''))).toString('base64');
      return {
        contents: `import { inflateRawSync } from 'node:zlib';\nexport default inflateRawSync(Buffer.from('${packed}', 'base64'));`,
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
    plugins: [withoutReaders, lazyLibraries],
    alias: { '@modelcontextprotocol/server/_shims': './scripts/sdk-shims.js' },
    define: { ...shared.define, 'import.meta.url': '__moduleUrl' },
    banner: { js: "'use strict';const __moduleUrl=require('node:url').pathToFileURL(__filename);" },
  }),
  build({
    ...shared,
    entryPoints: { filejack: 'src/launcher.ts' },
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    minify: false,
    banner: { js: '#!/usr/bin/env node' },
  }),
  // The library leaves the SDK out, so that a host and FileJack use one copy of it.
  build({
    ...modules,
    entryPoints: { index: 'src/index.ts' },
    minify: false,
    external: Object.keys(dependencies),
    plugins: [withoutReaders, lazyLibraries],
  }),
  build({
    ...modules,
    // Escapes would swell the encoding tables.
    charset: 'utf8',
    plugins: [deflatedWasm],
    chunkNames: 'chunks/[name]-[hash]',
    entryPoints: {
      'document-worker': 'src/documents/worker.ts',
      ...Object.fromEntries(LAZY.map((name) => [name, name])),
    },
  }),
]);
// A script that is restored from a code cache cannot import, so the launcher does that for it.
writeFileSync('dist/main.cjs', readFileSync('dist/main.cjs', 'utf8').replaceAll(/\bimport\("/g, '__import("'));
chmodSync('dist/filejack.cjs', 0o755);
writeCodeCache();
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', licencesOf(results.map(({ metafile }) => metafile)));
