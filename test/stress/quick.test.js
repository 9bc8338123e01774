// Short, seeded versions of `npm run stress`. Each run asserts its own promises; these check that it had teeth.
import { describe, expect, test } from 'vitest';
import { fuzz } from '../../stress/fuzz.js';
import { model } from '../../stress/model.js';
import { race } from '../../stress/race.js';
import { soak } from '../../stress/soak.js';

const seed = 1;

describe.skipIf(process.platform !== 'linux')('stress', () => {
  test('nothing crosses the fence while a folder is swapped for a link, though a naive reader leaks', async () => {
    const { succeeded, kindsThatSucceeded } = await race({ calls: 2000, seed });
    expect(succeeded).toBeGreaterThan(200);
    expect(kindsThatSucceeded).toBeGreaterThan(15);
  });

  test('random operations agree with plain fs where allowed, and are refused where not', async () => {
    const { done, refused } = await model({ trees: 40, stepsPerTree: 25, seed });
    expect(done).toBeGreaterThan(200);
    expect(refused).toBeGreaterThan(20);
  });

  test('mangled input never causes a crash, a hang or an internal error', async () => {
    const { accepted } = await fuzz({ rounds: 150, seed });
    expect(Object.keys(accepted)).toEqual(['cursors', 'patches', 'config', 'store']);
  });

  test('mixed calls leak no descriptors or child processes', async () => {
    const { descriptors } = await soak({ calls: 2000, seed });
    expect(descriptors.split(' ')).toHaveLength(10);
  });
});
