import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';

test('a replace with more new text than stays in memory is right in every file, and can be undone', async () => {
  const filler = `${'x'.repeat(999)}\n`.repeat(13_000);
  const names = ['a', 'b', 'c', 'd', 'e'];
  const textOf = (name, word) => `${word} in ${name}\n${filler}${word}\n`;
  const root = scratch(Object.fromEntries(names.map((name) => [name, textOf(name, 'old')])));
  const wrongFiles = (word) => names.filter((name) => fs.readFileSync(join(root, name), 'utf8') !== textOf(name, word));
  const { ok } = await connect([root]);
  const { id } = await ok('replace_in_files', { path: '.', find: 'old', replace: 'newer' });
  expect([wrongFiles('newer'), fs.readdirSync(root)]).toEqual([[], names]);
  await ok('undo_change', { id });
  expect(wrongFiles('old')).toEqual([]);
}, 60_000);
