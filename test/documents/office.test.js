import { expect, test } from 'vitest';
import { Workbook } from '../../src/documents/office/workbook.js';
import { connect, scratch } from '../support/harness.ts';
import { office, relationships } from './builders.js';

async function linesOf(name, bytes) {
  const fj = await connect([scratch({ [name]: bytes })]);
  return (await fj.ok('read_file', { path: name })).text.trimEnd().split('\n');
}

const tag = (name, ...inner) => `<${name}>${inner.join('')}</${name}>`;
const run = (text, properties = '') => tag('r', tag('rPr', properties), tag('t', text));
const links = (...parts) =>
  relationships(...parts).replace(
    '>',
    '><Relationship Id="web" Type="x/hyperlink" Target="https://example.com/a" TargetMode="External"/>',
  );
const points = (...values) => values.map((value, index) => `<pt idx="${index}"><v>${value}</v></pt>`).join('');
const series = tag(
  'ser',
  tag('tx', tag('v', 'Sales')),
  tag('cat', points('Q1', 'Q2')),
  tag('val', tag('numCache', points(4.5, 7))),
);
const CHART = tag(
  'chartSpace',
  tag('chart', tag('title', tag('p', run('Year'))), tag('plotArea', tag('barChart', series))),
);
const CHART_LINES = ['[bar chart: Year]', '|  | Sales |', '| Q1 | 4.5 |', '| Q2 | 7 |'];
const PICTURE = '<pic><nvPicPr><cNvPr descr="A cat"/></nvPicPr></pic>';

test('Word text keeps its meaning', async () => {
  const math = (...inner) => tag('oMath', ...inner);
  const over = (above, below) => tag('f', tag('num', run(above)), tag('den', run(below)));
  const raised = '<vertAlign val="superscript"/>';
  const step = (type) => `<r><fldChar fldCharType="${type}"/></r>`;
  const cases = [
    [math(over(1, 2)), '1/2'],
    [run(3) + math(over(1, 2)), '3 1/2'],
    [math(over('a+b', 2), run('x')), '((a+b)/2)x'],
    [math(tag('rad', '<deg/>', tag('e', run(9)))), '√9'],
    [
      math(
        tag('nary', '<naryPr><chr val="∑"/></naryPr>', tag('sub', run('i=1')), tag('sup', run(9)), tag('e', run('i'))),
      ),
      '∑_(i=1)⁹ i',
    ],
    [math(tag('m', ...[1, 3].map((n) => tag('mr', tag('e', run(n)), tag('e', run(n + 1)))))), '[1, 2; 3, 4]'],
    [run(10) + run('-', raised) + run(6, raised), '10⁻⁶'],
    [run(1) + run('st', raised) + run(' H') + run(2, '<vertAlign val="subscript"/>'), '1st H₂'],
    [run('Pay ') + run(5, '<strike/>') + run('00 ', '<strike/>') + run(700, '<strike val="0"/>'), 'Pay ~~500~~ 700'],
    [run('draft', '<vanish/>'), '[hidden: draft]'],
    [
      `${run(5) + run('m', '<rFonts ascii="Symbol"/>')}<sym font="Symbol" char="F0B3"/><sym font="Wingdings" char="F0FC"/>`,
      '5μ≥✓',
    ],
    [`<hyperlink r:id="web">${run('here')}</hyperlink>`, '[here](https://example.com/a)'],
    [step('begin') + tag('instrText', 'HYPERLINK "b.docx"') + step('separate') + run('b') + step('end'), '[b](b.docx)'],
    [run('# no heading'), '\\# no heading'],
    [PICTURE, '[picture: A cat]'],
    ['<chart r:id="c"/>', CHART_LINES],
    [`${run('Due ')}<del author="Ann"><r><delText>5</delText></r></del><ins author="Ann">${run(7)}</ins>`, 'Due 7'],
  ];
  const document = office('word/document.xml', tag('body', ...cases.map(([xml]) => tag('p', xml))), {
    'word/_rels/document.xml.rels': links(['c', 'chart', 'c.xml']),
    'word/c.xml': CHART,
  });
  expect(await linesOf('a.docx', document)).toEqual([
    ...cases.flatMap(([, text]) => text),
    '--- tracked changes ---',
    'Ann: Due [deleted: 5][inserted: 7]',
  ]);
});

