import * as XLSX from '@e965/xlsx';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';
import { office, zip } from './builders.js';
import { fixture } from './support.ts';

function ods(settings) {
  const cell = (style, value) =>
    `<table:table-cell table:style-name="${style}" office:value-type="float" office:value="${value}"/>`;
  const style = (name, kind) =>
    `<number:${kind}-style style:name="N${name}"/><style:style style:name="${name}" style:family="table-cell" style:data-style-name="N${name}"/>`;
  return zip({
    mimetype: 'application/vnd.oasis.opendocument.spreadsheet',
    'content.xml': `<office:document-content>
      <office:automatic-styles>${style('d', 'date')}${style('t', 'time')}</office:automatic-styles>
      <office:body><office:spreadsheet>${settings}<table:table table:name="S"><table:table-row>
      ${cell('d', 45_366)}${cell('d', 45_366.5)}${cell('d', 2)}${cell('t', 1.5)}${cell('none', 45_366)}
      </table:table-row></table:table></office:spreadsheet></office:body></office:document-content>`,
  });
}

function before1900(bookType) {
  const book = XLSX.utils.book_new(XLSX.utils.aoa_to_sheet([[{ t: 'n', v: -212, z: 'yyyy\\-mm\\-dd' }]]), 'S');
  return XLSX.write(book, { type: 'buffer', bookType });
}

const run = (text, position = 0) => `<w:r><w:rPr><w:position w:val="${position}"/></w:rPr><w:t>${text}</w:t></w:r>`;

test('days that are stored as numbers are dates, and digits that are moved up or down stay apart', async () => {
  const runs = [run('10'), run('6', 8), run(', H'), run('2', -6), run('O, 1'), run('5', 1), run(', moved', 8)];
  const { ok } = await connect([
    scratch({
      'a.ods': ods(''),
      'b.ods': ods(
        '<table:calculation-settings><table:null-date table:date-value="1904-01-01"/></table:calculation-settings>',
      ),
      'a.xlsx': before1900('xlsx'),
      'a.xls': before1900('xls'),
      'a.docx': office('word/document.xml', `<w:document><w:body><w:p>${runs.join('')}</w:p></w:body></w:document>`),
    }),
  ]);
  const text = async (path) => (await ok('read_file', { path })).text;
  expect(await text('a.ods')).toContain('1: 2024-03-15 | 2024-03-15T12:00:00 | 1900-01-01 | 36:00:00 | 45366\n');
  expect(await text('b.ods')).toContain('1: 2028-03-16 |');
  expect(await text('a.xlsx')).toContain('1: 1899-06-01\n');
  expect(await text('a.xls')).toContain('1: 1899-06-01\n');
  expect(await text('a.docx')).toBe('10⁶, H₂O, 15, moved\n');
});

test('digits that a doc file moves up or down by a distance stay apart', async () => {
  const { ok } = await connect([scratch({ 'a.doc': fixture('raised.doc') })]);
  expect((await ok('read_file', { path: 'a.doc' })).text).toBe('10⁶ H₂O 2⁸ 15 42 m³\n');
});

test('a change that misses in a document says where its raw text is', async () => {
  const mail = 'From: a@example.com\nSubject: x\nContent-Transfer-Encoding: base64\n\naGVsbG8gdGhlcmU=\n';
  const { call } = await connect([scratch({ 'm.eml': mail })]);
  const edit = await call('edit_file', { path: 'm.eml', old_text: 'hello there', new_text: 'x' });
  expect(edit.error.resolution).toContain('encoding "utf-8"');
  const replace = await call('replace_in_files', { path: 'm.eml', find: 'hello', replace: 'x' });
  expect(replace.error.message).toContain('eml document');
});
