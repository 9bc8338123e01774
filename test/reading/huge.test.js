import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { joined, numbered, pagesWithin, settle } from './support.ts';

const peakMegabytes = (pid) => /VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024;
const childrenOf = (pid) => fs.readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').trim();

test('a 300 MB log is read anywhere and searched in little memory, and a search of it can be cancelled', async () => {
  const dir = scratch({ small: 'text' });
  const filler = Buffer.from(numbered(99_999, () => 'INFO request served '.padEnd(99, '.')));
  for (let block = 0; block < 30; block++) {
    fs.appendFileSync(join(dir, 'app.log'), `block ${block}\n`);
    fs.appendFileSync(join(dir, 'app.log'), filler);
  }
  fs.appendFileSync(join(dir, 'app.log'), 'FATAL disk full\n');
  const fj = await connect([dir]);
  const path = 'app.log';
  expect((await fj.ok('read_lines', { path, start_line: 1_400_001, end_line: 1_400_001 })).text).toBe('block 14');
  expect((await fj.ok('read_lines', { path, tail: 1, line_numbers: true })).text).toBe('3000001: FATAL disk full');
  expect((await fj.ok('grep_file', { path: '.', pattern: 'FATAL' })).text).toBe('app.log\n3000001:FATAL disk full');
  expect((await fj.ok('grep_file', { path, pattern: 'INFO' })).notes).toMatch(
    /^2999970 matching lines in 1 file\nnext cursor/,
  );
  if (!has('/proc')) return;
  expect(peakMegabytes(fj.pid)).toBeLessThan(150);

  const control = new AbortController();
  const slow = fj.call('grep_file', { path, pattern: String.raw`(\b\W*\w+){3}\W{90}` }, { signal: control.signal });
  await expect.poll(() => childrenOf(fj.pid), { interval: 2, timeout: 20_000 }).not.toBe('');
  expect((await fj.ok('read_file', { path: 'small' })).text).toBe('text');
  control.abort();
  await expect(slow).rejects.toThrow();
  await expect.poll(() => childrenOf(fj.pid), { timeout: 5000 }).toBe('');
});

test('a 50 MB line is paged, and a hit in it comes with a window', async () => {
  const half = 'abcdefghé'.repeat(2_500_000);
  const fj = await connect([scratch({ line: `${half}NEEDLE${half}` })]);
  for (const tool of ['read_file', 'read_lines']) {
    const first = await fj.ok(tool, { path: 'line' });
    const text = joined([first, await fj.ok(tool, { path: 'line', cursor: first.cursor })]);
    expect(text.length).toBeGreaterThan(40_000);
    expect(text).toBe(half.slice(0, text.length));
  }
  const { text } = await fj.ok('grep_file', { path: 'line', pattern: 'NEEDLE' });
  expect(text).toMatch(/^line\n1:\[column 24999841\] …[a-hé]{144}NEEDLE[a-hé]{200,340}…$/);
});

test('a folder of 50,000 entries is paged to the end', needs('quick lookups in a large folder'), async () => {
  const dir = scratch();
  const names = Array.from({ length: 50_000 }, (_, index) => `f${100_000 + index}`);
  // Links are much cheaper to make than files.
  for (const [index, name] of names.entries()) {
    if (index % 1000 === 0) fs.writeFileSync(join(dir, name), index === 49_000 ? 'hit' : '');
    else fs.linkSync(join(dir, names[index - (index % 1000)]), join(dir, name));
  }
  const fj = await connect([dir]);
  const pages = (tool, args) => pagesWithin(fj, 32_768, tool, { path: '.', ...args });
  expect(joined(await pages('list_directory'))).toBe(names.join('\n'));
  const bySize = joined(await pages('list_directory', { sort: 'size' })).replace(/ .*/g, '');
  expect(bySize).toBe([...names.slice(49_000), ...names.slice(0, 49_000)].join('\n'));
  expect(joined(await pages('search_files', { pattern: 'f*' }))).toBe(names.join('\n'));
  expect((await pages('read_directory')).flatMap(({ text }) => JSON.parse(text).data.files)).toEqual(names);
  expect(joined(await pages('grep_file', { pattern: 'hit', mode: 'files' }))).toBe(names.slice(49_000).join('\n'));
});

/** The most memory that the server and its children held together while `work` ran. */
async function peakWithChildren(pid, work) {
  const ofChild = (child) => {
    try {
      return peakMegabytes(child);
    } catch {
      return 0;
    }
  };
  let children = 0;
  const timer = setInterval(() => {
    children = Math.max(
      children,
      childrenOf(pid)
        .split(' ')
        .filter(Boolean)
        .reduce((sum, child) => sum + ofChild(child), 0),
    );
  }, 5);
  await work().finally(() => clearInterval(timer));
  return peakMegabytes(pid) + children;
}

test(
  'a 6 GiB sparse image, a log that starts with NULs and a 200 MB line cost little memory',
  needs('/proc', 'files with holes'),
  async () => {
    const dir = scratch({ 'a/disk.img': '', 'a/note': 'needle\n', 'b/disk.img': '', 'b/.env': '', 'app.log': '' });
    for (const name of ['a/disk.img', 'b/disk.img']) fs.truncateSync(join(dir, name), 6 * 2 ** 30);
    fs.truncateSync(join(dir, 'app.log'), 400 << 20);
    fs.appendFileSync(join(dir, 'app.log'), 'started\nneedle\n');
    fs.writeFileSync(join(dir, 'line.json'), Buffer.alloc(200e6, 'needle '));
    await settle();
    const fj = await connect([dir]);
    const peak = await peakWithChildren(fj.pid, async () => {
      const { text, notes } = await fj.ok('grep_file', { path: '.', pattern: 'needle' });
      expect(text).toBe('app.log\n2:needle\na/note\n1:needle');
      expect(notes).toMatch(/line\.json" has a line of more than 96 MiB[\s\S]*\(binary\): a\/disk\.img, b\/disk\.img/);
      expect((await fj.call('replace_in_files', { path: 'line.json', find: 'needle', replace: 'x' })).error.code).toBe(
        'TOO_LARGE',
      );
      await fj.ok('replace_in_files', { path: 'a', find: 'needle\n', replace: 'x' });
    });
    expect(peak).toBeLessThan(300);
  },
);

test('a log that starts with NULs is read, appended to and replaced in', async () => {
  const padding = '\0'.repeat(20_000);
  const dir = scratch({ log: `${padding}one\n` });
  const fj = await connect([dir]);
  expect(await fj.ok('read_file', { path: 'log' })).toMatchObject({
    text: 'one\n',
    notes: expect.stringContaining('20000 NUL'),
  });
  await fj.ok('append_file', { path: 'log', content: 'two\n' });
  await fj.ok('replace_in_files', { path: '.', find: 'two', replace: '2' });
  expect(fs.readFileSync(join(dir, 'log'), 'utf8')).toBe(`${padding}one\n2\n`);
});
