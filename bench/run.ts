// npm run bench [-- SECTION... [--only ROW]]. ROW is a regular expression, and with it the docs are left as they are.
import fs from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { answers } from './answers.ts';
import { timed } from './figures.ts';
import { Inputs } from './inputs.ts';
import { largeTrees } from './large-trees.ts';
import { Report } from './report.ts';
import { firstCalls, warmCalls } from './side-by-side.ts';
import { eachTool } from './tools.ts';
import { underLoad } from './under-load.ts';

/** Those that write most come last, as the disk stays busy after them. */
const SECTIONS = { first: firstCalls, warm: warmCalls, answers, load: underLoad, trees: largeTrees, tools: eachTool };

const { values, positionals } = parseArgs({ options: { only: { type: 'string' } }, allowPositionals: true });
const unknown = positionals.find((name) => !Object.hasOwn(SECTIONS, name));
if (unknown) throw new Error(`Unknown section "${unknown}". The sections are: ${Object.keys(SECTIONS).join(', ')}.`);

const report = new Report(values.only === undefined ? undefined : new RegExp(values.only));
const inputs = new Inputs();
try {
  const { version, platform, arch } = process;
  report.text(
    'machine',
    `Measured on ${cpus().length} cores of ${cpus()[0]?.model}, ${platform} ${arch}, with Node ${version}.`,
  );
  for (const [name, section] of Object.entries(SECTIONS)) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    const [ms] = await timed(() => section(inputs, report).catch((error: unknown) => report.fail(name, error)));
    console.error(`The section "${name}" took ${(ms / 1000).toFixed(0)} s.`);
  }
} finally {
  fs.rmSync(inputs.base, { recursive: true, force: true });
}
process.exit(report.hasFailed ? 1 : 0);
