import initSqlJs from 'sql.js';
import { describe, expect, test } from 'vitest';
import { askText, tables } from './support.ts';

const column = async (text, sql, hints) => (await askText(text, sql, hints)).rows.flat();

async function database(sql) {
  const { rows, ask } = tables({ 'a.db': Buffer.from(new (await initSqlJs()).Database().run(sql).export()) });
  return { rows: async (query) => (await rows('a.db', query)).flat(), ask: (query) => ask('a.db', query) };
}

describe('years of two digits', () => {
  const BORN = 'name,born\nAnn,3/14/68\nBob,12/25/99\nCy,28-May-15\n';

  test('one that would lie far ahead is not guessed', async () => {
    const { error } = await askText(BORN, 'SELECT max(born) FROM t');
    expect(error.message).toContain('"3/14/68" (line 2)');
    expect(error.resolution).toContain('years=');
    expect(await column(BORN, 'SELECT born FROM t', 'years=1930')).toEqual(['1968-03-14', '1999-12-25', '2015-05-28']);
    expect(await column(BORN, 'SELECT born FROM t', 'years=2000')).toEqual(['2068-03-14', '2099-12-25', '2015-05-28']);
  });

  test('for others, a note gives the century', async () => {
    const { rows, notes } = await askText('d,n\n1/31/99,1\n1/31/24,2\n', 'SELECT d FROM t');
    expect(rows.flat()).toEqual(['1999-01-31', '2024-01-31']);
    expect(notes).toEqual([expect.stringContaining('is read as 1999-01-31')]);
  });
});

test('a lone year names a column if its row is unlike the others', async () => {
  const rows = (value) => Array.from({ length: 12 }, (_, at) => `Place ${at},${value(at)}\n`).join('');
  const shape = async (text) => {
    const [{ rowCount, columns }] = await askText(text);
    return [rowCount, columns[1].name];
  };
  expect(await shape(`State,2022\n${rows((at) => at + 0.25)}`)).toEqual([12, '2022']);
  expect(await shape(`state,2022\n${rows((at) => at)}`)).toEqual([12, '2022']);
  expect(await shape(`Rent,2000\n${rows((at) => at)}`)).toEqual([13, 'column2']);
});

test.for([
  ['x,k\n1E5,a\n12E10,b\n', ['1E5', '12E10']],
  ['x,k\n1E+05,a\n1.5E3,b\n', [100_000, 1500]],
  ['x,k\n$5.00,a\n $ -   ,b\n($4.00),c\n', [5, 0, -4]],
  ['x,k\n"=""00123""",a\n="00456",b\n', ['00123', '00456']],
])('cells as exports write them: %j', async ([text, values]) => {
  expect(await column(text, 'SELECT x FROM t')).toEqual(values);
});

test.for(['{"n":{"0":1,"1":2},"k":{"0":"x","1":"y"}}', '{"columns":["n","k"],"index":[0,1],"data":[[1,"x"],[2,"y"]]}'])(
  'a frame as pandas saves it: %s',
  async (json) => {
    expect((await askText(json, 'SELECT n, k FROM t', undefined, 'a.json')).rows.flat()).toEqual([1, 'x', 2, 'y']);
  },
);

test('a note names the list that the rows come from', async () => {
  const { notes } = await askText('{"total":90,"items":[{"n":1}]}', 'SELECT count(*) FROM t', undefined, 'a.json');
  expect(notes).toEqual(['the rows are those of "items"']);
});

