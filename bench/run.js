// npm run bench [-- SECTION [JOB]], where SECTION is peers, scaling or load, and JOB is a regular expression.
import fs from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cachedBin, node24 } from '../scripts/tool-cache.js';
import { BIN } from './clients.js';
import { prepareInputs } from './inputs.js';
import { scaling } from './scaling.js';
import { sideBySide } from './side-by-side.js';
import { underLoad } from './under-load.js';

const [section, job = ''] = process.argv.slice(2);
const only = new RegExp(job);
const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'filejack-bench-')));
const [work, stateDir] = [join(base, 'work'), join(base, 'state')];
const treeCache = join(tmpdir(), 'filejack-bench-inputs');

function launchesFor({ tree, modules, project }) {
  const roots = [work, tree, modules, project];
  return {
    filejack: [process.execPath, [BIN, ...roots], { FILEJACK_STATE_DIR: stateDir }],
    reference: [process.execPath, [cachedBin('@modelcontextprotocol/server-filesystem', '2026.8.31'), ...roots]],
    j0hanz: [
      node24(),
      [cachedBin('@j0hanz/filesystem-mcp', '2.5.0', { overrides: { '@adguard/re2-wasm': '1.2.0' } }), ...roots],
    ],
    loop: [process.execPath, [fileURLToPath(new URL('bare-loop.cjs', import.meta.url))]],
  };
}

try {
  if (section && !['peers', 'scaling', 'load'].includes(section)) throw new Error(`Unknown section "${section}".`);
  for (const folder of [work, treeCache]) fs.mkdirSync(folder, { recursive: true });
  const inputs = prepareInputs(treeCache, work);
  console.log(
    `Node ${process.version}, ${process.platform} ${process.arch}, ${cpus().length} cores of ${cpus()[0].model}`,
  );
  if ((section ?? 'peers') === 'peers') await sideBySide(launchesFor(inputs), inputs, only);
  if ((section ?? 'scaling') === 'scaling') await scaling(work, stateDir, only);
  if ((section ?? 'load') === 'load') await underLoad(inputs, stateDir, only);
} finally {
  fs.rmSync(base, { recursive: true, force: true });
}
