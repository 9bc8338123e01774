import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';
import { deflatedSpaces, office, pdf, png, relationships, zip } from './builders.js';
import { decodeImage, fixture } from './support.ts';

const MIB = 1024 * 1024;
const docx = (content) => office('word/document.xml', content);

async function read(name, bytes = fixture(name)) {
  const fj = await connect([scratch({ [name]: bytes })]);
  return fj.call('read_file', { path: name });
}

function expectLines(text, lines) {
  expect(text).toContain(lines.join('\n'));
}

function expectRefusal({ error }, code, name, cause) {
  expect(error).toMatchObject({ code, message: expect.stringMatching(cause), resolution: expect.any(String) });
  expect(error.message).toContain(name);
}

describe('PDF', () => {
  test.each(['invoice.pdf', 'owner-password.pdf'])('%s is read by page', async (name) => {
    const { text } = await read(name);
    expectLines(text, ['--- page 1 ---', 'Acme Ltd', '# Invoice 1042']);
    expectLines(text, ['Item Price', 'Crème brûlée 12.50']);
    expectLines(text, ['--- page 2 ---', 'Acme Ltd', 'Thank you.']);
  });

  test('Japanese text in a font that is not embedded', async () => {
    expect((await read('cjk.pdf')).text).toContain('請求書 東京都千代田区');
  });

  test('filled-in form fields', async () => {
    expectLines((await read('form.pdf')).text, ['--- form fields ---', 'customer: Ann Lee']);
  });

  test('a note names the scanned pages', async () => {
    const { text, notes } = await read('partly-scanned.pdf');
    expect(text).toContain('Invoice 1042');
    expect(notes).toMatch(/No text layer.*page 2.*as_image/);
  });
});

describe('Office', () => {
  test('a document keeps its structure, without tracked deletions', async () => {
    expectLines((await read('invoice.docx')).text, [
      '# Invoice 1042',
      'This invoice is for Café Müller.[footnote 2]',
      '| Item | Price |',
      '| Crème brûlée | 12.50 |',
      '1. Check the goods',
      '  (a) Count them',
      '2. Pay by 2024-03-15',
      '- Keep the receipt',
      'Thank you.',
      'Paid in full',
      '--- footnotes ---',
      '[footnote 2] Prices include tax.',
      '--- headers ---',
      'Acme Ltd',
      '--- footers ---',
      'Registered in Zürich',
    ]);
  });

  test.each(['invoice.xlsx', 'dates-1904.xlsx'])('%s is read by sheet and row', async (name) => {
    expectLines((await read(name)).text, [
      '--- sheet: Items ---',
      '1: Item | Due | Price | Tax',
      '2: Crème brûlée | 2024-03-15 | 0.3 | 7%',
      '3: Delivery | 2024-03-16T09:30:00 |  | 14:45:00',
      '--- sheet: Résumé ---',
      '1: invoice total | 3',
      '100000: [column ZZ] far corner',
    ]);
  });

  test('built-in formats, inline strings, float noise and uncalculated formulas', async () => {
    const cells = [
      '<c t="inlineStr"><is><t>a|b_x000A_c</t></is></c>',
      '<c><v>0.30000000000000004</v></c>',
      '<c s="1"><v>1</v></c>',
      '<c s="2"><v>45366</v></c>',
      '<c s="3"><v>1.5</v></c>',
      '<c t="b"><v>1</v></c>',
      '<c><f>SUM(B1:B2)</f><v/></c>',
    ];
    const workbook = office('xl/workbook.xml', '<workbook><sheet name="S" r:id="a"/></workbook>', {
      'xl/_rels/workbook.xml.rels': relationships(['a', 'worksheet', '/xl/s.xml'], ['b', 'styles', 'styles.xml']),
      'xl/styles.xml': `<cellXfs>${[0, 14, 31, 46].map((id) => `<xf numFmtId="${id}"/>`).join('')}</cellXfs>`,
      'xl/s.xml': `<sheetData><row>${cells.join('')}</row></sheetData>`,
    });
    expect((await read('a.xlsx', workbook)).text).toContain(
      '1: a\\|b c | 0.3 | 1900-01-01 | 2024-03-15 | 36:00:00 | TRUE | =SUM(B1:B2)',
    );
  });

  test('a presentation has its tables and speaker notes', async () => {
    const { text } = await read('invoice.pptx');
    expectLines(text, ['One invoice is overdue', 'Speaker notes: Mention Café Müller', '--- slide 2 ---']);
    expectLines(text, ['| Item | Price |', '| Crème brûlée | 12.50 |']);
  });

  test('slides come in presentation order, not file order', async () => {
    const order = '<sldIdLst><sldId id="1" r:id="b"/><sldId id="2" r:id="a"/></sldIdLst>';
    const deck = office('ppt/presentation.xml', order, {
      'ppt/_rels/presentation.xml.rels': relationships(['a', 'slide', 'slide1.xml'], ['b', 'slide', 'slide2.xml']),
      'ppt/slide1.xml': '<sld><p><t>last</t></p></sld>',
      'ppt/slide2.xml': '<sld><sp><nvSpPr><nvPr><ph type="title"/></nvPr></nvSpPr><p><t>first</t></p></sp></sld>',
    });
    expectLines((await read('a.pptx', deck)).text, ['--- slide 1 ---', '# first', '--- slide 2 ---', 'last']);
  });
});