describe('a condition', () => {
  const ORDERS = `id,day,paid,price,share,zip,city,at,sent
1,01/13/2023,TRUE,$5.00,10%,02134,Zürich,2024-01-01T08:00:00,yes
2,02/03/2024,FALSE,"$1,200.00",50%,90210,ZÜRICH,2024-01-01T12:00:00,no
3,02/14/2024,TRUE,$30.00,75%,10001,Évry,2024-01-02T08:00:00,Y
`;

  test.for([
    ["day = '01/13/2023'", [1]],
    ["day > '02/03/2024'", [3]],
    ["day NOT BETWEEN '1/1/2024' AND '10 Feb 2024'", [1, 3]],
    ["'02/03/2024' <> t.day", [1, 3]],
    ["day IN ('02/03/2024', '2024-02-14')", [2, 3]],
    ["at > '2024-01-01 10:00'", [2, 3]],
    ["paid = 'TRUE'", [1, 3]],
    ["paid IS NOT 'true'", [2]],
    ["price > '$10'", [2, 3]],
    ["price = '1,200.00'", [2]],
    ["share >= '50%'", [2, 3]],
    ['zip = 02134', [1]],
    ['zip NOT IN (02134, 90210)', [3]],
    ["strftime('%Y', day) = 2024", [2, 3]],
    ["strftime('%m', day) IN (1, 12)", [1]],
    ["strftime('%m', day) = '02'", [2, 3]],
    ['substr(city, 1, 1) <> 5', [1, 2, 3]],
    ["CAST(at AS DATE) = '2024-01-01'", [1, 2]],
    ['CAST(day AS INTEGER) = 2023', [1]],
    ["lower(city) = 'zürich'", [1, 2]],
    ["city LIKE 'év%'", [3]],
    ["city NOT LIKE '%ü%' AND sent", [3]],
    ['sent', [1, 3]],
    ['NOT sent', [2]],
    ['(sent OR id = 2) AND NOT (sent)', [2]],
    ['sent IS FALSE', [2]],
    ['iif(sent, 0, 1)', [2]],
    ['CASE WHEN sent THEN 0 ELSE 1 END', [2]],
    ["CASE city WHEN 'Évry' THEN 1 END", [3]],
    ["city BETWEEN 'A' AND 'Zz' OR city IS NOT city OR city NOT NULL AND 0", []],
    ["NOT EXISTS (SELECT 1 FROM t u WHERE u.id > t.id) AND city NOT LIKE ('x')", [3]],
  ])('%s', async ([condition, ids]) => {
    expect(await column(ORDERS, `SELECT id FROM t WHERE ${condition} ORDER BY id`)).toEqual(ids);
  });

  test('is refused if it can mean two things', async () => {
    const refusal = async (condition) => (await askText(ORDERS, `SELECT id FROM t WHERE ${condition}`)).error.message;
    expect(await refusal('city')).toContain('neither true nor false: "Zürich"');
    expect((await askText('d,n\n2024-01-02,1\n', "SELECT n FROM t WHERE d = '01/02/2024'")).error.resolution).toBe(
      "Write '2024-02-01' or '2024-01-02'.",
    );
  });

  test('leaves alone a value that the query gave the name of a column', async () => {
    const sql = "SELECT id FROM (SELECT id, strftime('%d.%m.%Y', day) AS day FROM t) WHERE day = '13.01.2023'";
    expect(await column(ORDERS, sql)).toEqual([1]);
  });
});

describe('in a database', () => {
  test('a year in quotes is compared with dates as text', async () => {
    const { rows } = await database(
      "CREATE TABLE a (d DATETIME); INSERT INTO a VALUES ('2022-05-01 10:00:00'), ('2023-05-01'), ('2024-05-01')",
    );
    expect(await rows("SELECT count(*) FROM a WHERE d >= '2023'")).toEqual([2]);
    expect(await rows("SELECT d FROM a WHERE d BETWEEN '2023' AND '2024'")).toEqual(['2023-05-01']);
  });

  test('a generated column does not take text for zero', async () => {
    const { rows, ask } = await database(`
      CREATE TABLE a (more AS ("twice" + 1) STORED, n DECIMAL(9, 2), "twice" INT GENERATED ALWAYS AS (n * 2));
      INSERT INTO a (n) VALUES (10), ('ask'), (30);
      CREATE VIEW v AS SELECT more FROM a;
      CREATE TABLE b (d, year AS (CAST(d AS INTEGER)));
      INSERT INTO b VALUES ('2024-05-01')`);
    expect(await rows('SELECT avg(twice), min(more), count(n) FROM a')).toEqual([40, 21, 3]);
    expect(await rows('SELECT * FROM v')).toEqual([21, null, 61]);
    expect((await ask('SELECT twice FROM a')).notes.join()).toContain('"ask"');
    expect(await rows('SELECT rowid, year FROM b')).toEqual([1, 2024]);
  });
});

