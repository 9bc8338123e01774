import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { mount } from '../changes/support.ts';
import { pdfOf } from '../documents/builders.js';
import { settle } from '../reading/support.ts';
import { connect, environment, populate, scratch } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { otherProgram, twins } from './support.ts';

const filesOf = (total, path) =>
  Object.fromEntries(Array.from({ length: total }, (_, n) => [path(n), `plain old text ${n}\n`]));

async function indexedTree(files, flags) {
  const root = populate(join(scratch({ 'root/base.txt': 'plain old text\n' }), 'root'), files);
  const pair = await twins(root, flags);
  await pair.build();
  const filesWith = (pattern) => pair.same({ pattern, mode: 'files' });
  return { ...pair, root, filesWith, other: otherProgram(root) };
}

test('every kind of write shows in the next search', needs('timestamps that an index can trust'), async () => {
  const { root, filesWith, other, tally, indexed, same } = await indexedTree(filesOf(8, (n) => `src/${n}.txt`));
  expect(await tally()).toEqual({
    events: 0,
    stat: 0,
    [has('inotify') ? 'events' : 'stat']: 9,
    scanned: 0,
    kept: 0,
    toRead: 0,
  });
  await other('writeAndKeepOpen', 'src/0.txt', 'through a descriptor');
  expect(await filesWith('descriptor')).toContain('src/0.txt');
  await other('writeUnseen', 'src/1.txt', 'backdated');
  expect(await filesWith('backdated')).toContain('src/1.txt');
  await other('link', 'src/2.txt', '../outside.txt');
  await other('append', '../outside.txt', 'by another name');
  expect(await filesWith('another name')).toContain('src/2.txt');
  await indexed.ok('write_file', { path: 'src/3.txt', content: 'our own change' });
  expect(await filesWith('own change')).toContain('src/3.txt');
  await other('write', 'src/4.txt', 'to be replaced');
  expect(await same({ find: 'be replaced', replace: 'x', dry_run: true }, 'replace_in_files')).toContain('src/4.txt');
  populate(join(root, '../next'), { 'base.txt': 'a swapped root', 'src/5.txt': 'a swapped root' });
  await other('swap', root, join(root, '../next'));
  expect(await filesWith('swapped root')).toMatch(/base\.txt.*src\/5\.txt/s);
});

test(
  'a write through a mapping shows, whether or not the mapping and its descriptor are still open',
  needs('inotify'),
  async () => {
    const { filesWith, other } = await indexedTree(filesOf(3, (n) => `${n}.txt`));
    await other('map', '0.txt');
    await other('close', '0.txt');
    await other('store', 'first');
    expect(await filesWith('first')).toContain('0.txt');
    await settle();
    await filesWith('first');
    // Time for the index to read the file again, if it wrongly would. This second store moves no timestamp.
    await new Promise((resolve) => setTimeout(resolve, 700));
    await other('store', 'second');
    expect(await filesWith('second')).toContain('0.txt');
    await other('map', '1.txt');
    await other('store', 'third');
    await other('unmap');
    expect(await filesWith('third')).toContain('1.txt');
    await other('map', '2.txt');
    await other('store', 'fourth');
    await other('unmap');
    await other('close', '2.txt');
    expect(await filesWith('fourth')).toContain('2.txt');
  },
);

test('a write whose event is lost in a flood shows', {
  ...needs('an inotify queue small enough to flood'),
  timeout: 180_000,
}, async () => {
  const queueLength = Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
  // A watch gives two events, and then ends.
  const flood = filesOf(queueLength / 2 + 50, (n) => `flood/${n}`);
  const { filesWith, other, tally, until } = await indexedTree({ ...flood, 'src/a.txt': 'old', 'src/b.txt': 'old' });
  await other('touchAll', 'flood');
  await other('write', 'src/a.txt', 'unheard');
  await other('write', 'src/new.txt', 'unheard');
  expect(await tally({ path: 'src' })).toMatchObject({ events: 0, stat: 1 });
  expect(await filesWith('unheard')).toMatch(/src\/a\.txt.*src\/new\.txt/s);
  await until(async () => expect(await tally({ path: 'src' })).toMatchObject({ events: 3, stat: 0 }));
});

