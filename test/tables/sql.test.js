import fs from 'node:fs';
import fc from 'fast-check';
import initSqlJs from 'sql.js';
import { expect, test } from 'vitest';
import { askText, tables } from './support.ts';

const DIRTY = 'name,amount\na,10\nb,ask\nc,30\nd,n/a\n';

test.for([
  ['sum(amount), avg(amount), total(amount), min(amount), max(amount), median(amount)', [40, 20, 40, 10, 30, 20]],
  ['avg(amount * 1), avg(amount + 0), avg(-amount), avg(amount / 1), avg(amount % 7)', [20, 20, -20, 20, 2.5]],
  [
    'avg(CAST(amount AS REAL)), avg(CAST(amount AS DECIMAL(9, 2))), avg(abs(amount)), avg(round(amount))',
    [20, 20, 20, 20],
  ],
  ['sum(amount > 20), sum(amount < 20), sum(amount = 0), sum(amount NOT BETWEEN 0 AND 20)', [1, 1, 0, 1]],
  ["sum(name), avg(name), max(name + 1), max(CAST(name AS INT)), max('x' * 2)", [null, null, null, null, null]],
  ['avg(DISTINCT amount) FILTER (WHERE 1), avg(CASE WHEN 1 THEN amount END)', [20, 20]],
])('text is never taken for zero: %s', async ([list, row]) => {
  const { rows, notes } = await askText(DIRTY, `SELECT ${list} FROM t`);
  expect(rows).toEqual([row]);
  expect(notes.join('\n')).toContain('was taken as NULL, not as 0');
});

test('nor through a subquery, a window or a format', async () => {
  const { rows } = tables({ 'a.csv': DIRTY });
  expect(await rows('a.csv', 'WITH total(x) AS (SELECT amount FROM t) SELECT avg(x) FROM total')).toEqual([[20]]);
  expect(await rows('a.csv', 'SELECT avg(amount) OVER w FROM t WINDOW w AS () LIMIT 1')).toEqual([[20]]);
  expect(await rows('a.csv', 'SELECT name FROM t WHERE amount > (SELECT avg(amount) FROM t)')).toEqual([['c']]);
  expect(await rows('a.csv', "SELECT printf('%s: %.2f', name, amount) FROM t LIMIT 2")).toEqual([['a: 10.00'], [null]]);
});

test('a column with other cells says so, and keeps their text', async () => {
  const { rows, notes } = await askText(DIRTY, 'SELECT amount FROM t');
  expect(rows.flat()).toEqual([10, 'ask', 30, null]);
  expect(notes).toEqual([expect.stringContaining('"ask" (line 3)'), expect.stringContaining('"n/a" (line 5)')]);
});

test('two currencies are not added', async () => {
  const { rows, notes } = await askText('k,n\na,$5\nb,€7\n', 'SELECT sum(n) FROM t');
  expect(rows).toEqual([[null]]);
  expect(notes[0]).toContain('mixes $ and €');
});

test('sums, differences and products of money are those of exact decimals', async () => {
  const cents = fc.sample(fc.integer({ min: -1e9, max: 1e9 }), { seed: 15, numRuns: 3000 });
  const lines = cents.map((amount, at) => `${at % 300},${(amount / 100).toFixed(2)},${(at % 7) + 1}\n`);
  const expected = Array.from({ length: 300 }, (_, group) => {
    const sum = (weight) => cents.reduce((all, each, at) => (at % 300 === group ? all + each * weight(at) : all), 0);
    return [
      sum(() => 1) / 100,
      sum((at) => (at % 7) + 1) / 100,
      (sum(() => 1) * 119) / 10_000,
      0.01,
      sum(() => 1) / 1000,
    ];
  });
  const sql = 'SELECT sum(x), sum(x * n), sum(x) * 1.19, sum(x) + 0.01 - sum(x), avg(x) FROM t GROUP BY g ORDER BY g';
  expect((await askText(`g,x,n\n${lines.join('')}`, sql)).rows).toEqual(expected);
});

