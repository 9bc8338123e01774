import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';

const notebookOf = (first, second) => ({
  cells: [
    { cell_type: 'markdown', metadata: {}, source: ['# Café\n', 'About y'] },
    {
      cell_type: 'code',
      metadata: { source: ['y'] },
      outputs: [
        { output_type: 'stream', text: Array.from({ length: 500 }, (_, i) => `y is ${i}\n`) },
        { output_type: 'display_data', data: { 'image/png': 'AAAA/y+AAAA', 'text/plain': ['<Figure>'] } },
      ],
      source: first,
    },
    { cell_type: 'code', metadata: {}, outputs: [], source: second },
  ],
  metadata: { y: 1 },
  nbformat: 4,
});
const SOURCE = ['import numpy\n', 'y = "a"'];
const LAYOUTS = {
  jupyter: (value) => `${JSON.stringify(value, null, 1)}\n`,
  compact: (value) => JSON.stringify(value),
  windows: (value) => `\ufeff${JSON.stringify(value, null, 2).replaceAll('\n', '\r\n').replace('é', '\\u00e9')}`,
};

test.each(Object.keys(LAYOUTS))(
  'a notebook laid out as %s reads as cells, and changes touch only sources',
  async (layout) => {
    const save = (...sources) => LAYOUTS[layout](notebookOf(...sources));
    const dir = scratch({ 'n.ipynb': save(SOURCE, 'print(y)') });
    const stored = () => fs.readFileSync(join(dir, 'n.ipynb'), 'utf8');
    const { ok, call } = await connect([dir]);
    const { text } = await ok('read_file', { path: 'n.ipynb' });
    expect(text).toContain('--- cell 2 (code) ---\nimport numpy\ny = "a"\n[output]\n| y is 0\n');
    expect(text).toContain('| [image: image/png]');
    expect(text.length).toBeLessThan(600);
    expect((await ok('grep_file', { pattern: '^import numpy' })).text).toMatch(/^5:import numpy$/m);
    expect((await ok('read_file', { path: 'n.ipynb', encoding: 'utf-8' })).text).toContain('"nbformat"');

    await ok('replace_in_files', { path: '.', find: 'y', replace: 'z', whole_word: true });
    const renamed = (...sources) => save(...sources).replace('About y', 'About z');
    expect(stored()).toBe(renamed(['import numpy\n', 'z = "a"'], 'print(z)'));
    await ok('edit_file', { path: 'n.ipynb', edits: [{ old_text: 'z = "a"\n', new_text: 'z = "\\\\"\nw = 2\n' }] });
    expect(stored()).toBe(renamed(['import numpy\n', 'z = "\\\\"\n', 'w = 2'], 'print(z)'));

    const before = stored();
    for (const old_text of ['y is 0', '--- cell 3', 'w = 2\nprint'])
      expect(
        (await call('edit_file', { path: 'n.ipynb', edits: [{ old_text, new_text: '' }] })).error.resolution,
      ).toContain('sources');
    expect((await call('write_file', { path: 'n.ipynb', content: text })).error.code).toBe('UNSUPPORTED');
    expect((await call('append_file', { path: 'n.ipynb', content: 'x' })).error).toBeDefined();
    expect(stored()).toBe(before);
  },
);

test('a notebook in the middle of a merge is plain text, so that it can be mended', async () => {
  const dir = scratch({ 'n.ipynb': '{\n<<<<<<< ours\n"cells": []\n}\n' });
  const { ok } = await connect([dir]);
  expect((await ok('read_file', { path: 'n.ipynb' })).notes).toContain('not a valid notebook');
  await ok('edit_file', { path: 'n.ipynb', edits: [{ old_text: '<<<<<<< ours\n', new_text: '' }] });
  expect(JSON.parse(fs.readFileSync(join(dir, 'n.ipynb'), 'utf8'))).toEqual({ cells: [] });
});

test('text is not written under the name of a document that would then not open', async () => {
  const dir = scratch({ 'plain.doc': 'text all along\n' });
  const { ok, call } = await connect([dir]);
  for (const path of ['report.docx', 'a.XLSX', 'a.pdf', 'a.odt', 'a.doc', 'a.zip', 'a.gz', 'a.ipynb', 'a.rtf'])
    for (const tool of ['write_file', 'append_file'])
      expect((await call(tool, { path, content: 'Dear reader' })).error?.code, path).toBe('UNSUPPORTED');
  expect(fs.readdirSync(dir)).toEqual(['plain.doc']);
  await ok('read_file', { path: 'plain.doc' });
  for (const path of ['plain.doc', 'graph.dot', 'messages.pot', 'Pose.msg'])
    await ok('write_file', { path, content: 'text' });
  await ok('write_file', { path: 'a.rtf', content: '{\\rtf1 hello}' });
  await ok('edit_file', { path: 'a.rtf', edits: [{ old_text: 'hello', new_text: 'goodbye' }] });
  expect((await ok('read_file', { path: 'a.rtf' })).text).toContain('goodbye');
});

test('a change to a notebook shows as a diff, takes a patch of its cells, and is undone around later edits', async () => {
  const save = (...sources) => LAYOUTS.jupyter(notebookOf(...sources));
  const dir = scratch({
    'n.ipynb': save(SOURCE, 'print(y)'),
    'm.ipynb': save(['import os\n', 'y = "a"'], 'print(y)\n1'),
  });
  const stored = () => fs.readFileSync(join(dir, 'n.ipynb'), 'utf8');
  const { ok, call } = await connect([dir]);
  const patch = (await ok('diff_files', { from: 'n.ipynb', to: 'm.ipynb' })).text;
  expect(
    (await call('edit_file', { path: 'n.ipynb', patch: patch.replace(' | y is 0', '-| y is 0') })).error.message,
  ).toContain('sources');
  const { id, text } = await ok('edit_file', { path: 'n.ipynb', patch });
  expect([stored(), text]).toEqual([
    fs.readFileSync(join(dir, 'm.ipynb'), 'utf8'),
    expect.stringContaining('import os'),
  ]);
  const rerun = (json) => json.replace('y is 250', 'y is now 250');
  fs.writeFileSync(join(dir, 'n.ipynb'), rerun(stored()));
  await ok('undo_change', { id });
  await ok('replace_in_files', { path: 'n.ipynb', regex: true, find: '\\)\\n', replace: '!' });
  expect(stored()).toBe(rerun(save(SOURCE, 'print(y)')));
  const edits = [{ old_text: '"nbformat": 4', new_text: '"nbformat"' }];
  expect((await ok('edit_file', { path: 'n.ipynb', encoding: 'utf-8', edits })).notes).toContain('no longer is');
});

test('a web page named as a document can be edited as the text that it is', async () => {
  const dir = scratch({ 'w.doc': '<html><body><p>Hi</p></body></html>' });
  await (await connect([dir])).ok('edit_file', { path: 'w.doc', edits: [{ old_text: 'Hi', new_text: 'Ho' }] });
  expect(fs.readFileSync(join(dir, 'w.doc'), 'utf8')).toContain('<p>Ho</p>');
});