test('a zip is listed without being inflated, and names cannot forge lines', async () => {
  const archive = zip({ 'é/a.txt': 'abc', '../b\nc': '', big: { deflated: Buffer.from('junk'), size: 4e9 } });
  expectLines((await read('a.zip', archive)).text, [
    'é/a.txt (3 bytes)',
    '../b\\u000ac (0 bytes)',
    'big (4000000000 bytes)',
  ]);
});

describe('refusals', () => {
  test('each names its cause, and the next document still reads', { timeout: 30_000 }, async () => {
    const entities = '<!DOCTYPE p [<!ENTITY a "expanded">]><p><t>&a;</t></p>';
    const cases = [
      ['encrypted.pdf', fixture('encrypted.pdf'), 'UNSUPPORTED', /is encrypted/],
      ['encrypted.docx', fixture('encrypted.docx'), 'UNSUPPORTED', /is encrypted/],
      ['scanned.pdf', fixture('scanned.pdf'), 'UNSUPPORTED', /no text layer/],
      ['cut.pdf', fixture('invoice.pdf').subarray(0, 300), 'UNSUPPORTED', /damaged/],
      ['cut.xlsx', fixture('invoice.xlsx').subarray(0, 3000), 'UNSUPPORTED', /damaged/],
      ['entities.docx', docx(entities), 'UNSUPPORTED', /damaged/],
      ['bomb.docx', docx({ deflated: deflatedSpaces(500), size: 500 * MIB }), 'TOO_LARGE', /expands/],
      ['lying.docx', docx({ deflated: deflatedSpaces(500), size: 100 }), 'UNSUPPORTED', /damaged/],
      ['bomb.pdf', pdf(deflatedSpaces(3000)), 'TOO_LARGE', /expands/],
      ['bomb.png', png(50_000, 50_000, Buffer.alloc(4)), 'TOO_LARGE', /50000x50000/],
    ];
    const fj = await connect([scratch({ ...Object.fromEntries(cases), 'good.pdf': fixture('invoice.pdf') })]);
    for (const [path, , code, cause] of cases) expectRefusal(await fj.call('read_file', { path }), code, path, cause);
    expect((await fj.call('read_file', { path: 'good.pdf' })).text).toContain('Invoice 1042');
  });
});

test('text under the name of a document is shown, with a note', async () => {
  const { text, notes } = await read('report.pdf', '<html>Please sign in</html>');
  expect([text, notes]).toEqual(['<html>Please sign in</html>', expect.stringContaining('plain text and not pdf')]);
});

describe('images', () => {
  test('a small image is passed through', async () => {
    const bytes = png(2, 2, randomBytes(16));
    const { content } = await read('a.png', bytes);
    expect(content[0]).toMatchObject({ type: 'image', mimeType: 'image/png', data: bytes.toString('base64') });
  });

  test('a large image is scaled to fit, with a note', async () => {
    const result = await read('a.png', png(1600, 1200, randomBytes(1600 * 1200 * 4)));
    const { width, height } = decodeImage(result);
    expect(Buffer.from(result.content[0].data, 'base64').length).toBeLessThanOrEqual(700_000);
    expect(width / height).toBeCloseTo(4 / 3, 1);
    expect(JSON.stringify(result.content.slice(1))).toMatch(new RegExp(`1600x1200.*${width}x${height}`));
  });

  test('a very wide image is narrowed, and transparency turns white', async () => {
    const { width, rgba } = decodeImage(await read('a.png', png(9000, 9, Buffer.alloc(9000 * 9 * 4))));
    expect(width).toBe(2000);
    expect(rgba.every((value) => value > 250)).toBe(true);
  });

  test('a photo is turned upright', async () => {
    const padded = Buffer.concat([fixture('sideways.jpg'), Buffer.alloc(MIB)]);
    const { width, height, rgba } = decodeImage(await read('a.jpg', padded));
    expect([width, height]).toEqual([32, 64]);
    expect(rgba[0]).toBeLessThan(10);
    expect(rgba.at(-2)).toBeGreaterThan(245);
  });
});
