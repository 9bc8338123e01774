import { describe, expect, test } from 'vitest';
import { askText } from './support.ts';

const HEADER = 'day,item,amount\n';
const BODY = '2024-01-31,tea,1234.50\n2024-02-01,rent,-20.10\n2024-02-13,tea,0.30\n';
const CLEAN = HEADER + BODY;
const withAmounts = (separator, ...amounts) =>
  CLEAN.replaceAll(',', separator).replace(/-?\d+\.\d\d/g, () => amounts.shift());
const withDays = (...days) => CLEAN.replace(/2024-\d\d-\d\d/g, () => days.shift());
const TOTALS = 'SELECT item, sum(amount), count(*), max(day) FROM t GROUP BY item ORDER BY item';
const EXPECTED = [
  ['rent', -20.1, 1, '2024-02-01'],
  ['tea', 1234.8, 2, '2024-02-13'],
];

describe('a table gives the totals of the clean one', () => {
  test.for(
    Object.entries({
      clean: CLEAN,
      'BOM and CRLF': `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`,
      'UTF-16 with tabs': Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
      'carriage returns': CLEAN.replaceAll('\n', '\r'),
      pipes: CLEAN.replaceAll(',', '|'),
      'a sep line': `sep=;\n${CLEAN.replaceAll(',', ';')}`,
      'spaces before quotes': withAmounts(', ', '"1,234.50"', '-20.10', '0.30'),
      'decimal commas': withAmounts(';', '1234,50', '-20,10', '0,30'),
      'thousands points': withAmounts(';', '1.234,50', '-20,1', ',3'),
      'thousands spaces': withAmounts(';', '1\u202f234,50 €', '−20,10 €', '0,30 €'),
      apostrophes: withAmounts(';', "CHF 1'234.50", 'CHF -20.10', 'CHF 0.30'),
      accounting: withAmounts(',', '"$1,234.50 "', '($20.10)', '$ 0.30'),
      'a trailing minus': withAmounts(',', '+1234.5', '20.10-', '3E-1'),
      percent: withAmounts(',', '123450%', '-2010 %', '30%'),
      'full-width digits': withAmounts(',', '１２３４．５０', '-20.10', '0.30'),
      'a title': `Sales, first quarter\n\n${CLEAN}`,
      'a padded title': `Sales,,\n,,\n${CLEAN}`,
      'export details': `Account,4711\nExported,2024-03-01\nBy,Shop\n\n${CLEAN}`,
      comments: `# from the till, the bank, and the post, summed\n# second\n${CLEAN}`,
      'names of groups': `What,,Money\n${CLEAN}`,
      units: `${HEADER},,EUR\n${BODY}`,
      'blank rows': `\n${CLEAN.replaceAll('0\n', '0\n\n,,\n  \n')}`,
      'a totals row': `${CLEAN}Total,,1214.70\n`,
      'totals and a footnote': `${withAmounts(';', '1.234,50', '-20,10', '0,30')};Summe;1.214,70\n\nQuelle: Kasse\n`,
      'totals and an average': `${CLEAN}Total,all,1214.70\nAverage,all,404.90\n`,
      'an unnamed total': `${CLEAN},,1214.70\n`,
      'totals on top': `${HEADER}Total,,1214.70\n${BODY}`,
      subtotals: `${CLEAN.replace('50\n', '50\n,Subtotal,1234.50\n')},Subtotal,-19.80\n,Grand total,1214.70\n`,
      'a repeated header': CLEAN.replace('2024-02-01', `${HEADER}2024-02-01`),
      'trailing separators': CLEAN.replaceAll('\n', ',\n'),
      'a code fence': `\`\`\`csv\n${CLEAN}\`\`\`\n`,
      'day first': withDays('31/01/2024', '01/02/2024', '13/02/2024'),
      'month first': withDays('1/31/24', '2/1/24', '2/13/24'),
      'dates with points': withDays('31.01.2024', '1.2.2024', '13.02.24'),
      'names of months': withDays('31 Jan 2024', '"February 1st, 2024"', '13. Februar 2024'),
    }),
  )('%s', async ([, text]) => {
    expect(await askText(text, TOTALS)).toMatchObject({ rows: EXPECTED });
  });

  test('and says which rows it left out', async () => {
    const { notes } = await askText(`Sales\n${CLEAN}Total,,1214.70\n`, TOTALS);
    expect(notes).toEqual([expect.stringContaining('the header is line 2'), 'left out as totals: line 6']);
    expect((await askText(CLEAN, TOTALS)).notes).toEqual([]);
  });
});