test('a folder that is mounted over shows what it now holds', needs('mounts'), async () => {
  const { root, filesWith } = await indexedTree({ 'src/in/a.txt': 'old' });
  const point = join(root, 'src/in');
  mount(['--bind', scratch({ 'a.txt': 'mounted' })], point);
  expect(await filesWith('mounted')).toContain('src/in/a.txt');
});

test('a document is read once, and again when it changes', needs('timestamps that an index can trust'), async () => {
  const root = scratch({
    'a.pdf': pdfOf([[9, 9, 'apples']]),
    'b.pdf': pdfOf([[9, 9, 'pears']]),
    'c.txt.gz': gzipSync('plums'),
  });
  const { same, tally } = await twins(root, [], 'auto');
  await settle();
  expect(await same({ pattern: 'apples' })).toContain('a.pdf');
  expect(await tally({ pattern: 'plums' })).toEqual({ events: 0, stat: 3, scanned: 0, kept: 1, toRead: 0 });
  fs.writeFileSync(join(root, 'a.pdf'), pdfOf([[9, 9, 'grapes']]));
  expect(await same({ pattern: 'grapes' })).toContain('a.pdf');
});

test('later pages scan only what matched or has changed', needs('timestamps that an index can trust'), async () => {
  const root = scratch(filesOf(4400, (n) => `${String(n % 44).padStart(2, '0')}/${n}.txt`));
  const { indexed, lines, until } = await twins(root, ['--max-reply-bytes', '600'], 'auto');
  await settle();
  const args = { path: '.', pattern: String.raw`text \d*00$` };
  const page = async (call) => indexed.ok('grep_file', { ...args, ...call });
  const pages = [await page({})];
  fs.writeFileSync(join(root, '43/43.txt'), 'new text 00\n');
  while (pages.at(-1).cursor) pages.push(await page({ cursor: pages.at(-1).cursor }));
  expect(pages.at(-1).text).toContain('new text 00');
  await until(() => expect(lines('search:')).toHaveLength(pages.length));
  expect(Number(/(\d+) scanned/.exec(lines('search:')[1])[1])).toBeLessThan(50);
});

test('the index and its watches go when the root is withdrawn', needs('inotify'), async () => {
  let root = scratch({ 'a.txt': 'text' });
  const roots = () => [{ uri: pathToFileURL(root).href }];
  const fj = await connect(['--search-index', 'always'], { roots, env: { DEBUG: 'filejack-index' } });
  const info = (fd) => fs.readFileSync(`/proc/${fj.pid}/fdinfo/${fd}`, 'utf8');
  const watches = () => fs.readdirSync(`/proc/${fj.pid}/fdinfo`).flatMap((fd) => info(fd).match(/^inotify/gm) ?? []);
  await settle();
  await fj.ok('grep_file', { path: '.', pattern: 'text' });
  await vi.waitFor(() => expect(watches()).toHaveLength(2), 50_000);
  root = scratch();
  await fj.client.sendRootsListChanged();
  await vi.waitFor(() => expect(watches()).toHaveLength(0), 50_000);
  expect(fj.stderr()).toContain('[index] dropped');
});

test(
  'a program that uses the library ends by itself, with the index built',
  needs('timestamps that an index can trust'),
  async () => {
    const root = scratch({ 'a.txt': 'text' });
    await settle();
    const program = `
    import { FileReader } from ${JSON.stringify(new URL('../../dist/index.js', import.meta.url))};
    const waiting = setInterval(() => {}, 1000);
    process.stderr.write = (line) => line.includes('ready') && clearInterval(waiting, console.log('ready'));
    await new FileReader({ allowed_paths: ['.'], search_index: 'always' }).grepFile('.', 'text');`;
    const options = { cwd: root, env: environment({ DEBUG: 'filejack-index' }), encoding: 'utf8', timeout: 50_000 };
    expect(spawnSync(process.execPath, ['--input-type=module', '-e', program], options)).toMatchObject({
      status: 0,
      stdout: 'ready\n',
    });
  },
);
