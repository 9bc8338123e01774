import fs from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';

const logOf = (lines) =>
  Array.from({ length: lines }, (_, i) => `${i + 1} request served to client ${i % 977}\n`).join('');

test('a gzip file reads, pages and searches as the text that it holds', async () => {
  const text = logOf(400_000);
  const dir = scratch({ 'app.log': text, 'app.log.2.gz': gzipSync(text) });
  const { ok, whole, call } = await connect([dir, '--max-reply-bytes', '2000000']);
  expect((await whole('read_file', { path: 'app.log.2.gz' })) === text).toBe(true);
  for (const [tool, args] of [
    ['read_lines', { start_line: 399_000, end_line: 399_002 }],
    ['read_lines', { start_line: 5, end_line: 6 }],
    ['read_lines', { tail: 3, line_numbers: true }],
    ['grep_file', { pattern: 'client 976$', context_lines: 1 }],
    ['grep_file', { pattern: '^399999 .*\\n400000' }],
  ]) {
    const [plain, packed] = [
      await whole(tool, { ...args, path: 'app.log' }),
      await whole(tool, { ...args, path: 'app.log.2.gz' }),
    ];
    expect(packed.replace('.2.gz', '')).toBe(plain);
  }
  expect((await ok('grep_file', { pattern: '^123456 ', mode: 'count' })).text).toBe('app.log:1\napp.log.2.gz:1');
  expect((await ok('diff_files', { from: 'app.log', to: 'app.log.2.gz' })).text).toContain('identical');
  expect((await call('read_lines', { path: 'app.log.2.gz', start_line: 400_001 })).error.message).toContain(
    '400000 lines',
  );
});

test('a later page does not decompress from the top', needs('/proc'), async () => {
  const dir = scratch({ 'a.gz': gzipSync(logOf(900_000), { level: 1 }) });
  fs.utimesSync(join(dir, 'a.gz'), 1, 1);
  const { ok, pid } = await connect([dir]);
  const bytesRead = () => Number(/rchar: (\d+)/.exec(fs.readFileSync(`/proc/${pid}/io`, 'utf8'))[1]);
  const args = { path: 'a.gz', start_line: 700_000 };
  let { cursor } = await ok('read_lines', args);
  const before = bytesRead();
  for (let page = 0; page < 10; page++) ({ cursor } = await ok('read_lines', { ...args, cursor }));
  expect(bytesRead() - before).toBeLessThan(fs.statSync(join(dir, 'a.gz')).size / 2);
});

test('what a gzip file holds is judged as if it lay there', async () => {
  const key = `-----BEGIN PRIVATE KEY-----\n${'QUJD'.repeat(16)}\n-----END PRIVATE KEY-----\n`;
  const dir = scratch({
    'id_rsa.gz': gzipSync('QUJD'),
    'notes.gz': gzipSync(key),
    'old.csv.gz': gzipSync(Buffer.from('name;city\r\nM\xfcller;K\xf6ln\r\n', 'latin1')),
    rotated: Buffer.concat([gzipSync('one\n'), gzipSync('two\n')]),
  });
  const { call, ok } = await connect([dir]);
  for (const path of ['id_rsa.gz', 'notes.gz'])
    for (const encoding of [undefined, 'base64', 'utf-8'])
      expect((await call('read_file', { path, encoding })).error.code).toBe('PERMISSION_DENIED');
  expect(await ok('grep_file', { pattern: 'QUJD' })).toMatchObject({ text: 'No matches.', notes: '' });
  expect((await ok('grep_file', { pattern: 'Müller|two' })).text).toBe('old.csv.gz\n2:Müller;Köln\nrotated\n2:two');
  for (const [tool, args] of [
    ['append_file', { content: 'x' }],
    ['write_file', { content: 'x' }],
    ['edit_file', { edits: [{ old_text: 'one', new_text: 'x' }] }],
  ])
    expect((await call(tool, { path: 'rotated', ...args })).error.code).toBe('UNSUPPORTED');
});

test('a gzip file that stops short gives what it has, and says so', async () => {
  const packed = gzipSync(logOf(2000));
  const dir = scratch({ 'cut.gz': packed.subarray(0, packed.length >> 1) });
  const { pages, ok } = await connect([dir]);
  const last = (await pages('read_file', { path: 'cut.gz' })).at(-1);
  expect(last.notes).toContain('damaged or incomplete');
  expect(await ok('grep_file', { pattern: '^7 ' })).toMatchObject({
    text: expect.stringContaining('7:7 request'),
    notes: expect.stringContaining('damaged'),
  });
});

test('context does not spill from one small decoded file into the next', async () => {
  const dir = scratch({
    'a.gz': gzipSync('a1\nhit'),
    'b.gz': gzipSync('b1\nb2\nb3\n'),
    'c.gz': gzipSync(''),
    'd.gz': gzipSync('hit\nd2\nd3\n'),
  });
  const { ok } = await connect([dir]);
  expect((await ok('grep_file', { pattern: 'hit', context_lines: 1 })).text).toBe(
    'a.gz\n1-a1\n2:hit\nd.gz\n1:hit\n2-d2',
  );
});

test('text that was appended to a gzip file does not hide what it holds', async () => {
  const text = logOf(20_000);
  const dir = scratch({ 'a.gz': Buffer.concat([gzipSync(text), Buffer.from('more\n')]) });
  const pages = await (await connect([dir, '--max-reply-bytes=2000000'])).pages('read_file', { path: 'a.gz' });
  expect([pages[0].text === text, pages[0].notes]).toEqual([true, expect.stringContaining('damaged')]);
});
