import type { Reporter, TestModule, Vitest } from 'vitest/node';
import { PLACE } from './needs.ts';

/** Ends a run with the number of tests skipped for each lack. Under Wine, a skip that names no lack fails the run. */
export class SkipReporter implements Reporter {
  private isFilteredByTitle = false;

  onInit({ config }: Vitest): void {
    this.isFilteredByTitle = config.testNamePattern !== undefined;
  }

  onTestRunEnd(modules: readonly TestModule[]): void {
    if (this.isFilteredByTitle) return;
    const counts = new Map<string, number>();
    for (const test of modules.flatMap(({ children }) => [...children.allTests('skipped')])) {
      const { lack } = test.meta();
      if (lack) counts.set(lack, (counts.get(lack) ?? 0) + 1);
      else {
        console.error(`Skipped without needs(): ${test.module.relativeModuleId} > ${test.fullName}`);
        if (PLACE === 'Wine') process.exitCode = 1;
      }
    }
    if (counts.size > 0) console.log(`Skipped on ${PLACE}, for lack of:`);
    for (const [lack, count] of [...counts].sort(([, a], [, b]) => b - a))
      console.log(`${String(count).padStart(6)}  ${lack}`);
  }
}
