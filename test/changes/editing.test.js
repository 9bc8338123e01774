import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { applyPatch as applyWithLibrary } from 'diff';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { Job } from '../../src/job.js';
import { diffHunks } from '../../src/text/diff.js';
import { Draft } from '../../src/text/draft.js';
import { applyEdit } from '../../src/text/edits.js';
import { PLAIN } from '../../src/text/encoding.js';
import { applyHunks } from '../../src/text/patch.js';
import { parsePatch } from '../../src/text/patch-format.js';
import { serve } from './support.ts';

function drafted(text, change) {
  const draft = new Draft(Buffer.from(text), PLAIN);
  change(draft);
  return draft.bytes().toString();
}
const edited = (text, old_text, new_text, replace_all) =>
  drafted(text, (draft) => applyEdit(draft, { old_text, new_text, replace_all }, 'f'));
const patched = (text, patch) => drafted(text, (draft) => applyHunks(draft, parsePatch(patch)[0].hunks, 'f'));

describe('line endings', () => {
  test.each([
    ['a\r\nb\r\nc\r\n', 'a\nb', 'a\nx\nb', 'a\r\nx\r\nb\r\nc\r\n'],
    ['a\nb\n', 'a\r\nb', 'a\r\nx\r\nb', 'a\nx\nb\n'],
    ['a\rb\rc', 'b', 'b\nx', 'a\rb\rx\rc'],
    ['a\r\nb\nc\r\nd', 'a\nb\nc\nd', 'a\nB\nc\nd', 'a\r\nB\nc\r\nd'],
    ['a\r\nb\nc\r\nd', 'a\nb\nc\nd', 'a\nc\nd', 'a\r\nc\r\nd'],
    ['a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['1%\r9%\nok\n', '1%\r9%\nok', '1%\r9%\ndone', '1%\r9%\ndone\n'],
    ['1%\r9%\n', '1%\r9%', '1%\r9%\nok', '1%\r9%\nok\n'],
    ['a\r\nb\r\n', 'a\r\n', 'a\n', 'a\nb\r\n'],
  ])('in %j, %j to %j', (text, from, to, expected) => expect(edited(text, from, to)).toBe(expected));

  test('replace_all follows the ending at each place', () => {
    expect(edited('x\r\nx\n', 'x', 'y\nz', true)).toBe('y\r\nz\r\ny\nz\n');
  });
});

describe('patches', () => {
  const text = 'a\nb\nc\n\nd\ne\n';
  test.each([
    ['wrong counts and line', '@@ -40,9 +40,1 @@\n a\n-b\n+B\n', 'a\nB\nc\n\nd\ne\n'],
    ['no numbers', '@@\n-b\n+B', 'a\nB\nc\n\nd\ne\n'],
    ['a code fence', '```diff\n--- a/f\n+++ b/f\n@@ -2 +2 @@\n-b\n+B\n```\n', 'a\nB\nc\n\nd\ne\n'],
    ['an envelope', '*** Begin Patch\n*** Update File: f\n@@\n-b\n+B\n*** End Patch\n', 'a\nB\nc\n\nd\ne\n'],
    ['a blank context line with no space', '@@ -3,3 +3,3 @@\n c\n\n-d\n+D\n', 'a\nb\nc\n\nD\ne\n'],
    ['a blank line between hunks', '@@ -1 +1 @@\n-a\n+A\n\n@@ -6 +6 @@\n-e\n+E\n', 'A\nb\nc\n\nd\nE\n'],
    ['hunks out of order', '@@ -5,0 +7 @@\n+y\n@@ -1,0 +2 @@\n+x\n', 'a\nx\nb\nc\n\nd\ny\ne\n'],
    ['CRLF', '@@ -2 +2 @@\r\n-b\r\n+B\r\n', 'a\nB\nc\n\nd\ne\n'],
  ])('apply with %s', (_, patch, expected) => expect(patched(text, patch)).toBe(expected));

  test('reach the last line when they omit that it has no newline', () => {
    expect(patched('x\ny\nx', '@@ -3 +3 @@\n-x\n+z\n')).toBe('x\ny\nz');
    expect(() => patched('x\ny\nx', '@@\n-x\n+z\n')).toThrow('lines 1 and 3');
  });

  test.each([
    ['just words', 'no hunks'],
    ['@@\n-q\n+r\n', 'not found'],
    ['@@\n+r\n', 'no context'],
  ])('refuse %j', (patch, message) => expect(() => patched(text, patch)).toThrow(message));

  test('our diffs apply back, by our code and by a library', async () => {
    const lines = fc.array(fc.constantFrom('a\n', 'b\n', 'c\n', '\n', 'é\n', '-- x\n', '++ y\n', 'z'), {
      maxLength: 40,
      size: 'max',
    });
    const property = fc.asyncProperty(lines, lines, lines, lines, fc.nat(4), async (head, old, next, tail, context) => {
      const [before, after] = [old, next].map((middle) => [...head, ...middle, ...tail].join(''));
      const diff = await diffHunks(before, after, new Job(), context);
      if (before === after) return diff === '';
      expect(patched(before, diff)).toBe(after);
      if (context > 0) expect(applyWithLibrary(before, diff)).toBe(after);
    });
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test('diffs too long for the shortest script apply back too', async () => {
    const lines = (kinds) => fc.array(fc.nat(kinds), { minLength: 300, maxLength: 900, size: 'max' });
    const pairs = fc.constantFrom(2, 6, 500).chain((kinds) => fc.tuple(lines(kinds), lines(kinds)));
    const property = fc.asyncProperty(pairs, async (sides) => {
      const [before, after] = sides.map((side) => `${side.join('\n')}\n`);
      expect(applyWithLibrary(before, await diffHunks(before, after, new Job()))).toBe(after);
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test('a diff of thousands of changes stays minimal', async () => {
    const before = Array.from({ length: 6000 }, (_, i) => `line ${i}\n`).join('');
    const after = before.replace(/0\n/g, '0\nadded\n');
    const diff = await diffHunks(before, after, new Job());
    expect([diff.match(/^\+/gm).length, diff.match(/^-/gm)]).toEqual([600, null]);
    expect(patched(before, diff)).toBe(after);
  });
});

describe('edit_file', () => {
  test('is literal, replies with the diff, and never guesses', async () => {
    const s = await serve({ a: 'one\ntwo\n', twice: 'x=1\nx=1\n', 'f.py': 'def f():\n    if a:\n        go()\n' });
    expect((await s.edit('a', 'two', '$$1 $&')).text).toBe('--- a\n+++ a\n@@ -1,2 +1,2 @@\n one\n-two\n+$$1 $&\n');
    expect(s.read('a')).toBe('one\n$$1 $&\n');
    const before = s.tree();
    expect((await s.edit('twice', 'x=1', 'x=2')).error.message).toContain('lines 1 and 2');
    expect((await s.edit('a', '', 'x')).error.message).toContain('empty');
    expect((await s.edit('f.py', 'if a:\n  go()', 'if b:\n  go()')).error.message).toContain(
      'line 2:\n    if a:\n        go()',
    );
    const edits = [
      { old_text: 'one', new_text: '1' },
      { old_text: 'absent', new_text: '' },
    ];
    expect((await s.refusal('edit_file', { path: 'a', edits })).message).toContain('edit 2');
    expect((await s.refusal('edit_file', { path: 'a', edits, patch: '@@' })).code).toBe('INVALID_PARAMS');
    expect(s.tree()).toEqual(before);
    await s.ok('edit_file', { path: 'twice', patch: '@@ -2 +2 @@\n-x=1\n+x=2\n' });
    expect(s.read('twice')).toBe('x=1\nx=2\n');
  });

  test('a dry run gives the real diff and writes nothing, not even the store', async () => {
    const s = await serve({ a: 'one\n' });
    const dry = await s.edit('a', 'one', 'two', { dryRun: 'true' });
    expect([dry.id, dry.notes, s.read('a')]).toEqual([undefined, 'dry run: nothing was changed', 'one\n']);
    expect(fs.readdirSync(s.stateDir)).toEqual([]);
    expect((await s.edit('a', 'one', 'two')).text).toBe(dry.text);
  });

  test('if_hash lets exactly one of several writers through', async () => {
    const s = await serve({ a: 'one' });
    const if_hash = createHash('sha256').update('one').digest('hex');
    const results = await Promise.all(
      ['x', 'y', 'z'].map((content) => s.call('write_file', { path: 'a', content, if_hash })),
    );
    expect(results.map(({ error }) => error?.code)).toEqual([undefined, 'CONFLICT', 'CONFLICT']);
    expect((await s.edit('a', 'x', 'y', { if_hash })).error.code).toBe('CONFLICT');
    expect((await s.refusal('write_file', { path: 'new', content: '', if_hash })).code).toBe('CONFLICT');
    expect([s.read('a'), fs.readdirSync(s.root)]).toEqual(['x', ['a']]);
  });
});

describe('encodings', () => {
  const WESTERN = 'Déjà réglée à Noël, nous avons reçu votre dernière facture : “très” chère, 5 €';
  const JAPANESE = 'これは日本語のテキストです。表示とソフトの機能を確認します。';
  const CHINESE = '这是一个中文文本文件，用来检查编辑以后其他内容是否保持不变。';
  test.each([
    ['utf-8', '', JAPANESE],
    ['utf-8', '\ufeff', WESTERN],
    ['utf-16le', '\ufeff', `${JAPANESE}😀`],
    ['utf-16be', '\ufeff', WESTERN],
    ['windows-1252', '', WESTERN],
    ['shift_jis', '', JAPANESE],
    ['gbk', '', CHINESE],
  ])('%s %j survives edit, replace, append, overwrite and undo', async (encoding, bom, words) => {
    const encode = (text) => iconv.encode(bom + text, encoding);
    const body = (middle) => `${words}\r\n${words}\n${middle}\r\n${words}\r${words}\r\nend`;
    const word = words.slice(0, 4);
    const s = await serve({ f: encode(body('one\r\ntwo')) });
    const expectText = (text) => expect(s.bytes('f').toString('hex')).toBe(encode(text).toString('hex'));
    await s.edit('f', 'one\ntwo', `one\n${word}\ntwo`);
    expectText(body(`one\r\n${word}\r\ntwo`));
    await s.ok('replace_in_files', { path: '.', find: `${word}\ntwo`, replace: `2\n${word}` });
    expectText(body(`one\r\n2\r\n${word}`));
    await s.ok('append_file', { path: 'f', content: `\n${word}\n` });
    expectText(`${body(`one\r\n2\r\n${word}`)}\r\n${word}\r\n`);
    await s.ok('write_file', { path: 'f', content: `${words}\n` });
    expectText(`${words}\n`);
    for (let step = 0; step < 4; step++) await s.ok('undo_change');
    expectText(body('one\r\ntwo'));
  });

  test('invalid bytes, trail bytes and text that does not fit', async () => {
    const damaged = (word) => Buffer.concat([Buffer.from(`${JAPANESE} ${word} `), Buffer.of(0xff, 0xe3, 10)]);
    const s = await serve({
      damaged: damaged('one'),
      sjis: iconv.encode(`${JAPANESE}\nC:\\dir\n`, 'shift_jis'),
      csv: iconv.encode(WESTERN, 'windows-1252'),
    });
    await s.edit('damaged', 'one', 'two');
    await s.ok('replace_in_files', { path: 'damaged', find: 'two', replace: 'three' });
    expect(s.bytes('damaged')).toEqual(damaged('three'));
    // The second byte of 表 is that of a backslash.
    await s.edit('sjis', '\\', '/');
    expect(s.bytes('sjis')).toEqual(iconv.encode(`${JAPANESE}\nC:/dir\n`, 'shift_jis'));

    const before = s.tree();
    for (const [tool, args] of [
      ['edit_file', { edits: [{ old_text: 'facture', new_text: '日' }] }],
      ['append_file', { content: '日' }],
      ['write_file', { content: '日' }],
      ['replace_in_files', { find: 'facture', replace: '日' }],
    ])
      expect((await s.refusal(tool, { path: 'csv', ...args })).message).toContain('cannot hold "日"');
    expect(s.tree()).toEqual(before);
    await s.ok('write_file', { path: 'csv', content: '日', encoding: 'utf-8' });
    expect(s.read('csv')).toBe('日');
  });

  test('documents and binaries are not edited as text', async () => {
    const fixture = (name) => [name, fs.readFileSync(new URL(`../documents/fixtures/${name}`, import.meta.url))];
    const names = ['invoice.pdf', 'invoice.docx', 'invoice.xlsx', 'invoice.pptx'];
    const s = await serve({ ...Object.fromEntries(names.map(fixture)), bin: Buffer.from('a\0\0\0\0b') });
    const before = s.tree();
    for (const path of names) {
      expect((await s.edit(path, 'a', 'b')).error.code).toBe('UNSUPPORTED');
      for (const tool of ['write_file', 'append_file'])
        expect((await s.refusal(tool, { path, content: 'text' })).code).toBe('UNSUPPORTED');
    }
    expect((await s.edit('bin', 'a', 'b')).error.code).toBe('UNSUPPORTED');
    expect((await s.refusal('write_file', { path: 'bin', content: 'no!', encoding: 'base64' })).code).toBe(
      'INVALID_PARAMS',
    );
    await s.ok('replace_in_files', { path: '.', find: 'a', replace: 'b' });
    expect(s.tree()).toEqual(before);
    await s.ok('write_file', { path: 'bin', content: 'AP8=', encoding: 'base64' });
    expect([...s.bytes('bin')]).toEqual([0, 255]);
  });
});
