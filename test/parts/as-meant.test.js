import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';

test('a part is found in a group, in a list of names and by its version', async () => {
  const { ok } = await connect([
    scratch({
      'a.go': 'package a\nconst (\n\tA = iota\n\t// B is last.\n\tB\n)\n',
      'a.py': 'LOW, HIGH = 1, 9\n',
      'a.md': '## [1.2.0] - 2024-01-31\nnew\n## v1.1.0 (old)\nold\n## 1.1 Scope\nall\n',
    }),
  ]);
  const part = async (path, name) => (await ok('read_file', { path, part: name })).text.trim();
  expect(await part('a.go', 'B')).toBe('// B is last.\n\tB');
  expect(await part('a.py', 'HIGH')).toBe('LOW, HIGH = 1, 9');
  expect(await part('a.md', '1.2.0')).toMatch(/new$/);
  expect(await part('a.md', '1.1.0')).toMatch(/\nold$/);
  expect(await part('a.md', '1.1')).toMatch(/all$/);
});
