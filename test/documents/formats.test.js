import { CFB, utils, write } from '@e965/xlsx';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';
import { deflatedSpaces, zip } from './builders.js';
import { fixture, readAll } from './support.ts';

const RICH = 'Up to 10⁶ litres of H₂O for 42 cafés in 東京.\nSee [the terms](https://example.com/terms).';
const TABLE = '| Item | Price |\n| Crème brûlée | 12.50 |';
const fixtures = (...names) => Object.fromEntries(names.map((name) => [name, fixture(name)]));
const mail = (...lines) => lines.join('\r\n');
const utf16 = (text) => Buffer.from(text, 'utf16le');

function expectAll({ text }, parts, name) {
  for (const part of parts) expect.soft(text, name).toContain(part);
}

function compoundFile(streams, base) {
  const file = base ? CFB.read(base, { type: 'buffer' }) : CFB.utils.cfb_new();
  for (const [name, content] of Object.entries(streams))
    if (base) content(CFB.find(file, name).content);
    else CFB.utils.cfb_add(file, name, content);
  return CFB.write(file, { type: 'buffer' });
}

const workbook = (rows, bookType, options) =>
  write(utils.book_new(utils.aoa_to_sheet(rows), 'S'), { bookType, type: 'buffer', ...options });

test('doc, rtf, odt and epub keep their meaning', async () => {
  const results = await readAll(fixtures('report.doc', 'report.rtf', 'report.odt', 'report.epub'));
  for (const [name, result] of Object.entries(results)) {
    expectAll(result, [RICH, TABLE, 'Pay ~~500~~ 700', 'Tax is 19%.', '[picture', 'Boxed 77'], name);
    if (name === 'report.epub') expectAll(result, ['--- chapter 1 ---'], name);
    else expectAll(result, ['# Report 2024', '3. Check\n4. Sign', 'Is 31 right?', 'Acme Ltd', 'Registered 8001'], name);
  }
});

test('ppt and odp are read by slide', async () => {
  for (const [name, result] of Object.entries(await readAll(fixtures('talk.ppt', 'talk.odp')))) {
    const end = `Speaker notes: Mention 31\n--- slide 2 ---\n--- slide 3 ---\n(hidden slide)\n${TABLE}`;
    expectAll(result, [`--- slide 1 ---\n# Report 2024\n${RICH}\n[picture]`, 'Reviewer: Is 31 right?', end], name);
  }
});

test('xls, ods and xlsb keep every value, in any time zone', async () => {
  const numbers = [0.1 + 0.2, 1234567.891, -5e-7, '007'];
  const files = { ...fixtures('ledger.xls', 'ledger.ods'), 'a.xlsb': workbook([numbers], 'xlsb') };
  const fj = await connect([scratch(files)], { env: { TZ: 'Europe/Berlin' } });
  for (const path of ['ledger.xls', 'ledger.ods']) {
    const rows = [
      '--- sheet: Items ---',
      '1: Crème brûlée | 東京 | terms | 10⁶',
      '2: 2024-03-15 | 2024-03-31T02:30:00 | 14:45:00 | 36:00:00',
      '3: 00731 | €4,321.50 | 3.14159265358979 | 7.25% | -123456789012345 | 1.5e-9',
      '4: #DIV/0! | TRUE | [column Z] far',
    ];
    const rest = [
      '[comment B1] Reviewer: Is 31 right?\n[link C1] https://example.com/terms',
      '--- sheet: Résumé ---\n(hidden sheet)\n1: total | 3',
      '[picture]',
    ];
    expectAll(await fj.ok('read_file', { path }), [...rows, ...rest], path);
  }
  expectAll(await fj.ok('read_file', { path: 'a.xlsb' }), ['1: 0.3 | 1234567.891 | -5e-7 | 007']);
});

test('a superscript in an xlsb string does not join its number', async () => {
  const file = CFB.read(workbook([['106']], 'xlsb', { bookSST: true }), { type: 'buffer' });
  const part = (name) => CFB.find(file, `/xl/${name}.bin`);
  // The one font is raised, and the string takes it from its third character on.
  const styles = Buffer.from(part('styles').content);
  styles[styles.indexOf(Buffer.from('f0000000', 'hex')) + 6] = 1;
  const strings = Buffer.from(part('sharedStrings').content).toString('hex');
  const rich = strings.replace(/130b00(03000000310030003600)/, (_, text) => `131301${text}0100000002000000`);
  CFB.utils.cfb_add(file, '/xl/styles.bin', styles);
  CFB.utils.cfb_add(file, '/xl/sharedStrings.bin', Buffer.from(rich, 'hex'));
  const results = await readAll({ 'a.xlsb': Buffer.from(CFB.write(file, { type: 'buffer', fileType: 'zip' })) });
  expectAll(results['a.xlsb'], ['1: 10⁶']);
});

