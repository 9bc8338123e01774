// npm run stress [-- NAME...]. SEED repeats a run. It needs Linux, and root for the power cuts, and uses only scratch folders.
import { killRuns } from '../test/changes/kill-runs.js';
import { fuzz } from './fuzz.js';
import { limits } from './limits.js';
import { model } from './model.js';
import { powerCuts } from './power-cuts.js';
import { race } from './race.js';
import { soak } from './soak.js';

const seed = Number(process.env.SEED ?? Date.now() % 1e6);
const RUNS = {
  race: () => race({ calls: 100_000, seed }),
  kills: async () => ({
    replace: await killRuns({ scenario: 'replace', runs: 200 }),
    mixed: await killRuns({ scenario: 'mixed', runs: 200 }),
  }),
  cuts: () => powerCuts({ cuts: 240, seed }),
  model: () => model({ trees: 2000, stepsPerTree: 25, seed }),
  fuzz: () => fuzz({ rounds: 10_000, seed }),
  limits,
  soak: () => soak({ calls: 200_000, seed }),
};

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(RUNS);
console.log(`SEED=${seed}`);
for (const name of names) {
  if (!Object.hasOwn(RUNS, name))
    throw new Error(`Unknown run "${name}". The runs are: ${Object.keys(RUNS).join(', ')}.`);
  const started = performance.now();
  const figures = await RUNS[name]();
  console.log(`${name}: passed in ${((performance.now() - started) / 1000).toFixed(0)} s`, figures);
}
