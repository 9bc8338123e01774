import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { serve } from './support.ts';

const range = (length) => Array.from({ length }, (_, index) => index);

describe('parallel calls', () => {
  test.each([1, 3])('50 edits and 50 appends from %i processes all survive', async (processes) => {
    const lines = (word) => range(50).map((i) => `${word} ${i};\n`);
    const s = await serve({ f: lines('old').join('') });
    const servers = [s, ...(await Promise.all(range(processes - 1).map(() => s.another())))];
    const results = await Promise.all(
      range(50).flatMap((i) => [
        servers[i % processes].edit('f', `old ${i};`, `new ${i};`),
        servers[i % processes].call('append_file', { path: 'new/log', content: `entry ${i};\n` }),
      ]),
    );
    expect(results.filter(({ error }) => error)).toEqual([]);
    expect(s.read('f')).toBe(lines('new').join(''));
    expect(
      s
        .read('new/log')
        .split(/(?<=\n)/)
        .sort(),
    ).toEqual(lines('entry').sort());
    expect([fs.readdirSync(s.stored('active')), fs.readdirSync(s.stored('changes')).length]).toEqual([[], 100]);
  });

  test('of two moves to one name, one fails and no file is lost', async () => {
    const s = await serve({ a: 'A', b: 'B' });
    const other = await s.another();
    const results = await Promise.all([
      s.call('move_file', { from: 'a', to: 'c' }),
      other.call('move_file', { from: 'b', to: 'c' }),
    ]);
    expect(results.flatMap(({ error }) => error?.code ?? [])).toEqual(['ALREADY_EXISTS']);
    expect(fs.readdirSync(s.root).map(s.read).sort()).toEqual(['A', 'B']);
  });
});

describe('single changes', () => {
  test('an 11 MB write works', async () => {
    const s = await serve();
    const { text } = await s.ok('write_file', { path: 'a/b/big', content: 'x'.repeat(11_000_000) });
    expect([text, s.bytes('a/b/big').length]).toEqual(['Successfully wrote 11000000 bytes to a/b/big', 11_000_000]);
  });

  test('refusals change nothing', async () => {
    const s = await serve({ a: 'A', b: 'B', 'd/x': 'X', 'keys/.env': 'secret' });
    const before = s.tree();
    for (const [tool, args, code] of [
      ['move_file', { from: 'a', to: 'b' }, 'ALREADY_EXISTS'],
      ['copy_file', { from: 'a', to: 'd', overwrite: true }, 'ALREADY_EXISTS'],
      ['move_file', { from: 'd', to: 'd/e' }, 'INVALID_PARAMS'],
      ['remove_directory', { path: 'keys', recursive: true, permanent: true }, 'PERMISSION_DENIED'],
      ['remove_directory', { path: '.', recursive: true }, 'PERMISSION_DENIED'],
      ['remove_directory', { path: 'd' }, 'INVALID_PARAMS'],
      ['delete_file', { path: 'd' }, 'INVALID_PARAMS'],
      ['delete_file', { path: 'none' }, 'NOT_FOUND'],
      ['create_directory', { path: 'a' }, 'ALREADY_EXISTS'],
      ['create_directory', { path: 'p/q', recursive: false }, 'NOT_FOUND'],
      ['write_file', { path: 'a/b', content: '' }, 'INVALID_PARAMS'],
    ])
      expect([tool, args, (await s.refusal(tool, args))?.code]).toEqual([tool, args, code]);
    expect((await s.ok('create_directory', { path: 'd' })).id).toBeUndefined();
    expect(s.tree()).toEqual(before);
    expect((await s.ok('copy_file', { from: 'keys', to: 'k' })).notes).toContain('left out of the copy');
    expect(fs.readdirSync(s.at('k'))).toEqual([]);
  });

  test('a name too long for the file system is rolled back, and leaves no lock', async () => {
    const s = await serve({ a: 'A' });
    const long = 'n'.repeat(300);
    for (const [tool, args] of [
      ['write_file', { path: `new/${long}`, content: 'x' }],
      ['write_file', { path: `new/${long}/f`, content: 'x' }],
      ['move_file', { from: 'a', to: `new/${long}` }],
    ])
      expect((await s.refusal(tool, args)).code).toBe('INVALID_PARAMS');
    expect([fs.readdirSync(s.root), fs.readdirSync(s.stored('active'))]).toEqual([['a'], []]);
  });

  test('move and delete act on a link, and a write on its target', needs('symbolic links'), async () => {
    const s = await serve({ target: 'old' });
    fs.symlinkSync('target', s.at('link'));
    await s.ok('move_file', { from: 'link', to: 'moved' });
    await s.ok('write_file', { path: 'moved', content: 'new' });
    expect([fs.readlinkSync(s.at('moved')), s.read('target')]).toEqual(['target', 'new']);
    await s.ok('delete_file', { path: 'moved' });
    expect(fs.readdirSync(s.root)).toEqual(['target']);
  });

  test('a hard link is never written through', needs('hard links'), async () => {
    const s = await serve({ original: 'one', source: 'two' });
    for (const [name, tool, args, expected] of [
      ['w', 'write_file', { path: 'w', content: 'two' }, 'two'],
      ['a', 'append_file', { path: 'a', content: '+' }, 'one+'],
      ['e', 'edit_file', { path: 'e', edits: [{ old_text: 'one', new_text: 'two' }] }, 'two'],
      ['r', 'replace_in_files', { path: 'r', find: 'one', replace: 'two' }, 'two'],
      ['c', 'copy_file', { from: 'source', to: 'c', overwrite: true }, 'two'],
    ]) {
      fs.linkSync(s.at('original'), s.at(name));
      expect((await s.ok(tool, args)).notes).toContain('was a hard link');
      expect([s.read(name), s.read('original')]).toEqual([expected, 'one']);
    }
  });
});

