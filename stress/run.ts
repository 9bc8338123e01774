// npm run stress [-- [--scale=FACTOR] NAME...] prints the rows of the table in docs/security.md.
// SEED repeats a run. It needs Linux, and root for the power cuts, and uses only scratch folders.
import { parseArgs } from 'node:util';
import { fuzz } from './fuzz.ts';
import { killRuns } from './kills.ts';
import { limits } from './limits.ts';
import { model } from './model.ts';
import { powerCuts } from './power-cuts.ts';
import { race } from './race.ts';
import { soak } from './soak.ts';

const { values, positionals } = parseArgs({
  options: { scale: { type: 'string', default: '1' } },
  allowPositionals: true,
});
const scale = Number(values.scale);
if (!(scale > 0)) throw new Error(`--scale is "${values.scale}", but must be a number above 0, such as 0.1.`);
const seed = Number(process.env.SEED ?? Date.now() % 1e6);

const scaled = (full: number): number => Math.max(1, Math.round(full * scale));
const show = (count: number): string => count.toLocaleString('en');

function rangeOf(readings: string): string {
  const numbers = readings.split(' ').map(Number);
  const [least, most] = [Math.min(...numbers), Math.max(...numbers)];
  return least === most ? String(least) : `${least} to ${most}`;
}

/** Each throws if a promise was broken. */
const RUNS: Record<string, () => Promise<[did: string, result: string]>> = {
  async race() {
    const { calls, succeeded, controlReads } = await race({ calls: scaled(100_000), seed });
    return [
      `${show(calls)} calls of every tool and of resources, while a second process swaps a folder and a file for links`,
      `nothing crossed, and ${show(succeeded)} calls succeeded; a control that checks and then reads leaked after ${show(controlReads)} reads`,
    ];
  },
  async kills() {
    const runs = scaled(200);
    const [replace, mixed] = [
      await killRuns({ scenario: 'replace', runs }),
      await killRuns({ scenario: 'mixed', runs }),
    ];
    return [
      `\`SIGKILL\` at ${runs} moments of a 300-file replace, and at ${runs} of a mixed batch`,
      `always wholly old or wholly new, with no litter; ${replace.midPublish + mixed.midPublish} kills landed while files were being published`,
    ];
  },
  async cuts() {
    const cuts = scaled(240);
    const { finished, rolledBack } = await powerCuts({ cuts, seed });
    return [
      `${cuts} power cuts, simulated on a loop device, during writes, edits, moves and deletes`,
      `no acknowledged change was lost; of the others, ${finished} were finished and ${rolledBack} rolled back`,
    ];
  },
  async model() {
    const trees = scaled(2000);
    const { operations } = await model({ trees, stepsPerTree: 25, seed });
    return [
      `${show(operations)} random operations on ${show(trees)} random trees with links`,
      'the same result as plain `fs`, or refused where the path leaves the root',
    ];
  },
  async fuzz() {
    const { inputs } = await fuzz({ rounds: scaled(10_000), seed });
    return [
      `${show(inputs)} mangled messages, arguments, cursors, paths, patches, queries, files, configs and undo records`,
      'no crash, hang or internal error',
    ];
  },
  async limits() {
    for (const [input, answer] of Object.entries(await limits())) console.log(`  ${input}: ${answer}`);
    return ['the table below', 'each refused, and the server went on'];
  },
  async soak() {
    const { calls, descriptors, mb } = await soak({ calls: scaled(200_000), seed });
    return [
      `${show(calls)} mixed calls, some cancelled`,
      `${rangeOf(descriptors)} descriptors, ${rangeOf(mb)} MB over ten checks, and no child process left`,
    ];
  },
};

const chosen = (positionals.length > 0 ? positionals : Object.keys(RUNS)).map((name) => {
  const run = Object.hasOwn(RUNS, name) ? RUNS[name] : undefined;
  if (!run) throw new Error(`Unknown run "${name}". The runs are: ${Object.keys(RUNS).join(', ')}.`);
  return { name, run };
});
console.log(`SEED=${seed}`);
for (const { name, run } of chosen) {
  const started = performance.now();
  try {
    console.log(`| \`${name}\` | ${(await run()).join(' | ')} |`);
  } catch (error) {
    console.error(`${name} FAILED:`, error);
    process.exitCode = 1;
  }
  console.error(`  ${name} took ${((performance.now() - started) / 1000).toFixed(0)} s`);
}
