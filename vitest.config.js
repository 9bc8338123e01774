import { defineConfig } from 'vitest/config';

const hasLacks = process.env.UNDER_WINE || process.env.EXFAT_FOLDER;

export default defineConfig({
  define: { FILEJACK_VERSION: '"test"' },
  test: {
    include: ['test/**/*.test.js'],
    setupFiles: hasLacks ? ['test/support/lacks.js'] : [],
    testTimeout: hasLacks ? 180_000 : 60_000,
    maxWorkers: 2,
  },
});
