import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { encode, SAMPLES } from './support.ts';

test('read_lines counts from 1, from the end with tail, and explains a bad range', async () => {
  const fj = await connect([scratch({ a: 'a\nb\nc\n', empty: '' })]);
  const lines = (args) => fj.call('read_lines', { path: 'a', ...args });
  expect((await lines({ tail: 1 })).text).toBe('c');
  expect((await lines({ tail: 9, start_line: 3 })).text).toBe('a\nb\nc');
  expect((await lines({ tail: 0, end_line: 2 })).text).toBe('a\nb');
  expect(await lines({ start_line: 2, end_line: 9, line_numbers: true })).toMatchObject({
    text: '2: b\n3: c',
    notes: 'the file ends at line 3',
  });
  expect((await lines({ start_line: 3, end_line: 2 })).error.message).toBe('start_line (3) is after end_line (2).');
  expect((await lines({ start_line: 4 })).error.message).toMatch(/past the end.*3 lines/);
  expect((await lines({ path: 'empty', tail: 3 })).text).toBe('');
});

test('the encoding is detected and named, and can be overridden', async () => {
  const files = SAMPLES.map((sample, index) => [`${index}.txt`, encode(`${sample.prose}\r\n`, sample)]);
  const damaged = Buffer.concat([Buffer.from('Grüße aus Köln '), Buffer.of(0xc3)]);
  const fj = await connect([scratch({ ...Object.fromEntries(files), damaged })]);
  for (const [index, { prose, encoding, bom }] of SAMPLES.entries()) {
    const { text, notes } = await fj.ok('read_file', { path: `${index}.txt` });
    expect(text).toBe(`${prose}\r\n`);
    expect(notes.toLowerCase()).toBe(index === 0 ? '' : `encoding: ${encoding}${bom ? ' with bom' : ''}`);
  }
  expect((await fj.ok('read_lines', { path: '0.txt', encoding: 'latin1' })).text).toMatch(/^GrÃ¼/);
  expect((await fj.call('read_file', { path: '0.txt', encoding: 'klingon' })).error.code).toBe('INVALID_PARAMS');
  expect(await fj.ok('read_file', { path: 'damaged' })).toMatchObject({
    text: 'Grüße aus Köln \ufffd',
    notes: expect.stringContaining('not valid UTF-8'),
  });
});

test('short Western text is not taken for another alphabet, nor the reverse', async () => {
  const texts = [
    ['windows-1252', 'name;price\nCafé Müller;12€'],
    ['windows-1252', 'Blåbær på øya'],
    ['windows-1252', 'Café crème, déjà vu à Noël; “très” coûteux: 5 €\n'.repeat(4)],
    ['windows-1252', 'città perché più'],
    ['shift_jis', 'こんにちは世界\n'.repeat(200)],
    ['windows-1250', 'Zażółć gęślą jaźń, dziękuję bardzo'],
    ['windows-1251', '2024 ERROR user Иванов failed to log in'],
    ['gbk', '错误：连接失败'],
  ];
  const fj = await connect([
    scratch(Object.fromEntries(texts.map(([encoding, text], index) => [index, encode(text, { encoding })]))),
  ]);
  for (const [index, [, text]] of texts.entries())
    expect((await fj.ok('read_file', { path: `${index}` })).text).toBe(text);
});

test('binary files are described, small audio is played, and one bad file does not sink the rest', async () => {
  const wav = Buffer.concat([Buffer.from('RIFF\x24\0\0\0WAVEfmt '), Buffer.alloc(28)]);
  const fj = await connect([scratch({ 'a.bin': Buffer.alloc(9), 'a.wav': wav, good: 'text', same: 'text' })]);
  expect((await fj.ok('read_file', { path: 'a.bin' })).text).toMatch(/application\/octet-stream, 9 bytes/);
  expect((await fj.ok('read_file', { path: 'a.wav' })).content[0]).toMatchObject({
    type: 'audio',
    data: wav.toString('base64'),
  });
  expect((await fj.call('read_lines', { path: 'a.bin' })).error.code).toBe('UNSUPPORTED');
  const { text } = await fj.ok('read_files', { paths: ['missing', '../out', 'good'] });
  expect(text).toMatch(/^==> missing <==\n\[NOT_FOUND\].*==> \.\.\/out <==\n\[.*==> good <==\ntext$/s);
  expect((await fj.ok('diff_files', { from: 'good', to: 'same' })).text).toBe('The files are identical.');
  expect((await fj.ok('diff_files', { from: 'a.bin', to: 'a.wav' })).text).toBe('The binary files differ.');
});

test('get_metadata and file_exists', async () => {
  const dir = scratch({ a: 'abc', '.env': '' });
  fs.utimesSync(join(dir, 'a'), 1e9, 1e9);
  const fj = await connect([dir]);
  expect(JSON.parse((await fj.ok('get_metadata', { path: 'a', hash: true })).text)).toMatchObject({
    size: 3,
    is_file: true,
    is_dir: false,
    is_symlink: false,
    readonly: false,
    modified: '2001-09-09T01:46:40.000Z',
    sha256: createHash('sha256').update('abc').digest('hex'),
  });
  expect((await fj.ok('file_exists', { path: 'a' })).text).toBe('true');
  expect((await fj.ok('file_exists', { path: 'b/c' })).text).toBe('false');
  expect((await fj.call('file_exists', { path: '.env' })).error.code).toBe('PERMISSION_DENIED');
});

test(
  'a FIFO, a device and a link loop are refused, and later calls work',
  needs('FIFOs', 'symbolic links'),
  async () => {
    const dir = scratch({ a: 'text' });
    execFileSync('mkfifo', [join(dir, 'pipe'), join(dir, '.gitignore')]);
    fs.symlinkSync('loop', join(dir, 'loop'));
    fs.symlinkSync('/dev/zero', join(dir, 'device'));
    const fj = await connect([dir]);
    for (const path of ['pipe', 'loop', 'device']) {
      for (const [tool, args] of [['read_file'], ['read_lines'], ['grep_file', { pattern: 'x' }]])
        expect((await fj.call(tool, { path, ...args })).error.code).toMatch(/INVALID_PARAMS|PERMISSION_DENIED/);
    }
    expect((await fj.ok('grep_file', { path: '.', pattern: 'text' })).text).toBe('a\n1:text');
  },
);
