import fs from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';

const SMALL_PAGES = { env: { FILEJACK_MAX_REPLY_BYTES: '1024' } };
const code = (file) => Array.from({ length: 60 }, (_, n) => `def handle_${file}_${n}():\n    pass\n`).join('');
const tree = () => scratch({ 'a.py': code('a'), 'b.py': code('b'), 'sub/c.py': code('c') });

/** The cursor with other values in it, and a checksum that is right for them. */
function withValues(tool, args, cursor, change) {
  const [sent, sum, ...values] = JSON.parse(Buffer.from(cursor.slice(7), 'base64url'));
  const body = Buffer.from(JSON.stringify([sent, sum, ...change(values)])).toString('base64url');
  return (
    crc32(body, crc32(tool + JSON.stringify(args)))
      .toString(36)
      .padStart(7, '0') + body
  );
}

test('a cursor is short, and is refused unless its values are those of its own operation', async () => {
  const fj = await connect([tree()], SMALL_PAGES);
  for (const [tool, args] of [
    ['read_file', { path: 'a.py' }],
    ['outline', { path: 'a.py' }],
    ['grep_file', { path: '.', pattern: 'handle' }],
    ['grep_file', { path: '.', pattern: 'handle.*', mode: 'definitions' }],
  ]) {
    const { cursor } = await fj.ok(tool, args);
    const errorWith = async (change) =>
      (await fj.call(tool, { ...args, cursor: withValues(tool, args, cursor, change) })).error?.code;
    expect(cursor.length, tool).toBeLessThan(80);
    expect(await errorWith((values) => values), tool).toBeUndefined();
    for (const change of [
      ([text, number, ...rest]) => [number, text, ...rest],
      ([text, , ...rest]) => [text, -1, ...rest],
      ([text]) => [text],
      (values) => [...values, 1, 1, 1, 1, 1],
    ])
      expect(await errorWith(change), `${tool}: ${change}`).toBe('INVALID_PARAMS');
  }
});

test('the cursor of a change never makes it again, even with no position in it', async () => {
  const dir = scratch({ 'a.txt': 'start\n' });
  const fj = await connect([dir], SMALL_PAGES);
  const args = { path: 'a.txt', edits: [{ old_text: 'start\n', new_text: `start\n${code('a')}` }] };
  const { cursor } = await fj.ok('edit_file', args);
  expect((await fj.ok('edit_file', { ...args, cursor })).text).toContain('+def handle_a_39');
  const empty = withValues('edit_file', args, cursor, () => []);
  expect((await fj.call('edit_file', { ...args, cursor: empty })).error.code).toBe('NOT_FOUND');
  expect(fs.readFileSync(join(dir, 'a.txt'), 'utf8')).toBe(`start\n${code('a')}`);
});

test('a full first page of definitions gives their total', async () => {
  const fj = await connect([tree()], SMALL_PAGES);
  const args = { path: '.', pattern: 'handle.*', mode: 'definitions' };
  const first = await fj.ok('grep_file', args);
  expect(first.cursor).toBeDefined();
  expect(first.notes).toContain('180 definitions in 3 files');
  expect(new Set((await fj.whole('grep_file', args)).split('\n')).size).toBe(180);
});
