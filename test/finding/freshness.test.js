import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { office } from '../documents/builders.js';
import { encode, settle } from '../reading/support.ts';
import { connect, populate, scratch } from '../support/harness.ts';
import { has } from '../support/needs.ts';

const docx = (word) => office('word/document.xml', `<document><body><p><r><t>${word}</t></r></p></body></document>`);

describe.each([
  ['just made', () => {}],
  ['long unchanged', settle],
])('what was %s and has been read', (_, wait) => {
  async function serve(files) {
    const dir = scratch(files);
    const fj = await connect([dir]);
    /** Warms the caches, makes the change, and gives the very next answer. */
    const after = async (change, tool, args) => {
      await wait();
      for (let round = 0; round < 2; round++) await fj.call(tool, args);
      change();
      const { text, error } = await fj.call(tool, args);
      return error?.code ?? text;
    };
    /** Keeps the modification time, as a restore from a backup does. */
    const rewrite = (path, content) => () => {
      populate(dir, { [path]: content });
      fs.utimesSync(join(dir, path), 1e9, 1e9);
    };
    for (const [path, content] of Object.entries(files)) rewrite(path, content)();
    return { dir, after, rewrite };
  }

  test('shows a change to a listing or an ignore file at once', async () => {
    const { dir, after, rewrite } = await serve({
      '.gitignore': 'x.c',
      'd/.gitignore': '#y.c',
      'd/x.c': 'hit',
      'd/y.c': 'hit',
    });
    const find = ['search_files', { path: 'd', pattern: '*.c' }];
    expect(await after(rewrite('d/z.c', ''), ...find)).toBe('d/y.c\nd/z.c');
    expect(await after(rewrite('.gitignore', 'y.c'), ...find)).toBe('d/x.c\nd/z.c');
    expect(await after(rewrite('d/.gitignore', '!y.c'), ...find)).toBe('d/x.c\nd/y.c\nd/z.c');
    expect(await after(() => fs.rmSync(join(dir, 'd/.gitignore')), ...find)).toBe('d/x.c\nd/z.c');
    expect(await after(rewrite('d/z.c', 'hit'), 'grep_file', { path: '.', pattern: 'hit', mode: 'files' })).toBe(
      'd/x.c\nd/z.c',
    );
    if (!has('symbolic links')) return;
    const swap = () => {
      const outside = join(scratch(), 'd');
      fs.renameSync(join(dir, 'd'), outside);
      fs.symlinkSync(outside, join(dir, 'd'));
    };
    expect(await after(swap, 'list_directory', { path: '.', recursive: true })).toBe('.gitignore\nd@');
  });

  test('shows a change to lines, an encoding, a document or a diff at once', async () => {
    const { dir, after, rewrite } = await serve({
      log: 'abc\n'.repeat(150_000),
      'a.docx': docx('old'),
      x: 'a\n',
      y: 'b\n',
    });
    expect(
      await after(rewrite('log', 'é\n'.repeat(200_000)), 'read_lines', { path: 'log', tail: 1, line_numbers: true }),
    ).toBe('200000: é');
    const wide = encode(`${'a\n'.repeat(149_999)}é`, { encoding: 'utf-16le', bom: true });
    expect(await after(rewrite('log', wide), 'read_lines', { path: 'log', tail: 1 })).toBe('é');
    expect(await after(rewrite('a.docx', docx('new')), 'read_file', { path: 'a.docx' })).toMatch(/^new/);
    const diff = ['diff_files', { from: 'x', to: 'y' }];
    expect(await after(rewrite('y', 'c\n'), ...diff)).toContain('-a\n+c');
    expect(await after(rewrite('x', 'd\n'), ...diff)).toContain('-d\n+c');
    if (!has('symbolic links')) return;
    const hide = () => {
      fs.renameSync(join(dir, 'y'), join(dir, '.env'));
      fs.symlinkSync('.env', join(dir, 'y'));
    };
    expect(await after(hide, ...diff)).toBe('PERMISSION_DENIED');
  });
});
