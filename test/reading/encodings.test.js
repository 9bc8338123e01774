import fs from 'node:fs';
import { join } from 'node:path';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { Job } from '../../src/job.js';
import { detectEncoding, inMemory } from '../../src/text/encoding.js';
import { connect, scratch } from '../support/harness.ts';

const MIB = 1 << 20;

async function serve(files) {
  const root = scratch(files);
  const fj = await connect([root]);
  const edit = (path, old_text, new_text) => fj.call('edit_file', { path, edits: [{ old_text, new_text }] });
  return { fj, edit, bytes: (name) => fs.readFileSync(join(root, name)) };
}

/** Each case is the text, and its encoding or its bytes. */
async function expectRead(cases) {
  const stored = cases.map(([text, as]) => (typeof as === 'string' ? iconv.encode(text, as) : as));
  const { fj } = await serve({ ...stored });
  for (const [index, [text]] of cases.entries())
    expect((await fj.ok('read_file', { path: `${index}` })).text).toBe(text);
}

test('a declared encoding wins, unless the bytes disprove it', () =>
  expectRead([
    ['<?xml version="1.0" encoding="ISO-8859-15"?>\n<a>5 €</a>', 'iso-8859-15'],
    ['<!doctype html>\n<!-- <meta charset=big5> -->\n<meta charset="koi8-r">\n<p>я</p>', 'koi8-r'],
    ['<meta http-equiv="Content-Type" content="text/html; charset=windows-1253">\nα', 'windows-1253'],
    ['#!/usr/bin/python\n# coding=cp1250\nname = "Łódź"', 'windows-1250'],
    [';; -*- mode: lisp; coding: iso-8859-5-unix -*-\n"я"', 'iso-8859-5'],
    ['@charset "windows-1251";\na::after { content: "я" }', 'windows-1251'],
    ['<?xml version="1.0" encoding="ISO-8859-1"?>\n<a>Grüße</a>', 'utf-8'],
    ['<?xml version="1.0" encoding="UTF-16"?>\n<a/>', 'utf-8'],
    ['<meta charset="iso-8859-1">\n“Grüße”', 'windows-1252'],
    ['<meta charset="utf-8">\nGrüße aus Köln', 'windows-1252'],
  ]));

test('encodings beyond those of Windows, and the shortest Western texts', () =>
  expectRead([
    ...['cp866', 'iso-8859-5', 'maccyrillic'].map((as) => [
      'Сегодня утром мы получили ваше письмо. Я отвечу завтра.',
      as,
    ]),
    ...['utf-32le', 'utf-32be'].map((as) => ['Dear Mr Müller, the order has been sent 😀', as]),
    ...['it’s', '© 2020 Acme', 'a\xa0b', 'ÄÖÜ äöü ß', 'José Muñoz', '25°C'].map((text) => [text, 'windows-1252']),
    ['件名: 請求書\n', 'iso-2022-jp'],
    ['한국 a\n', Buffer.from('\x1b$)C\x0eGQ19\x0f a\n')],
  ]));

test('text added to an ASCII file follows its declaration, but not one that it only quotes', async () => {
  const files = {
    'a.xml': '<?xml version="1.0" encoding="latin1"?><a>x1</a>',
    'a.js': 'a = "<meta charset=latin1>x1"',
  };
  const { edit, bytes } = await serve(files);
  for (const path of Object.keys(files)) await edit(path, 'x1', 'é');
  expect(bytes('a.xml').toString('latin1')).toContain('<a>é</a>');
  expect(bytes('a.js').toString()).toContain('>é"');
});

test('a change does not rest on a guess', async () => {
  const czech = (text) => iconv.encode(text, 'windows-1250');
  const { fj, edit, bytes } = await serve({ a: czech('Dvořák;1\n'), jis: iconv.encode('請求書\n', 'iso-2022-jp') });
  // In Windows-1252, which these bytes fit as well, "è" is the byte of "č".
  for (const { error } of [await edit('a', '1', 'è'), await fj.call('append_file', { path: 'a', content: 'è' })])
    expect(error).toMatchObject({
      message: expect.stringContaining('is a guess'),
      resolution: expect.stringContaining('encoding'),
    });
  await edit('a', 'ák;1', 'ák;2');
  await fj.ok('replace_in_files', { path: 'a', find: '2', replace: '3' });
  expect(bytes('a')).toEqual(czech('Dvořák;3\n'));
  // "@" is the first byte of 請.
  expect((await edit('jis', '@', 'x')).error.message).toContain('can be read, but not written');
});

const rows = (mebibytes) => Buffer.alloc(mebibytes * MIB, '1;Smith;London;\n');

test('accents far inside a large file are found, and changes keep to their encoding', async () => {
  const csv = (row, end = '') =>
    Buffer.concat([rows(5), Buffer.from(row, 'latin1'), rows(15), Buffer.from(end, 'latin1')]);
  const { fj, edit, bytes } = await serve({ 'a.csv': csv('2;Müller;Bonn\n') });
  expect((await fj.ok('grep_file', { path: '.', pattern: 'Müller' })).text).toContain('2;Müller;Bonn');
  await edit('a.csv', 'Bonn', 'Köln');
  await fj.ok('append_file', { path: 'a.csv', content: '3;Jäger\n' });
  expect(bytes('a.csv').equals(csv('2;Müller;Köln\n', '3;Jäger\n'))).toBe(true);
});

test('a huge file is only sampled, unless a job asks for certainty', async () => {
  const huge = inMemory(rows(65).fill(0xfc, 5 * MIB + 3, 5 * MIB + 4));
  let read = 0;
  const readInto = (target, offset) => {
    read += target.length;
    return huge.readInto(target, offset);
  };
  expect(await detectEncoding({ ...huge, readInto })).toMatchObject({ isProvisional: true });
  expect(read).toBeLessThan(MIB);
  expect((await detectEncoding(huge, undefined, new Job())).codec.name).toBe('windows-1252');
});

test('a character that depends on a guessed encoding is written once the encoding is named', async () => {
  const before = Buffer.from('caf\xe9\n', 'latin1');
  const dir = scratch({ a: before, b: before, c: before });
  const { call, ok } = await connect([dir]);
  for (const [tool, args] of [
    ['edit_file', { path: 'a', edits: [{ old_text: '\n', new_text: '\nñø' }] }],
    ['append_file', { path: 'b', content: 'ñø' }],
    ['write_file', { path: 'c', content: 'café\nñø' }],
  ]) {
    expect((await call(tool, args)).error.message).toContain('is a guess');
    await ok(tool, { ...args, encoding: 'windows-1252' });
    expect(fs.readFileSync(join(dir, args.path), 'latin1')).toBe('caf\xe9\n\xf1\xf8');
  }
});

test('a tree search finds ISO-2022 text, whose bytes are all ASCII', async () => {
  const { ok } = await connect([scratch({ mail: '\x1b$BF|K\\8l\x1b(B\n', other: 'text\n' })]);
  expect((await ok('grep_file', { pattern: '日本語' })).text).toBe('mail\n1:日本語');
});
