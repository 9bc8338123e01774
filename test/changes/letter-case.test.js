import { describe, expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { serve } from './support.ts';

const names = (s) => Object.keys(s.tree());

test(
  'names that differ in case stay apart on a disk that tells them apart',
  needs('a disk that tells case apart'),
  async () => {
    const s = await serve({ 'a.txt': 'lower' });
    const write = (path) => ({ op: 'write', path, content: path });
    await s.ok('apply_changes', { changes: [write('A.txt'), write('d/b'), write('D/b'), write('d/B')] });
    expect(['a.txt', 'A.txt', 'd/b', 'D/b', 'd/B'].map(s.read)).toEqual(['lower', 'A.txt', 'd/b', 'D/b', 'd/B']);
  },
);

describe('on a disk that ignores case', needs('a disk that ignores case'), () => {
  test.each([
    ['write_file', { path: 'DOCS/README.md', content: 'two' }],
    ['edit_file', { path: 'docs/readme.MD', edits: [{ old_text: 'one', new_text: 'two' }] }],
    ['copy_file', { from: 'OTHER', to: 'docs/README.md', overwrite: true }],
  ])('%s keeps the spelling of a name, and so does its undo', async (tool, args) => {
    const s = await serve({ 'Docs/Readme.md': 'one', other: 'two' });
    const before = s.tree();
    await s.ok('read_file', { path: 'docs/readme.md' });
    await s.ok(tool, args);
    expect([names(s), s.read('Docs/Readme.md')]).toEqual([Object.keys(before), 'two']);
    await s.ok('undo_change');
    expect(s.tree()).toEqual(before);
  });

  test.each([
    ['delete_file', { path: 'docs/README.md' }],
    ['remove_directory', { path: 'DOCS', recursive: true }],
    ['move_file', { from: 'docs/README.md', to: 'docs/new.md' }],
    ['move_file', { from: 'other', to: 'docs/README.md', overwrite: true }],
  ])('the undo of %s %j brings back the spelling', async (tool, args) => {
    const s = await serve({ 'Docs/Readme.md': 'one', other: 'two' });
    const before = s.tree();
    await s.ok(tool, args);
    await s.ok('undo_change');
    expect(s.tree()).toEqual(before);
  });

  test.each([
    ['Docs/Readme.md', 'Docs/README.md', ['Docs', 'Docs/README.md']],
    ['docs/readme.md', 'DOCS/README.md', ['Docs', 'Docs/README.md']],
    ['Docs', 'docs', ['docs', 'docs/Readme.md']],
  ])(
    'a move from %s to %s changes only the case, and is undone',
    needs('a rename of only letter case'),
    async (from, to, expected) => {
      const s = await serve({ 'Docs/Readme.md': 'one' });
      const before = s.tree();
      await s.ok('move_file', { from, to });
      expect(names(s)).toEqual(expected);
      await s.ok('undo_change');
      expect(s.tree()).toEqual(before);
    },
  );

  test('the steps of a batch find each other in any case', async () => {
    const s = await serve({ 'Old/a': 'one' });
    const before = s.tree();
    const changes = [
      { op: 'write', path: 'New/Note.txt', content: 'one' },
      { op: 'edit', path: 'new/NOTE.txt', old_text: 'one', new_text: 'two' },
      { op: 'move', path: 'old', to: 'Moved' },
      { op: 'edit', path: 'MOVED/A', old_text: 'one', new_text: 'three' },
      { op: 'write', path: 'Old/b', content: 'four' },
    ];
    await s.ok('apply_changes', { changes });
    expect(names(s)).toEqual(['Moved', 'Moved/a', 'New', 'New/Note.txt', 'Old', 'Old/b']);
    expect(['New/Note.txt', 'Moved/a'].map(s.read)).toEqual(['two', 'three']);
    await s.ok('undo_change');
    expect(s.tree()).toEqual(before);
    const anew = [
      { op: 'delete', path: 'Old/a' },
      { op: 'write', path: 'Old/A', content: 'new' },
    ];
    expect(await s.whole('apply_changes', { changes: anew, dry_run: true })).toContain('+++ Old/A');
  });
});