describe('replace_in_files', () => {
  const project = (name) =>
    Object.fromEntries(range(80).map((i) => [`src/f${i}.c`, `${name}(); my_old_name;\n`.repeat(5)]));

  test('renames 400 uses in 80 files, with counts and a warning', needs('modes and owners'), async () => {
    const s = await serve({
      ...project('old_name'),
      'other.c': 'fresh\n',
      '.gitignore': 'out\n',
      'out/x.c': 'old_name',
    });
    const before = s.tree();
    const args = { path: '.', find: 'old_name', replace: 'fresh', whole_word: true };
    expect((await s.whole('replace_in_files', { ...args, dry_run: true })).match(/^\+fresh/gm)).toHaveLength(400);
    expect(s.tree()).toEqual(before);
    const { text, notes } = await s.ok('replace_in_files', args);
    expect(text.match(/^change src\/f\d+\.c: 5 replacements$/gm)).toHaveLength(80);
    expect(notes).toContain('400 replacements in 80 files\nignore rules left out 1 entry: out/;');
    expect(notes).toContain('"fresh" was already in use, in other.c');
    for (const [name, content] of Object.entries(project('fresh'))) expect(s.read(name)).toBe(content);
    expect(s.read('out/x.c')).toBe('old_name');
    await s.ok('undo_change');
    fs.chmodSync(s.at('src/f79.c'), 0o444);
    expect((await s.refusal('replace_in_files', args)).message).toContain(
      'Nothing was replaced, because of "src/f79.c"',
    );
    fs.chmodSync(s.at('src/f79.c'), fs.statSync(s.at('src/f0.c')).mode);
    expect(s.tree()).toEqual(before);
  });

  test('takes patterns and templates', async () => {
    const s = await serve();
    for (const [text, args, expected] of [
      ['a.b axb', { find: 'a.b', replace: '$1 $&' }, '$1 $& axb'],
      ['Ab ab', { find: 'AB', replace: 'x', ignore_case: true }, 'x x'],
      ['get_a', { find: 'get_(\\w)', replace: '$1_new $& $$', regex: true }, 'a_new get_a $'],
      ['k=1\r\nk=2\r\n', { find: 'k=.*', replace: 'k', regex: true }, 'k\r\nk\r\n'],
      ['a \r\nb\t\n', { find: '[ \\t]+$', replace: '', regex: true }, 'a\r\nb\n'],
      ['a\r\nb\r\n', { find: '^', replace: '# ', regex: true }, '# a\r\n# b\r\n'],
      ['a\r\nb\r\nc\r\n', { find: 'b\\n', replace: '', regex: true }, 'a\r\nc\r\n'],
      ['a\r\nb\r\n', { find: '\nb', replace: '\nx\nb' }, 'a\r\nx\r\nb\r\n'],
      ['\ufeffé é', { find: 'é', replace: 'e' }, '\ufeffe e'],
    ]) {
      fs.writeFileSync(s.at('f'), text);
      await s.ok('replace_in_files', { path: '.', ...args });
      expect.soft([args, s.read('f')]).toEqual([args, expected]);
    }
    expect(
      (await s.refusal('replace_in_files', { path: '.', find: 'e', replace: '$2', regex: true })).message,
    ).toContain('no such group');
  });
});

