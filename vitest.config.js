import { defineConfig } from 'vitest/config';
import { PLACE } from './test/support/needs.ts';
import { SkipReporter } from './test/support/skip-reporter.ts';

export default defineConfig({
  define: { FILEJACK_VERSION: '"test"' },
  test: {
    include: ['test/**/*.test.js'],
    reporters: ['default', new SkipReporter()],
    testTimeout: PLACE === 'Wine' || PLACE === 'exFAT' ? 180_000 : 60_000,
    // Tests leave nothing behind in their process, so one worker runs many files and loads the client once.
    isolate: false,
    maxWorkers: 2,
  },
});
