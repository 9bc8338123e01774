import { defineConfig } from 'vitest/config';
import { PLACE } from './test/support/needs.ts';
import { SkipReporter } from './test/support/skip-reporter.ts';

/** These watch their own process's threads or memory. The other files share a process, which loads the client once. */
const ALONE = ['test/documents/idle-worker.test.js'];

export default defineConfig({
  define: { FILEJACK_VERSION: '"test"' },
  test: {
    projects: [
      { extends: true, test: { name: 'shared', include: ['test/**/*.test.js'], exclude: ALONE, isolate: false } },
      { extends: true, test: { name: 'alone', include: ALONE } },
    ],
    reporters: ['default', new SkipReporter()],
    testTimeout: PLACE === 'Wine' || PLACE === 'exFAT' ? 180_000 : 60_000,
    maxWorkers: 2,
  },
});
