// Short, seeded versions of `npm run stress`. Each run asserts its own promises; these check that it had teeth.
import { describe, expect, test } from 'vitest';
import { fuzz } from '../../stress/fuzz.ts';
import { model } from '../../stress/model.ts';
import { race } from '../../stress/race.ts';
import { soak } from '../../stress/soak.ts';
import { needs } from '../support/needs.ts';

const seed = 1;

describe('stress', () => {
  test(
    'nothing crosses the fence while a folder is swapped for a link, though a naive reader leaks',
    needs('symbolic links', '/proc'),
    async () => {
      const { succeeded, kindsThatSucceeded } = await race({ calls: 1200, seed });
      expect(succeeded).toBeGreaterThan(120);
      expect(kindsThatSucceeded).toBeGreaterThan(15);
    },
  );

  test(
    'random operations agree with plain fs where allowed, and are refused where not',
    needs('symbolic links', '/proc'),
    async () => {
      const { done, refused } = await model({ trees: 40, stepsPerTree: 25, seed });
      expect(done).toBeGreaterThan(200);
      expect(refused).toBeGreaterThan(20);
    },
  );

  test('mangled input never causes a crash, a hang or an internal error', needs('/proc'), async () => {
    const rounds = 80;
    const { accepted } = await fuzz({ rounds, seed });
    for (const target of ['cursors', 'patches', 'config', 'store']) {
      expect(accepted[target], `${target} taken`).toBeGreaterThan(0);
      expect(rounds - accepted[target], `${target} refused`).toBeGreaterThan(0);
    }
  });

  test('mixed calls leak no descriptors or child processes', needs('/proc'), async () => {
    const { descriptors } = await soak({ calls: 1000, seed });
    // The run itself looks for growth in its later part. This also finds a pool that fills early.
    expect(Math.max(...descriptors.split(' ').map(Number))).toBeLessThan(40);
  });
});
