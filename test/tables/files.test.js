import fs from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import * as XLSX from '@e965/xlsx';
import initSqlJs from 'sql.js';
import { describe, expect, test } from 'vitest';
import { ZipFile } from 'yazl';
import { connect, scratch } from '../support/harness.ts';
import { has } from '../support/needs.ts';
import { tables } from './support.ts';

// Python's sqlite3 made these, and they were copied while it had them open. The database has one row, of 1, and the
// log two more transactions, of 10 and 100. Pages are 512 bytes.
const [LIVE, LOG] = ['live.db', 'live.db-wal'].map((name) =>
  fs.readFileSync(new URL(`samples/${name}`, import.meta.url)),
);
const SUM = 'SELECT sum(amount) FROM t';
/** Longer than the time within which a timestamp proves nothing. */
const settle = () => setTimeout(80);

async function database(sql) {
  const made = new (await initSqlJs()).Database();
  return Buffer.from(made.run(sql).export());
}

function zip(files) {
  const archive = new ZipFile();
  for (const [name, bytes] of Object.entries(files)) archive.addBuffer(bytes, name);
  archive.end();
  return buffer(archive.outputStream);
}

function workbook(bookType, sheets) {
  const book = XLSX.utils.book_new();
  for (const [name, rows] of Object.entries(sheets))
    XLSX.utils.book_append_sheet(book, XLSX.utils.aoa_to_sheet(rows), name);
  return XLSX.write(book, { type: 'buffer', bookType });
}

describe('spreadsheets', () => {
  const cell = (v, z) => ({ t: 'n', v, z });
  const day = (number) => ({ t: 'd', v: new Date(Date.UTC(2024, 1, number)), z: 'yyyy\\-mm\\-dd' });
  const SALES = [
    ['Sales'],
    [],
    ['day', 'zip', 'amount'],
    [day(1), cell(731, '00000'), cell(1.005, '0.00')],
    [day(2), cell(10_115, '00000'), cell(0.1 + 0.2, '0.00')],
    ['Total', null, 1.305],
  ];

  test.for(['xlsx', 'xls', 'xlsb', 'ods'])('%s gives exact values, dates and sheets by name', async (type) => {
    const towns = [
      ['zip', 'town'],
      ['00731', 'Ponce'],
    ];
    const { rows, reader } = tables({ [`a.${type}`]: workbook(type, { 'Q1 sales': SALES, Empty: [], Towns: towns }) });
    expect(await rows(`a.${type}`, 'SELECT day, amount FROM "Q1 sales"')).toEqual([
      ['2024-02-01', 1.005],
      ['2024-02-02', 0.3],
    ]);
    expect((await reader.queryTable(`a.${type}`)).map(({ name, rowCount }) => [name, rowCount])).toEqual([
      ['Q1 sales', 2],
      ['Towns', 1],
    ]);
    expect(await rows(`a.${type}`, 'SELECT town FROM t', 'sheet=towns')).toEqual([['Ponce']]);
    if (type !== 'ods')
      expect(await rows(`a.${type}`, 'SELECT town FROM "Q1 sales" JOIN towns USING (zip)')).toEqual([['Ponce']]);
  });

  test('a web page or tab-separated text that is named .xls', async () => {
    const page = '<table><tr><th>k</th><th>amount</th></tr><tr><td>a</td><td>1.234,50</td></tr></table>';
    const { rows } = tables({ 'a.xls': page, 'b.xls': 'k\tamount\na\t2\n' });
    expect([await rows('a.xls', SUM), await rows('b.xls', SUM)]).toEqual([[[1234.5]], [[2]]]);
  });
});

describe('SQLite', () => {
  test('tables and views go by name, values are exact, and text is not zero in a view either', async () => {
    const file = await database(`CREATE TABLE a (n INTEGER, b BLOB); CREATE TABLE b (n REAL);
      INSERT INTO a VALUES (9007199254740993, x'00ff'); INSERT INTO b VALUES (2), (4), ('');
      CREATE VIEW mean AS SELECT avg(n), "old style" FROM b`);
    const { rows, ask } = tables({ 'any name': file });
    expect(await rows('any name', 'SELECT * FROM a')).toEqual([[9007199254740993n, new Uint8Array([0, 255])]]);
    expect(await rows('any name', 'SELECT * FROM mean')).toEqual([[3, 'old style']]);
    expect(await ask('any name', 'SELECT max(n) FROM b')).toMatchObject({ rows: [[4]], notes: { length: 2 } });
    expect((await ask('any name', 'WITH x AS (SELECT 1) DELETE FROM b')).error.message).toContain('read-only');
  });

  test('the answer has every committed transaction of the write-ahead log, as that changes', async () => {
    const { rows, root } = tables({ 'a.db': LIVE });
    const damaged = Buffer.from(LOG).fill(1, LOG.length - 9);
    for (const [log, sum] of [
      [undefined, 1],
      [LOG, 111],
      [damaged, 11],
      [LOG.subarray(0, -1), 11],
      [LOG.subarray(0, 600), 1],
      ['', 1],
    ]) {
      if (log !== undefined) fs.writeFileSync(join(root, 'a.db-wal'), log);
      await settle();
      expect(await rows('a.db', SUM)).toEqual([[sum]]);
    }
    expect(fs.readFileSync(join(root, 'a.db'))).toEqual(LIVE);
  });

  test('the log is found through a link to the database, in an archive, and compressed', async () => {
    const files = { 'a.db': LIVE, 'a.db-wal': LOG };
    const { rows, root } = tables({
      ...files,
      'a.zip': await zip(files),
      'b.db.gz': gzipSync(LIVE),
      'b.db-wal.gz': gzipSync(LOG),
    });
    const paths = ['a.zip/a.db', 'b.db.gz'];
    if (has('symbolic links')) paths.push(fs.symlinkSync('a.db', join(root, 'link.db')) ?? 'link.db');
    for (const path of paths) expect(await rows(path, SUM), path).toEqual([[111]]);
  });

  test('a hot journal is refused, also once the database is loaded, and a spent one is not', async () => {
    const { ask, root } = tables({
      'a.db': await database('CREATE TABLE x (amount); INSERT INTO x VALUES (5)'),
      'a.db-journal': Buffer.alloc(512),
    });
    await settle();
    expect((await ask('a.db', SUM)).rows).toEqual([[5]]);
    fs.writeFileSync(join(root, 'a.db-journal'), Buffer.from('d9d505f920a163d700000001', 'hex'));
    expect((await ask('a.db', SUM)).error.message).toContain('unfinished transaction');
  });

  test('a log that policy denies gives the same refusal whether it is there or not', async () => {
    const { ask, root } = tables({ 'a.db': LIVE }, { denied_paths: ['**/*-wal'] });
    const absent = (await ask('a.db', SUM)).error.toJSON();
    fs.writeFileSync(join(root, 'a.db-wal'), LOG);
    expect((await ask('a.db', SUM)).error.toJSON()).toEqual(absent);
    expect(absent).toMatchObject({ code: 'PERMISSION_DENIED', message: expect.stringContaining('"-wal"') });
  });
});

