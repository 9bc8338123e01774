import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { encode, SAMPLES } from '../reading/support.ts';
import { connect, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';

const fixture = (name) => fs.readFileSync(new URL(`../documents/fixtures/${name}`, import.meta.url));

async function searcher(files) {
  const dir = scratch(files);
  const fj = await connect([dir]);
  const grep = (pattern, args) => fj.call('grep_file', { path: '.', pattern, ...args });
  const found = async (pattern, args) =>
    (await fj.ok('grep_file', { path: '.', pattern, mode: 'files', ...args })).text;
  return { dir, grep, found };
}

test('every argument', async () => {
  const { dir, grep, found } = await searcher({
    '.gitignore': 'build/\n',
    'a.ts': 'one\nuser.id\nthree\nfour\nUser\nusers\n',
    'build/out.js': 'user only_built\n',
    'src/b.md': 'user_id\n',
  });
  expect(await grep('user')).toMatchObject({
    text: 'a.ts\n2:user.id\n6:users\nsrc/b.md\n1:user_id',
    notes: '3 matching lines in 2 files',
  });
  expect((await grep('user.id', { literal: true, context_lines: 1 })).text).toBe('a.ts\n1-one\n2:user.id\n3-three');
  expect((await grep('user', { whole_word: true, ignore_case: true })).text).toBe('a.ts\n2:user.id\n5:User');
  expect((await grep('user', { mode: 'count' })).text).toBe('a.ts:2\nsrc/b.md:1');
  expect(await grep('user', { max_matches: 2 })).toMatchObject({
    text: 'a.ts\n2:user.id\n6:users',
    notes: expect.stringContaining('max_matches'),
  });
  expect((await grep('user', { max_matches: 3 })).notes).not.toContain('max_matches');
  expect(await found('user', { glob: '*.md' })).toBe('src/b.md');
  expect(await found('user', { glob: `${dir.replaceAll('\\', '/')}/src/*` })).toBe('src/b.md');
  expect(await found('user', { exclude: ['src/**'] })).toBe('a.ts');
  expect(await found('user', { include_ignored: true })).toBe('a.ts\nbuild/out.js\nsrc/b.md');
  expect(await found('user', { path: 'build' })).toBe('build/out.js');
  expect(await grep('only_built')).toMatchObject({
    text: 'No matches.',
    notes: expect.stringContaining('include_ignored'),
  });
});

test('patterns and names that look like flags are neither; bad patterns are explained', async () => {
  const { grep } = await searcher({ '--help': '--pre=sh\n-e\n', slow: `${'a'.repeat(50_000)}!\n`, 'none/': '' });
  expect((await grep('--pre=sh')).text).toBe('--help\n1:--pre=sh');
  expect((await grep('-e', { path: '--help' })).text).toBe('--help\n2:-e');
  expect((await grep('^(a+)+$')).text).toBe('No matches.');
  for (const path of ['.', 'slow', 'none']) {
    for (const pattern of ['', 'a(', '[a', '(?=a)', String.raw`(a)\1`])
      expect((await grep(pattern, { path })).error?.code, `${pattern} in ${path}`).toBe('INVALID_PARAMS');
  }
  expect((await grep('((a{999}){999}){999}')).error.code).toBe('TOO_LARGE');
});

test('text in any encoding is found by words, classes and wildcards', async () => {
  const files = SAMPLES.map((sample, index) => [
    `${index}`,
    encode(`${sample.prose}\r\nid${index}=${sample.word}; end\r\n`, sample),
  ]);
  const { grep } = await searcher(Object.fromEntries(files));
  for (const [index, { word }] of SAMPLES.entries()) {
    const id = `id${index}=`;
    for (const pattern of [
      id,
      `=${word}; end$`,
      String.raw`^${id}\w+\b;`,
      `${id}.{${word.length}};`,
      `${id}[^;]{${word.length}};`,
    ])
      expect((await grep(pattern)).text, pattern).toContain(`${index}\n2:${id}${word}; end`);
  }
  expect((await grep('BRÛLÉE;', { ignore_case: true })).text).toBe('6\n2:id6=brûlée; end');
});

test('an accent matches in either Unicode form, and a stray zero byte does not hide a text', async () => {
  const { found } = await searcher({
    nfc: 'café',
    nfd: 'café'.normalize('NFD'),
    plain: 'cafe',
    zero: `café\0${' and more'.repeat(9)}`,
  });
  for (const form of ['NFC', 'NFD']) expect(await found('[b-c]afé'.normalize(form))).toBe('nfc\nnfd\nzero');
});

test('ASCII is found in UTF-16 that has no mark and little other ASCII', async () => {
  const text = 'Привет, это заказ\nномер ID-17 готов\n'.repeat(9);
  const { found } = await searcher({
    be: encode(text, { encoding: 'utf-16be' }),
    le: encode(text, { encoding: 'utf-16le' }),
  });
  for (const pattern of ['ID-17', String.raw`[A-Z]+-\d+`, 'заказ'])
    expect(await found(pattern), pattern).toBe('be\nle');
});

test('"invoice" is found in every kind of document and text, and what was skipped comes first', async () => {
  const documents = ['invoice.docx', 'invoice.pdf', 'invoice.pptx', 'invoice.xlsx'];
  const { grep } = await searcher({
    ...Object.fromEntries([...documents, 'encrypted.pdf'].map((name) => [name, fixture(name)])),
    'legacy.txt': encode('Café Müller invoice', { encoding: 'windows-1252' }),
    'wide.txt': encode('An invoice', { encoding: 'utf-16le', bom: true }),
    'zeros.bin': 'invoice\0\0\0\0',
  });
  const { text, notes } = await grep('invoice', { ignore_case: true, mode: 'files' });
  expect(text.split('\n')).toEqual([...documents, 'legacy.txt', 'wide.txt']);
  expect(notes).toMatch(/^skipped 1 entry.*encrypted\.pdf.*\nskipped 1 entry \(binary\): zeros\.bin\n6 files$/);
  expect((await grep('absent')).text).toMatch(/^The search skipped/);
});

test('what cannot be read is reported', needs('modes and owners', 'a user other than root'), async () => {
  const { dir, grep } = await searcher({ a: 'hit', locked: 'hit', 'shut/': '' });
  for (const name of ['locked', 'shut']) fs.chmodSync(join(dir, name), 0);
  const { text, notes } = await grep('hit');
  expect(text).toBe('a\n1:hit');
  for (const name of ['locked', 'shut']) expect(notes).toMatch(new RegExp(`^skipped .*${name}`, 'm'));
});

test(
  'secrets and links stay out, and a name cannot forge a line',
  needs('symbolic links', 'any character in a name'),
  async () => {
    const { dir, grep } = await searcher({ '.env': 'hit', 'a\n1:forged': 'hit' });
    fs.symlinkSync(scratch({ outside: 'hit' }), join(dir, 'link'));
    expect(await grep('hit', { include_ignored: true })).toMatchObject({
      text: '"a\\n1:forged"\n1:hit',
      notes: '1 matching line in 1 file',
    });
  },
);