describe('what is ambiguous is named, and a hint settles it', () => {
  const SUM = 'SELECT sum(n) FROM t';
  // biome-ignore format: one row for each case
  test.for([
    ['k;n\na;1.234\nb;2.500\n', SUM, '"1.234" (line 2)', 'decimal=comma', 3734],
    ['k,n\na,"1,234"\nb,7\n', SUM, '"1,234" (line 2)', 'decimal=point', 1241],
    ['k,n\na,950\nb,1.200\n', SUM, '"1.200" (line 3)', 'decimal=point', 951.2],
    ['k;n\na;1.5\nb;2,5\nc;1,000\n', SUM, '"1,000" (line 4)', 'decimal=comma', 5],
    ['d,n\n01/02/2024,1\n03/01/2024,2\n', 'SELECT max(d) FROM t', '"01/02/2024" (line 2)', 'dates=dmy', '2024-02-01'],
    ['d,n\n13/02/2024,1\n02/13/2024,2\n03/04/2024,2\n', 'SELECT max(d) FROM t', '"03/04/2024"', 'dates=mdy', '2024-03-04'],
    ['k,n\na,1\nb,2\nTotal,9\n', SUM, '"Total" on line 4', 'totals=keep', 12],
    ['k,n\na,1\nb,2\nTotal,9\n', SUM, '"Total" on line 4', 'totals=drop', 3],
    ['k,n\na,1\nb,1,200.50\nc,3\n', SUM, 'Line 3 has 3 cells', 'ragged=keep', 5],
    ['k,n\n"a" b,1\nc,2\n', SUM, 'quote on line 2', 'quotes=none', 3],
    ['k,n\n"a\nb",1\nc,2\n"d,4\n', SUM, 'quote on line 5', 'quotes=none last=4', 3],
    ['k,n\na,1\nb,2\n\ncity,people\nx,500\n', SUM, 'Line 5 seems to start a second table', 'last=4', 3],
  ])('%j', async ([text, sql, cause, hints, value]) => {
    expect((await askText(text, sql)).error?.message).toContain(cause);
    expect(await askText(text, sql, hints)).toMatchObject({ rows: [[value]] });
  });

  test('a query that does not need the ambiguous column is answered', async () => {
    expect(await askText('d,n\n01/02/2024,1\n03/01/2024,2\n', SUM)).toMatchObject({ rows: [[3]], notes: [] });
  });

  test('a column with both decimal marks says so', async () => {
    expect(await askText('k;n\na;1,200.50\nb;12,25\n', SUM)).toMatchObject({
      rows: [[1212.75]],
      notes: [expect.stringContaining('"12,25" (line 3)')],
    });
  });

  test('another column can settle it', async () => {
    expect((await askText('n;m\n1.234;0,5\n2.500;1,25\n', SUM)).rows).toEqual([[3734]]);
  });

  test('a hint that is unknown lists those there are', async () => {
    expect((await askText(CLEAN, SUM, 'decimals=,')).error.resolution).toContain('decimal=comma|point');
  });
});