test('on numbers, a guarded query gives what SQLite gives', async () => {
  const { expression } = fc.letrec((tie) => ({
    expression: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('a', 't.b', '"end"', '[like]', '2', '0', '0.5', 'NULL', '9223372036854775807', "'3'", '0x10'),
      fc
        .tuple(tie('expression'), fc.constantFrom(...'+ - * % & | << = AND OR IS'.split(' ')), tie('expression'))
        .map((parts) => parts.join(' ')),
      fc
        .tuple(
          fc.constantFrom(
            '($)',
            '- $',
            'coalesce($, 1)',
            'CASE WHEN a THEN $ END',
            '(SELECT $)',
            'CAST($ AS INT)',
            '(a IN ($))',
            '$ /* ; */',
            '(NOT $)',
          ),
          tie('expression'),
        )
        .map(([form, inner]) => form.replace('$', inner)),
    ),
  }));
  const plain = new (await initSqlJs()).Database();
  plain.run('CREATE TABLE t (a INTEGER, b REAL, "end" INTEGER, "like" INTEGER); INSERT INTO t VALUES (7, 2.5, -3, 4)');
  const { rows } = tables({ 'a.csv': 'a,b,end,like\n7,2.5,-3,4\n' });
  for (const each of fc.sample(expression, { seed: 15, numRuns: 400 })) {
    const sql = `SELECT quote(${each}), ${each} AS x FROM t`;
    const [[expected]] = plain.exec(sql)[0].values;
    expect((await rows('a.csv', sql))[0][0].replace(/^-0\.0$/, '0.0'), sql).toBe(expected.replace(/^-0\.0$/, '0.0'));
  }
});

test('nothing writes, and nothing reaches the disk', async () => {
  const { ask, rows, root } = tables({ 'a.csv': 'n\n1\n', 'b.db': '' });
  for (const sql of [
    'DELETE FROM t',
    'WITH x AS (SELECT 1) DELETE FROM t',
    'WITH x AS (SELECT 1) UPDATE t SET n = 2 RETURNING n',
    '/* */ PRAGMA query_only = OFF',
    'EXPLAIN PRAGMA query_only = OFF',
    'SELECT 1; DROP TABLE t',
    `ATTACH '${root}/b.db' AS b`,
    `VACUUM INTO '${root}/c.db'`,
    `SELECT load_extension('${root}/b.db')`,
    `SELECT readfile('${root}/a.csv')`,
    'SELECT * FROM pragma_query_only(0)',
    'WITH x AS (SELECT 1) INSERT INTO t VALUES (5)',
  ])
    expect((await ask('a.csv', sql)).error?.code, sql).toBe('INVALID_PARAMS');
  expect(await rows('a.csv', "SELECT n, ';' FROM t; -- the end")).toEqual([[1, ';']]);
  expect(fs.readdirSync(root).sort()).toEqual(['a.csv', 'b.db']);
});

test('a misspelt name is an error that lists the right ones, in double quotes too', async () => {
  expect((await askText(DIRTY, 'SELECT "amout" FROM t')).error.resolution).toContain('"amount", "name"');
  expect((await askText(DIRTY, 'SELECT * FROM a')).error.resolution).toBe('The tables are "t".');
});

test('an endless result, a query that eats memory and a cancelled one all end, and the next works', async () => {
  const { ask, rows, reader } = tables({ 'a.csv': DIRTY });
  const endless = 'WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r)';
  expect((await ask('a.csv', `${endless} SELECT zeroblob(9000) FROM r`)).error.message).toContain('limit of 32 MiB');
  expect((await ask('a.csv', `${endless} SELECT zeroblob(9000000), n FROM r ORDER BY -n`)).error.message).toContain(
    'memory',
  );
  const signal = AbortSignal.timeout(300);
  await expect(reader.queryTable('a.csv', `${endless} SELECT max(n) FROM r`, { signal })).rejects.toMatchObject({
    code: 'CANCELLED',
  });
  expect(await rows('a.csv', 'SELECT count(*) FROM t')).toEqual([[4]]);
});