test('a slide has its charts, pictures, links and comments', async () => {
  const text = `${run(10)}<r><rPr baseline="30000"/><t>6</t></r><r><rPr strike="sngStrike"/><t> old </t></r>${run('see', '<hlinkClick r:id="web"/>')}`;
  const deck = office('ppt/presentation.xml', '<sldIdLst><sldId r:id="a"/></sldIdLst>', {
    'ppt/_rels/presentation.xml.rels': relationships(['a', 'slide', 's.xml']),
    'ppt/_rels/s.xml.rels': links(['c', 'chart', 'c.xml'], ['n', 'comments', 'n.xml']),
    'ppt/s.xml': tag('sld', tag('p', text), PICTURE, '<chart r:id="c"/>'),
    'ppt/c.xml': CHART,
    'ppt/n.xml': tag('cm', tag('text', 'Too low?')),
  });
  expect(await linesOf('a.pptx', deck)).toEqual([
    '--- slide 1 ---',
    '10⁶ ~~old~~ [see](https://example.com/a)',
    '[picture: A cat]',
    ...CHART_LINES,
    '[comment] Too low?',
  ]);
});

const NUMBERS = [
  ['00000', 731, '00731'],
  ['[$€-407]#,##0.00', 4321.5, '€4,321.50'],
  ['[$€-407]#,##0.00', 4321.5678, '€4,321.5678'],
  ['0 "kg"', 2.5, '2.5 kg'],
  ['0;[Red]0', -3, '3 [=-3]'],
  ['0.0,,"M"', 1234567, '1.2M [=1234567]'],
  [';;;', 8, '8'],
  ['mm:ss.00', 1.25 / 86400, '00:00:01.250'],
  ['d/m/yy', 45366, '2024-03-15'],
];
const workbook = office('xl/workbook.xml', '<workbook><sheet name="S" r:id="a"/></workbook>', {
  'xl/_rels/workbook.xml.rels': relationships(['a', 'worksheet', 's.xml'], ['b', 'styles', 'styles.xml']),
  'xl/styles.xml': tag(
    'styleSheet',
    tag('numFmts', ...NUMBERS.map(([code], id) => `<numFmt numFmtId="${200 + id}" formatCode='${code}'/>`)),
    tag('cellXfs', ...NUMBERS.map((_, id) => `<xf numFmtId="${200 + id}"/>`)),
  ),
  'xl/s.xml': tag(
    'worksheet',
    tag('row', ...NUMBERS.map(([, value], id) => `<c s="${id}"><v>${value}</v></c>`)),
    tag('row', tag('c', tag('is', run('m'), run(2, '<vertAlign val="superscript"/>')))),
    '<hyperlink ref="A2" r:id="web"/>',
  ),
  'xl/_rels/s.xml.rels': links(['n', 'comments', 'n.xml']),
  'xl/n.xml':
    '<comments><author>Ann</author><comment ref="A1" authorId="0"><text><t>Check</t></text></comment></comments>',
});

test('cells keep their zeros, currency and every digit', async () => {
  expect(await linesOf('a.xlsx', workbook)).toEqual([
    '--- sheet: S ---',
    `1: ${NUMBERS.map(([, , shown]) => shown).join(' | ')}`,
    '2: m²',
    '[link A2] https://example.com/a',
    '[comment A1] Ann: Check',
  ]);
});

test('cells have typed values', async () => {
  const opened = await Workbook.open({ name: 'a.xlsx', bytes: workbook });
  const cells = [];
  await opened.eachRow(opened.sheets[0], (row) => cells.push(...row.cells.map(({ content }) => content)));
  expect([cells[0], ...cells.slice(-2)]).toMatchObject([
    { type: 'number', value: 731 },
    { type: 'date', value: '2024-03-15' },
    { type: 'text', value: 'm²' },
  ]);
});