describe('cells and names are kept', () => {
  // biome-ignore format: one row for each case
  test.for([
    ['zip,n\n00731,1\n10115,2\n', ['zip', 'n'], [['00731', 1], ['10115', 2]]],
    ['id\n1234567890123456789\n99\n', ['id'], [[1234567890123456789n], [99]]],
    ['id\n98765432109876543210\n', ['id'], [['98765432109876543210']]],
    ['phone,n\n+4915112345678,1\n', ['phone', 'n'], [['+4915112345678', 1]]],
    ['n\n1,5\n2,25\n', ['n'], [[1.5], [2.25]]],
    ['k,n\na,3.125\nb,2.500\n', ['k', 'n'], [['a', 3.125], ['b', 2.5]]],
    ['a,A,,a_2\nx,1,2,3\n', ['a', 'A_3', 'column3', 'a_2'], [['x', 1, 2, 3]]],
    [',n\nx,1\n', ['column1', 'n'], [['x', 1]]],
    ['x,1\ny,2\n', ['column1', 'column2'], [['x', 1], ['y', 2]]],
    ['land,2023,2024\nx,1.5,2\n', ['land', '2023', '2024'], [['x', 1.5, 2]]],
    ['a,b,c\nx,1\ny,2,3\n', ['a', 'b', 'c'], [['x', 1, null], ['y', 2, 3]]],
    ['Staff\n\nname,city\nx,NA\ny,Rome\n', ['name', 'city'], [['x', 'NA'], ['y', 'Rome']]],
    ['firm,n\nShell,1\nTotal,5\nBP,2\n', ['firm', 'n'], [['Shell', 1], ['Total', 5], ['BP', 2]]],
    ['k,n\nx,pending\ny,2\nz,3\n', ['k', 'n'], [['x', 'pending'], ['y', 2], ['z', 3]]],
    ['k,n\n"a,\n""b""",1\n', ['k', 'n'], [['a,\n"b"', 1]]],
    ['k,n\n"a \\"b\\" c",1\n', ['k', 'n'], [['a "b" c', 1]]],
    ['k\tn\n"a" b\t1\n', ['k', 'n'], [['"a" b', 1]]],
    ['k,n\n"a\nb",1\nc,ask\nd,2\ne,3\n', ['k', 'n'], [['a\nb', 1], ['c', 'ask'], ['d', 2], ['e', 3]]],
    ['{"a":NaN}\n// two\n{"a":2},\n', ['a'], [[null], [2]]],
    ['k,1,2,3,4\nx,5,7,9,2\n', ['k', '1', '2', '3', '4'], [['x', 5, 7, 9, 2]]],
    ['Shop,East,,West,\n,in,out,in,out\nx,5,7,9,2\n', ['Shop', 'East in', 'East out', 'West in', 'West out'], [['x', 5, 7, 9, 2]]],
    ['ip\n192.168.100.200\n', ['ip'], [['192.168.100.200']]],
    ['Source:,ERP\nRows:,2\nk,n\na,1\nb,2\nc,3\n', ['k', 'n'], [['a', 1], ['b', 2], ['c', 3]]],
    ['k,n\na,5\na Total,5\nb,2\nb Total,2\nGrand Total,7\n', ['k', 'n'], [['a', 5], ['b', 2]]],
    ['a,b\n', ['a', 'b'], []],
    ['`x`); DROP,rowid\ntrue,7\n', ['`x`); DROP', 'rowid'], [[1, 7]]],
    ['at\n1/31/2024 1:05 PM\n', ['at'], [['2024-01-31 13:05:00']]],
    ['{"a":1,"b":{"c":[2]}}\n\n{"id":1234567890123456789,"a":null}\n', ['a', 'b', 'id'], [[1, '{"c":[2]}', null], [null, null, 1234567890123456789n]]],
    ['[\n {"a": 1.5},\n {"a": "2"}\n]', ['a'], [[1.5], [2]]],
  ])('%j', async ([text, columns, rows]) => {
    expect(await askText(text, 'SELECT * FROM t')).toMatchObject({ columns, rows });
  });

  test('a rowid is the line, also where a quoted cell spans the pieces that are parsed', async () => {
    const text = `k,n\n${'a,1\n'.repeat(16_000)}"${'long\n'.repeat(30_000)}",2\nz,3\n`;
    const { rows } = await askText(text, 'SELECT rowid, length(k) FROM t WHERE n > 1');
    expect(rows).toEqual([
      [16_002, 149_999],
      [46_003, 1],
    ]);
  });

  test('the last row of a long table can change how a column is read', async () => {
    const text = `n;d;zip\n${'1.000;01/02/2024;10115\n'.repeat(2500)}0,5;13/02/2024;00731\n`;
    const { rows } = await askText(text, 'SELECT sum(n), min(d), min(zip), count(*) FROM t');
    expect(rows).toEqual([[2_500_000.5, '2024-02-01', '00731', 2501]]);
  });

  test('a line that is not JSON is named', async () => {
    expect((await askText('{"a":1}\n{"a":\n', 'SELECT 1', '', 'a.jsonl')).error.message).toContain('Line 2');
  });
});
