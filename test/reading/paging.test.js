import fs from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { office } from '../documents/builders.js';
import { connect, populate, scratch } from '../support/harness.ts';
import { budgetOf, encode, grepModel, joined, numbered, pagesWithin, SAMPLES } from './support.ts';

const BUDGETS = [512, ...fc.sample(fc.integer({ min: 513, max: 3000 }), { seed: 1, numRuns: 2 })];
const check = (numRuns, seed, ...property) =>
  fc.assert(fc.asyncProperty(...property), { numRuns, seed, endOnFailure: true });
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });

const textFile = (maxRepeats) =>
  fc
    .record({
      sample: fc.constantFrom(...SAMPLES),
      ending: fc.constantFrom('\n', '\r\n', '\r'),
      closed: fc.boolean(),
      shapes: fc.array(fc.tuple(fc.constantFrom(0, 0, 1, 1, maxRepeats), fc.constantFrom('', '', ' hit')), {
        maxLength: 30,
        size: 'max',
      }),
    })
    .map(({ sample, ending, closed, shapes }) => {
      const lines = [sample.prose, ...shapes.map(([repeats, end]) => sample.prose.repeat(repeats) + end), sample.prose];
      const text = lines.join(ending) + (closed ? ending : '');
      return { lines, text, bytes: encode(text, sample) };
    });

const name = fc
  .tuple(
    fc.constantFrom('a', 'a-', 'a.b', 'z z', 'é', '請', '😀'),
    fc.constantFrom(1, 2, process.platform === 'win32' ? 3 : 50),
  )
  .map(([part, repeats]) => part.repeat(repeats));
const tree = fc
  .array(fc.tuple(fc.array(name, { maxLength: 2 }), name, textFile(8)), { minLength: 4, maxLength: 9 })
  .map((files) => new Map(files.map(([folders, leaf, file]) => [[...folders, `${leaf}.txt`].join('/'), file])));

/** Every entry below `dir`, a folder's own before those of its folders. */
function walk(dir, prefix = '') {
  const entries = fs
    .readdirSync(join(dir, prefix))
    .sort()
    .map((leaf) => {
      const stats = fs.statSync(join(dir, prefix, leaf));
      return { path: prefix + leaf + (stats.isDirectory() ? '/' : ''), folder: prefix, stats };
    });
  return [...entries, ...entries.flatMap(({ path }) => (path.endsWith('/') ? walk(dir, path) : []))];
}

/** A search that runs out of time says so in its first payload, and cannot know which line is its last. */
const results = (pages) =>
  joined(pages)
    .replace(/^The search is incomplete.*\n|^No matches\.$/, '')
    .replace(/\n$/, '');

describe.each(BUDGETS)('with a budget of %i bytes', (budget) => {
  test('pages of files join to their text, bytes, lines and diff', async () => {
    const dir = scratch();
    const fj = await connect([dir], budgetOf(budget));
    const whole = async (tool, args) => joined(await pagesWithin(fj, budget, tool, args));
    const range = fc.record({
      start: fc.nat(),
      length: optional(fc.nat(20)),
      tail: optional(fc.nat(40)),
      line_numbers: fc.boolean(),
    });
    await check(9, budget, textFile(25), textFile(3), range, async (a, b, { start, length, tail, line_numbers }) => {
      populate(dir, { a: a.bytes, b: b.bytes });
      expect(await whole('read_file', { path: 'a' })).toBe(a.text);
      expect(await whole('read_file', { path: 'b', encoding: 'base64' })).toBe(b.bytes.toString('base64'));
      expect(await whole('read_files', { paths: ['b', 'a'] })).toBe(`==> b <==\n${b.text}\n==> a <==\n${a.text}`);
      const start_line = 1 + (start % a.lines.length);
      const end_line = length === undefined ? undefined : start_line + length;
      const lines = a.lines.map((line, index) => (line_numbers ? `${index + 1}: ${line}` : line));
      expect(await whole('read_lines', { path: 'a', start_line, end_line, tail, line_numbers })).toBe(
        (tail ? lines.slice(-tail) : lines.slice(start_line - 1, end_line)).join('\n'),
      );
      const [before, after] = [a, b].map((file) => `${file.lines.join('\n')}\n`);
      populate(dir, { before, after: `${after}new\n` });
      expect(applyPatch(before, await whole('diff_files', { from: 'before', to: 'after' }))).toBe(`${after}new\n`);
    });
  });

  test('pages of a document and of the roots join up', async () => {
    const paragraphs = Array.from({ length: 150 }, (_, index) => `請求書 😀 ${index}`);
    const body = paragraphs.map((text) => `<p><r><t>${text}</t></r></p>`).join('');
    const dir = scratch({ 'a.docx': office('word/document.xml', `<document><body>${body}</body></document>`) });
    const roots = [dir, ...Array.from({ length: 12 }, (_, index) => join(dir, `é${index}`))];
    const fj = await connect(roots, budgetOf(budget));
    expect(joined(await pagesWithin(fj, budget, 'read_file', { path: 'a.docx' })).trimEnd()).toBe(
      paragraphs.join('\n'),
    );
    const listed = JSON.parse(joined(await pagesWithin(fj, budget, 'roots_list', {})));
    expect(listed.roots.map(({ path }) => path)).toEqual(roots);
  });
});

