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

test('enum constants and destructured names are definitions', async () => {
  const { ok } = await connect([
    scratch({
      'a.c': 'enum colour {\n  RED,\n  ONE = 2\n};\ntypedef enum { TWO } kind;\nenum { THREE };\n',
      'a.cpp': 'enum class Mode : int { FOUR };\n',
      'a.cs': 'enum E { FIVE }\n',
      'a.java': 'enum E { SIX }\n',
      'a.js': 'export const { SEVEN, key: [EIGHT = other], ...NINE } = make();\nconst { key } = require("x");\n',
      'a.rs': 'enum E { TEN(u8) }\n',
      'a.ts': 'enum E {\n  ELEVEN,\n  TWELVE = 2,\n}\n',
    }),
  ]);
  const names = 'ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN ELEVEN TWELVE'.split(' ');
  const pattern = [...names, 'key', 'other'].join('|');
  const { text, notes } = await ok('grep_file', { pattern, mode: 'definitions' });
  for (const name of names) expect(text).toContain(name);
  expect(text + notes).toContain('12 definitions');
  expect((await ok('outline', { path: 'a.ts' })).text.trim()).toBe('1-4 enum E\n  2 ELEVEN\n  3 TWELVE = 2');
  expect((await ok('read_file', { path: 'a.c', part: 'ONE' })).text.trim()).toBe('ONE = 2');
});