test('compressed files and members of archives are tables, and other files are refused by their kind', async () => {
  const csv = 'k,amount\na,1.5\nb,2\n';
  const book = workbook('xlsx', { S: [['amount'], [3.5]] });
  const { rows, ask } = tables({
    'a.csv.gz': gzipSync(csv),
    'a.zip': await zip({ 't.xlsx': book }),
    'cut.csv.gz': gzipSync(csv.repeat(5000)).subarray(0, -40),
    'cut.db': LIVE.subarray(0, 600),
    'empty.csv': '',
    'a.bin': Buffer.from([0, 1, 2, 0, 255, 0, 0, 7]),
  });
  expect([await rows('a.csv.gz', SUM), await rows('a.zip/t.xlsx', SUM)]).toEqual([[[3.5]], [[3.5]]]);
  const causes = {
    'a.zip': /archive/,
    'cut.csv.gz': /damaged|cut/,
    'cut.db': /damaged/,
    'empty.csv': /empty/,
    'a.bin': /not a CSV/,
  };
  for (const [path, cause] of Object.entries(causes))
    expect((await ask(path, SUM)).error?.message, path).toMatch(cause);
});

test('a write is seen at once, even one that keeps the size and the time', async () => {
  const { rows, root } = tables({ 'a.csv': '' });
  for (let amount = 1; amount < 10; amount++) {
    fs.writeFileSync(join(root, 'a.csv'), `amount\n${amount}\n`);
    fs.utimesSync(join(root, 'a.csv'), 1e9, 1e9);
    if (amount % 3 === 0) await settle();
    expect(await rows('a.csv', SUM)).toEqual([[amount]]);
  }
});

describe('the tool', () => {
  test('describes a table, and gives rows in which text stays text', async () => {
    const server = await connect([
      scratch({ 'a.csv': 'zip,Unit price,note\n007,1.50,"a\tb\nnext cursor: x"\n010,,NULL\n' }),
    ]);
    const rows = '"007"\t1.5\t"a\\tb\\nnext cursor: x"\n"010"\tNULL\t"NULL"';
    expect((await server.ok('query_table', { path: 'a.csv' })).text).toBe(
      `table t: 2 rows\nzip text\t"Unit price" real\tnote text\n${rows}`,
    );
    expect(await server.ok('query_table', { path: 'a.csv', sql: 'SELECT * FROM t' })).toMatchObject({
      text: `zip\tUnit price\tnote\n${rows}`,
      notes: '',
    });
    const { tools } = await server.client.listTools();
    expect(JSON.stringify(tools.find(({ name }) => name === 'query_table')).length).toBeLessThan(600);
  });

  test('pages join to the whole result, and a cursor does not outlive the file', async () => {
    const lines = Array.from({ length: 200 }, (_, n) => `${n}\tw${'é'.repeat(n % 50 === 7 ? 900 : n % 9)}`);
    const root = scratch({ 'a.tsv': `n\tword\n${lines.join('\n')}\n` });
    const server = await connect([root, '--max-reply-bytes', '512']);
    const args = { path: 'a.tsv', sql: 'SELECT * FROM t ORDER BY random()' };
    const pages = await server.pages('query_table', args);
    expect(
      pages
        .map(({ text }) => text)
        .join('')
        .split('\n')
        .sort(),
    ).toEqual(['n\tword', ...lines].sort());
    expect(pages[0].notes).toContain('200 rows in all');
    fs.appendFileSync(join(root, 'a.tsv'), '200\tx\n');
    expect((await server.call('query_table', { ...args, cursor: pages[0].cursor })).error.code).toBe('CONFLICT');
  });
});