describe('apply_changes', () => {
  const changes = [
    { op: 'move', path: 'd', to: 'p/e' },
    { op: 'edit', path: 'p/e/x', old_text: 'X', new_text: 'Y' },
    { op: 'copy', path: 'p/e', to: 'd' },
    { op: 'write', path: 'd/new', content: 'N' },
    { op: 'delete', path: 'p' },
    { op: 'mkdir', path: 'p/q' },
  ];

  test('lets each step see those before it, and is undone as one', async () => {
    const s = await serve({ 'd/x': 'X' });
    const before = s.tree();
    expect((await s.ok('apply_changes', { changes, dry_run: true })).text).toContain('-X\n');
    const failed = await s.refusal('apply_changes', { changes: [...changes, { op: 'delete', path: 'p/e' }] });
    expect(failed.message).toMatch(/^Change 7 \(delete\) failed/);
    expect(s.tree()).toEqual(before);
    await s.ok('apply_changes', { changes });
    expect([Object.keys(s.tree()), s.read('d/x')]).toEqual([['d', 'd/new', 'd/x', 'p', 'p/q'], 'Y']);
    await s.ok('undo_change');
    expect(s.tree()).toEqual(before);
  });
});

describe('paging the reply of a change', () => {
  const env = { FILEJACK_MAX_REPLY_BYTES: '1024' };

  test('never makes the change again', async () => {
    const names = range(100).map((i) => `file-number-${i}`);
    const s = await serve(
      { ...Object.fromEntries(names.map((name) => [name, 'a'])), long: 'x\n'.repeat(500) },
      { env },
    );
    const calls = [
      ['edit_file', { path: 'long', edits: [{ old_text: 'x', new_text: 'xx', replace_all: true }] }, /^\+xx$/gm, 500],
      ['replace_in_files', { path: '.', find: 'a', replace: 'aa' }, /^change /gm, 100],
      [
        'apply_changes',
        { changes: names.map((path) => ({ op: 'edit', path, old_text: 'aa', new_text: 'aab' })) },
        /^change /gm,
        100,
      ],
      ['undo_change', {}, /^change /gm, 100],
    ];
    for (const [index, [tool, args, pattern, count]] of calls.entries()) {
      const pages = await s.pages(tool, args);
      expect(pages.length).toBeGreaterThan(1);
      expect(
        pages
          .map(({ text }) => text)
          .join('')
          .match(pattern),
      ).toHaveLength(count);
      expect(fs.readdirSync(s.stored('changes'))).toHaveLength(index + 1);
    }
    expect([s.read('long'), s.read(names[0])]).toEqual(['xx\n'.repeat(500), 'aa']);
  });

  // A write in place always keeps the new text.
  test(
    'does not advise a repeat when the rest was not kept',
    needs('a rename that keeps access lists', 'hard links'),
    async () => {
      const s = await serve({ f: 'x\n'.repeat(2000) }, { env, args: ['--undo-max-bytes', '10000'] });
      const args = { path: 'f', edits: [{ old_text: 'x', new_text: 'xx', replace_all: true }] };
      const { cursor } = await s.ok('edit_file', args);
      expect((await s.refusal('edit_file', { ...args, cursor })).resolution).toContain('Do not repeat');
      expect(s.read('f')).toBe('xx\n'.repeat(2000));
    },
  );
});
