import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FileReader } from '../../dist/index.js';
import { scratch } from '../support/harness.ts';

test('a small worker outlasts a pause between calls, and goes in the end; with memory grown, it goes soon', async () => {
  const workers = [];
  const onWorker = (worker) => workers.push({ stop: vi.spyOn(worker, 'terminate'), exit: once(worker, 'exit') });
  process.on('worker', onWorker);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => {
    vi.useRealTimers();
    process.off('worker', onWorker);
  });
  const files = Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}.py`, `def ${name}(): pass\n`]));
  const reader = new FileReader({ allowed_paths: [scratch(files)] });

  for (const path of ['a.py', 'b.py']) {
    await reader.outline(path);
    vi.advanceTimersByTime(50_000);
  }
  expect(workers).toHaveLength(1);
  expect(workers[0].stop).not.toHaveBeenCalled();
  vi.advanceTimersByTime(11_000);
  expect(workers[0].stop).toHaveBeenCalled();
  await workers[0].exit;

  await reader.outline('c.py');
  const ballast = Buffer.alloc(200 << 20, 1);
  vi.advanceTimersByTime(6000);
  expect(workers[1].stop, `after ${ballast.length} more bytes`).toHaveBeenCalled();
});