describe.each([
  [BUDGETS[0], 30_000],
  [BUDGETS[1], 30_000],
  [BUDGETS[0], 1],
  [32_768, 1],
])('with a budget of %i bytes and %i ms to search', (budget, timeout) => {
  async function overTrees(runs, options, assert) {
    const root = scratch();
    const fj = await connect([root, `--search-timeout-ms=${timeout}`], budgetOf(budget));
    await check(runs, budget + timeout, tree, options, async (files, chosen) => {
      for (const old of fs.readdirSync(root)) fs.rmSync(join(root, old), { recursive: true });
      populate(root, Object.fromEntries([...files].map(([path, { bytes }]) => [path, bytes])));
      await assert((tool, args) => pagesWithin(fj, budget, tool, { path: '.', ...args }), walk(root), chosen, files);
    });
  }

  test('pages of listings join up', () =>
    overTrees(8, optional(fc.integer({ min: 1, max: 9 })), async (pages, entries, max_results) => {
      const bytesIn = ({ path }) =>
        entries.reduce(
          (sum, entry) => sum + (entry.stats.isFile() && entry.path.startsWith(path) ? entry.stats.size : 0),
          0,
        );
      const keys = { name: () => 0, size: bytesIn, modified: ({ stats }) => stats.mtimeMs };
      const folders = [...new Set(entries.map(({ folder }) => folder))].sort(
        (a, b) => a.split('/').length - b.split('/').length,
      );
      for (const [sort, key] of Object.entries(keys)) {
        const expected = folders.flatMap((parent) =>
          entries.filter(({ folder }) => folder === parent).sort((a, b) => key(b) - key(a)),
        );
        const listed = results(await pages('list_directory', { recursive: true, sort })).replace(/ {2}\(.*/g, '');
        expect(listed.split('\n')).toEqual(expected.map(({ path }) => path));
      }
      const paths = entries.map(({ path }) => path);
      expect(results(await pages('search_files', { pattern: '*', max_results })).split('\n')).toEqual(
        paths.slice(0, max_results),
      );
      const data = (await pages('read_directory')).map(({ text }) => JSON.parse(text).data);
      expect(data.flatMap(({ files }) => files)).toEqual(paths.filter((path) => !path.includes('/')));
      expect(data.flatMap(({ directories }) => directories.map((leaf) => `${leaf}/`))).toEqual(
        paths.filter((path) => /^[^/]+\/$/.test(path)),
      );
    }));

  test('pages of a search of content join up', () => {
    const options = fc.record({ context_lines: fc.nat(2), max_matches: optional(fc.integer({ min: 1, max: 12 })) });
    return overTrees(3, options, async (pages, entries, chosen, files) => {
      const texts = entries.filter(({ path }) => files.has(path)).map(({ path }) => [path, files.get(path).lines]);
      for (const mode of ['lines', 'files', 'count']) {
        const args = { ...chosen, mode };
        expect(results(await pages('grep_file', { pattern: 'hit$', ...args }))).toBe(grepModel(texts, /hit$/, args));
      }
    });
  });
});

test.each([0, 2, 1000])(
  'a search that runs out of time inside a file goes on there, with %i lines of context',
  async (context_lines) => {
    const lines = Array.from({ length: 3600 }, (_, i) => `${'é'.repeat(150)} ${i > 1700 && i % 850 < 2 ? 'hit' : i}`);
    const dir = scratch({ 'a.log': encode(lines.join('\n'), { encoding: 'utf-16le', bom: true }) });
    const fj = await connect([dir, '--search-timeout-ms=1']);
    const pages = await pagesWithin(fj, 32_768, 'grep_file', { path: 'a.log', pattern: 'hit', context_lines });
    expect(results(pages)).toBe(grepModel([['a.log', lines]], /hit/, { context_lines }));
    if (context_lines === 0) expect(pages[0].text).toMatch(/^The search is incomplete/);
  },
);

test('a four-byte GB18030 character is never cut by a page', async () => {
  const text = '发😀票a😀'.repeat(400);
  const fj = await connect([scratch({ a: encode(text, { encoding: 'gb18030' }) })], budgetOf(512));
  expect(await fj.whole('read_file', { path: 'a', encoding: 'gb18030' })).toBe(text);
});

describe('cursors', () => {
  const log = numbered(300, (line) => `entry ${line} é`);
  const calls = [
    ['read_file', { path: 'a.log' }],
    ['read_files', { paths: ['a.log'] }],
    ['read_lines', { path: 'a.log', line_numbers: true }],
    ['grep_file', { path: 'a.log', pattern: 'entry' }],
  ];

  test('go on in another process, and through a log that has grown', async () => {
    const dir = scratch();
    const [one, two] = await Promise.all([connect([dir], budgetOf(1024)), connect([dir], budgetOf(1024))]);
    for (const [tool, args] of calls) {
      populate(dir, { 'a.log': log });
      const pages = [await one.ok(tool, args)];
      while (pages.at(-1).cursor) {
        fs.appendFileSync(join(dir, 'a.log'), 'entry added\n');
        pages.push(await [one, two][pages.length % 2].ok(tool, { ...args, cursor: pages.at(-1).cursor }));
      }
      expect(joined(pages)).toBe(await one.whole(tool, args));
    }
  });

  test('are refused once the file was rewritten, or by another call', async () => {
    const dir = scratch({ empty: '' });
    const fj = await connect([dir], budgetOf(1024));
    const others = [
      ['read_file', { path: 'a.log', encoding: 'base64' }],
      ['diff_files', { from: 'empty', to: 'a.log' }],
    ];
    for (const [tool, args] of [...calls, ...others]) {
      for (const changed of [`first\n${log}`, log.replace('entry', 'ENTRY'), 'short']) {
        populate(dir, { 'a.log': log });
        const { cursor } = await fj.ok(tool, args);
        populate(dir, { 'a.log': changed });
        expect((await fj.call(tool, { ...args, cursor })).error?.message, tool).toMatch(/changed/);
        expect((await fj.call('list_directory', { path: '.', cursor })).error.code).toBe('INVALID_PARAMS');
      }
    }
  });

  test('of a listing outlive the removal of what was listed', async () => {
    const names = Array.from({ length: 200 }, (_, index) => `file-${1000 + index}`);
    const dir = scratch(Object.fromEntries(names.map((leaf) => [leaf, ''])));
    const fj = await connect([dir], budgetOf(512));
    const { text, cursor } = await fj.ok('list_directory', { path: '.' });
    const seen = text.trimEnd().split('\n');
    for (const leaf of seen) fs.rmSync(join(dir, leaf));
    expect((await fj.ok('list_directory', { path: '.', cursor })).text.split('\n')[0]).toBe(names[seen.length]);
  });
});