describe('times with offsets', () => {
  const LOG = 'n,at\n1,2024-03-01T01:00:00+09:00\n2,2024-02-29T20:00:00Z\n3,2024-02-29T18:30:00-05:00\n';

  test('sort and compare as instants', async () => {
    expect(await column(LOG, 'SELECT n FROM t ORDER BY at')).toEqual([1, 2, 3]);
    const { rows, notes } = await askText(LOG, 'SELECT min(at), max(at) FROM t');
    expect(rows).toEqual([['2024-02-29T16:00:00Z', '2024-02-29T23:30:00Z']]);
    expect(notes.join()).toContain('in UTC');
    expect(await column(LOG, "SELECT n FROM t WHERE at = '2024-03-01T01:00:00+09:00'")).toEqual([1]);
    expect(await column(LOG, "SELECT n FROM t WHERE at > '2024-02-29 22:00+02:00'")).toEqual([3]);
    expect(await column(LOG, 'SELECT at FROM t LIMIT 1', 'text=at')).toEqual(['2024-03-01T01:00:00+09:00']);
  });

  test('in any spelling, across columns, and far down', async () => {
    const spelt =
      'n,at\n3,2024-01-01T10:00:00.5Z\n2,2024-01-01 12:00:00+02\n1,2024-01-01T15:29+0530\n4,2024-01-01 10:01 UTC\n';
    expect(await column(spelt, 'SELECT n FROM t ORDER BY at')).toEqual([1, 2, 3, 4]);
    const flight = 'off,down\n2024-01-01T10:00+01:00,2024-01-01T09:30-05:00\n';
    expect(await column(flight, 'SELECT down > off FROM t')).toEqual([1]);
    const late = `n,at\n${'1,2024-01-01T10:00+01:00\n'.repeat(2100)}2,2024-01-01T10:30+02:00\n`;
    expect(await column(late, 'SELECT min(at), max(at) FROM t')).toEqual(['2024-01-01T08:30Z', '2024-01-01T09:00Z']);
  });

  test('one offset stays, and so does a span of time', async () => {
    const local = 'n,at\n1,2024-01-01T10:00:00+02:00\n2,2024-01-01T12:00:00+02:00\n';
    expect(await column(local, "SELECT at FROM t WHERE at > '2024-01-01T09:00Z'")).toEqual([
      '2024-01-01T12:00:00+02:00',
    ]);
    const slots = ['2024-01-01 09:00-10:00', '2024-01-01 10:00-11:30'];
    expect(await column(`slot\n${slots.join('\n')}\n`, 'SELECT slot FROM t')).toEqual(slots);
  });
});

test('JSON strings keep a last zero that tells them apart, and prices stay numbers', async () => {
  const ask = async (key, values, sql = `SELECT ${key} FROM t`) =>
    (await askText(JSON.stringify(values.map((value) => ({ [key]: value }))), sql, undefined, 'a.json')).rows.flat();
  for (const values of [
    ['1.10', '1.1'],
    ['1.9', '1.10'],
    ['1', '1.0'],
  ])
    expect(await ask('x', values)).toEqual(values);
  expect(await ask('appVersion', ['1.10', '1.11'])).toEqual(['1.10', '1.11']);
  expect(await ask('x', ['1.10', '1.1'], "SELECT count(*) FROM t WHERE x = '1.1'")).toEqual([1]);
  expect(await ask('x', ['12.50', '7.5'], 'SELECT sum(x) FROM t')).toEqual([20]);
  expect(await ask('x', ['12.50', '9.25', '3'], 'SELECT sum(x), max(x) FROM t')).toEqual([24.75, 12.5]);
  expect(await ask('price', ['12.50', '7.5'], 'SELECT sum(price), max(price) FROM t')).toEqual([20, 12.5]);
});

test('a list under one heading keeps its commas and its first row', async () => {
  for (const lines of [
    ['Name', 'Smith, John', 'Doe, Jane'],
    ['Name', 'Smith,John', 'Doe,Jane'],
    ['Kunde', 'Cher', 'Smith, John', 'Prince', 'Doe, Jane, Jr.'],
    ['Address', '1 Main St, Salem, 01970', '2 High St, Troy, 12180'],
    ['Tags', 'red; blue', 'green; red'],
  ])
    expect(await column(`${lines.join('\r\n')}\r\n`, `SELECT ${lines[0]} FROM t`)).toEqual(lines.slice(1));
  for (const text of [
    'Staff\nName, Town\nAnn, Rome',
    'Staff\nWho, Age\nAnn, 3\n',
    'Staff\nWho,Town\nAnn,Rome',
    'Staff\n\nWho, Town\nAnn, Rome',
  ])
    expect((await column(text, 'SELECT * FROM t'))[0]).toBe('Ann');
});