test('a file is read as what it is, whatever its name says', async () => {
  const page = '<html><meta charset="windows-1252"><table><tr><td>Caf\xe9<td>007<td>1.234,50</table>';
  const cases = {
    'xlsx.xls': [fixture('invoice.xlsx'), '2: Crème brûlée | 2024-03-15'],
    'xls.xlsx': [fixture('ledger.xls'), '1: total | 3'],
    'html.xls': [Buffer.from(page, 'latin1'), '| Café | 007 | 1.234,50 |'],
    'xml.xls': [workbook([['Café', 1.5]], 'xlml'), '1: Café | 1.5'],
    'excel2.xls': [workbook([['a', 1.5]], 'biff2'), '1: a | 1.5'],
    'csv.xls': ['a;007\n', 'a;007'],
    'utf16.xls': [utf16('\ufeffCafé\t007\r\n'), 'Café\t007'],
    'rtf.doc': [fixture('report.rtf'), RICH],
    'docx.doc': [fixture('invoice.docx'), '# Invoice 1042'],
    'doc.docx': [fixture('report.doc'), RICH],
    'mhtml.doc': [
      mail(
        'MIME-Version: 1.0',
        'Content-Type: multipart/related; boundary=b',
        '',
        '--b',
        'Content-Type: text/html',
        '',
        '<h2>Plan</h2>',
        '--b--',
      ),
      '## Plan',
    ],
    'gettext.pot': ['msgid "a"\n', 'msgid "a"'],
  };
  const results = await readAll(Object.fromEntries(Object.entries(cases).map(([name, [bytes]]) => [name, bytes])));
  for (const [name, [, text]] of Object.entries(cases)) expectAll(results[name], [text], name);
  expect(results['xlsx.xls'].notes).toContain('in the xlsx format');
});

test('mail is decoded, searched, and has its attachments named', async () => {
  const eml = mail(
    'Subject: =?utf-8?q?Caf=C3=A9?=',
    'From: Sales <sales@example.com>',
    'Content-Type: multipart/mixed; boundary=b',
    '',
    ...['--b', 'Content-Type: text/plain; charset=iso-8859-1', 'Content-Transfer-Encoding: base64', ''],
    Buffer.from('Müller owes 4,321.50', 'latin1').toString('base64'),
    ...['--b', 'Content-Type: application/pdf', 'Content-Disposition: attachment; filename=bill.pdf', '', 'x'],
    ...[
      '--b',
      'Content-Type: message/rfc822',
      '',
      'Subject: Earlier',
      'Content-Type: text/html',
      '',
      '<p>10<sup>6</sup></p>',
    ],
    '--b--',
  );
  const msg = compoundFile({
    '__properties_version1.0': Buffer.alloc(32),
    '__substg1.0_0037001F': utf16('Café'),
    '__substg1.0_1000001F': utf16('Müller owes 4,321.50'),
    '__attach_version1.0_#00000000/__substg1.0_3707001F': utf16('bill.pdf'),
  });
  const fj = await connect([scratch({ 'a.eml': eml, 'b.msg': msg })]);
  for (const path of ['a.eml', 'b.msg'])
    expectAll(
      await fj.ok('read_file', { path }),
      ['Subject: Café', 'Müller owes 4,321.50', '[attachment: bill.pdf'],
      path,
    );
  expectAll(await fj.ok('read_file', { path: 'a.eml' }), ['--- attached message ---\nSubject: Earlier\n\n10⁶']);
  expectAll(await fj.ok('grep_file', { path: '.', pattern: 'Müller' }), ['a.eml', 'b.msg']);
  expectAll(await fj.ok('read_file', { path: 'a.eml', encoding: 'utf-8' }), ['Content-Transfer-Encoding']);
});

test('a refusal gives the true cause', async () => {
  const bomb = { deflated: deflatedSpaces(500), size: 500 << 20 };
  const book = {
    'META-INF/container.xml': '<rootfile full-path="a.opf"/>',
    'a.opf': '<package><item id="c" href="c.html"/><itemref idref="c"/></package>',
  };
  const changed = (name, stream, change) => compoundFile({ [stream]: change }, fixture(name));
  const cases = {
    'locked.doc': [changed('report.doc', 'WordDocument', (bytes) => (bytes[11] |= 1)), /is encrypted/],
    'locked.ppt': [changed('talk.ppt', 'Current User', (bytes) => bytes.writeUInt32LE(0xf3d1c4df, 12)), /is encrypted/],
    'locked.xls': [changed('ledger.xls', 'Workbook', (bytes) => bytes.writeUInt16LE(0x2f, 20)), /is encrypted/],
    'locked.xlsb': [fixture('encrypted.docx'), /is encrypted/],
    'locked.odt': [zip({ 'META-INF/manifest.xml': '<manifest:encryption-data/>', 'content.xml': 'x' }), /is encrypted/],
    'locked.epub': [zip({ ...book, 'META-INF/encryption.xml': '<CipherReference URI="c.html"/>' }), /DRM/],
    'locked.eml': [mail('From: a@example.com', 'Content-Type: application/pkcs7-mime', '', 'x'), /is encrypted/],
    'word95.doc': [changed('report.doc', 'WordDocument', (bytes) => (bytes[0] = 0xdc)), /Word 6 or 95/],
    'bomb.odt': [zip({ 'content.xml': bomb }), /expands/],
    'bomb.xlsb': [zip({ 'xl/workbook.bin': bomb }), /expands/],
    'bomb.epub': [zip({ ...book, 'c.html': bomb }), /expands/],
    'deep.odt': [zip({ 'content.xml': '<a>'.repeat(2000) }), /nesting/],
    'lying.ods': [zip({ 'content.xml': { ...bomb, size: 100 } }), /damaged/],
  };
  for (const name of ['report.doc', 'report.odt', 'report.epub', 'talk.ppt', 'ledger.xls', 'ledger.ods'])
    cases[`half-${name}`] = [fixture(name).subarray(0, fixture(name).length / 2), /damaged/];
  const results = await readAll({
    ...Object.fromEntries(Object.entries(cases).map(([name, [bytes]]) => [name, bytes])),
    'cut.rtf': '{\\rtf1 So far {\\b so',
  });
  for (const [name, [, cause]] of Object.entries(cases))
    expect.soft(results[name].error?.message ?? results[name].text, name).toMatch(cause);
  expect(results['cut.rtf']).toMatchObject({ text: 'So far so\n', notes: expect.stringContaining('cut short') });
});
