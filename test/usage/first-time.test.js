// The calls that models really make, and the replies that real clients let through.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { describe, expect, onTestFinished, test } from 'vitest';
import { randomFrom } from '../../stress/support.ts';
import { serve } from '../changes/support.ts';
import { numbered } from '../reading/support.ts';
import { BIN, environment, populate, scratch, snapshot, toolCaller } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { roundsOf } from '../support/rounds.ts';

describe('a page fits the client that asked', () => {
  const FILES = {
    'short.csv': numbered(9000, (n) => `${n},${n % 97}`),
    'quoted.json': JSON.stringify(
      Array.from({ length: 1500 }, (_, n) => ({ id: `${n}`, path: 'C:\\a\\b' })),
      null,
      '\t',
    ),
    'japanese.txt': numbered(900, (n) => `${n} 今日は晴れです。明日は雨が降るでしょう。`),
  };

  async function as(name, era, flags = []) {
    const client = new Client({ name, version: '1' }, era === 'modern' ? { versionNegotiation: { mode: 'auto' } } : {});
    const args = [BIN, scratch(FILES), ...flags];
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, env: environment(), stderr: 'ignore' }),
    );
    onTestFinished(() => client.close());
    return toolCaller(client);
  }

  test.each([
    ['codex-mcp-client', 'modern', (text) => Buffer.byteLength(JSON.stringify(text)) <= 10_010],
    ['opencode', 'legacy', (text) => text.split('\n').length <= 2000],
    ['Visual Studio Code - Insiders', 'legacy', (text) => text.length <= 8192],
  ])('%s, in the %s era', async (name, era, fits) => {
    const { pages } = await as(name, era);
    for (const [path, content] of Object.entries(FILES)) {
      const [read, found] = [await pages('read_file', { path }), await pages('grep_file', { path, pattern: '1' })];
      expect([...read, ...found].filter(({ text, notes }) => !fits(`${text}\n\n${notes}`))).toEqual([]);
      expect(read.map(({ text }) => text).join('')).toBe(content);
    }
  });

  test('unless the operator has set the size', async () => {
    const { ok } = await as('codex-mcp-client', 'modern', ['--max-reply-bytes', '32768']);
    expect((await ok('read_file', { path: 'short.csv' })).text.length).toBeGreaterThan(20_000);
  });
});

test('an empty file and a sound say what they are', async () => {
  const s = await serve({
    empty: '',
    'a.wav': Buffer.concat([Buffer.from('RIFF\x24\0\0\0WAVEfmt \x10\0\0\0'), Buffer.alloc(40)]),
  });
  for (const [tool, args] of [
    ['read_file', { path: 'empty' }],
    ['read_lines', { path: 'empty' }],
    ['read_files', { paths: ['empty'] }],
  ])
    expect((await s.ok(tool, args)).notes).toContain('the file is empty');
  expect((await s.ok('read_file', { path: 'a.wav' })).notes).toMatch(/sound file \(audio\/wav/);
});

describe("other tools' argument names", () => {
  const FILES = { 'a.py': 'one\ntwo\nthree\nfour\n', 'b.js': 'Two\n' };

  test.each([
    ['read_file', { file_path: 'b.js' }, 'Two\n'],
    ['read_file', { filePath: 'a.py', offset: 2, limit: '2' }, 'two\nthree'],
    ['read_file', { filename: 'a.py', offset: 0, limit: 1 }, 'one'],
    ['read_file', { path: 'a.py', file_path: 'a.py', start_line: 3, end_line: 3 }, 'three'],
    ['read_file', { path: 'a.py', head: 2 }, 'one\ntwo'],
    ['read_file', { path: 'a.py', tail: 1 }, 'four'],
    ['read_lines', { path: 'a.py', limit: 1 }, 'one'],
    ['list_directory', {}, 'a.py\nb.js'],
    ['search_files', { query: '*.*', excludePatterns: ['*.js'] }, 'a.py'],
    ['grep_file', { query: 'TWO', '-i': true, include: '*.py', '-C': 1 }, 'a.py\n1-one\n2:two\n3-three'],
    ['grep_file', { path: '', pattern: 'two', include: ['*.py', '*.js'], '-A': 2 }, 'a.py\n2:two\n3-three\n4-four'],
    ['grep_file', { pattern: 'three', '-B': 1 }, 'a.py\n2-two\n3:three'],
  ])('%s takes %j', async (tool, args, text) => expect((await (await serve(FILES)).ok(tool, args)).text).toBe(text));

  test('work for changes, and reach the audit log', async () => {
    const log = join(scratch(), 'audit');
    const s = await serve(FILES, { args: ['--audit-log', log] });
    await s.ok('edit_file', { file_path: 'a.py', old_string: 'o', new_string: '0', replace_all: true });
    await s.ok('edit_file', { path: 'a.py', old_str: '0ne', new_str: '1' });
    await s.ok('edit_file', { path: 'a.py', edits: [{ oldText: 'tw0', newText: '2' }] });
    await s.ok('move_file', { source: 'a.py', destination: 'c.py' });
    await s.ok('apply_changes', { changes: [{ op: 'copy', from: 'c.py', to: 'b.js', overwrite: true }] });
    expect(s.read('b.js')).toBe('1\n2\nthree\nf0ur\n');
    expect(fs.readFileSync(log, 'utf8')).toContain('"paths":["a.py","c.py"]');
  });

  test('are refused where they disagree, and are in no schema', async () => {
    const s = await serve(FILES);
    for (const [tool, args, message] of [
      ['read_file', { path: 'a.py', file_path: 'b.js' }, 'disagree'],
      ['read_file', { path: 'a.py', limit: 2, end_line: 3 }, 'disagree'],
      ['read_file', { path: 'a.py', head: 2, offset: 2 }, 'disagree'],
      ['read_file', { path: 'a.py', head: 2, tail: 1 }, 'disagree'],
      [
        'edit_file',
        { path: 'a.py', old_str: 'one', new_str: '1', edits: [{ old_text: 'two', new_text: '2' }] },
        'disagree',
      ],
      ['edit_file', { path: 'a.py', old_string: 'one' }, 'new_text'],
      ['read_file', { path: 'a.py', colour: 1 }, 'unknown field'],
      ['replace_in_files', { find: 'one', replace: '1' }, "missing field 'path'"],
    ])
      expect((await s.refusal(tool, args))?.message, JSON.stringify(args)).toContain(message);
    expect(JSON.stringify(await s.client.listTools())).not.toMatch(/file_path|old_string|"offset"|"include"/);
  });
});

describe('apply_changes', () => {
  test('takes an envelope with every kind of part, all or none', async () => {
    const s = await serve({ 'a.py': 'one\n', 'b.py': 'two\n' });
    const before = s.tree();
    const patch = (old) =>
      `*** Begin Patch\n*** Add File: new/n.py\n+x\n+\n*** Delete File: b.py\n*** Update File: a.py\n*** Move to: c.py\n@@\n-${old}\n+1\n*** End Patch`;
    expect((await s.refusal('apply_changes', { patch: patch('none') })).message).toContain('none of it was applied');
    expect(s.tree()).toEqual(before);
    await s.ok('apply_changes', { patch: patch('one') });
    expect([fs.readdirSync(s.root), s.read('c.py'), s.read('new/n.py')]).toEqual([['c.py', 'new'], '1\n', 'x\n\n']);
    await s.ok('undo_change');
    expect(s.tree()).toEqual(before);
  });

  test(
    "gives git's tree for git's diffs between random trees",
    needs('git', 'symbolic links', 'modes and owners'),
    async () => {
      const [s, repository] = [await serve(), scratch()];
      const git = (...args) =>
        execFileSync('git', ['-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args], {
          cwd: repository,
          encoding: 'utf8',
        });
      const { pick, list } = randomFrom(4);
      const NAMES = ['a', 'b', 'a/x', 'b/y/z', 'c d', 'é"q', 'e'];
      const bodies = ['', ...Array.from({ length: 4 }, (_, kind) => numbered(12, (n) => `${kind} line ${n}`))];
      git('init', '-q');
      for (let round = 0; round < roundsOf(35); round++) {
        for (const name of fs.readdirSync(repository))
          if (name !== '.git') fs.rmSync(join(repository, name), { recursive: true });
        const chosen = [...new Set(list(6, () => pick(NAMES)))];
        for (const name of chosen.filter((each) => !chosen.includes(each.split('/')[0]) || !each.includes('/'))) {
          populate(repository, { [name]: pick(bodies) + pick(['', '', 'end', '-- a\n++ b\n', 'x\r\n']) });
          fs.chmodSync(join(repository, name), pick([0o644, 0o644, 0o755]));
        }
        if (pick([true, false])) fs.symlinkSync(pick(['e', 'c d']), join(repository, 'link'));
        git('add', '-A');
        const patch = git('diff', '--cached', pick(['-M', '-C', '--no-renames']));
        git('commit', '-q', '--allow-empty', '-m', 'next');
        if (patch) expect((await s.call('apply_changes', { patch })).error, patch).toBeUndefined();
        expect(s.tree(), patch).toEqual(
          Object.fromEntries(Object.entries(snapshot(repository)).filter(([name]) => !name.startsWith('.git'))),
        );
      }
    },
  );

  test(
    'makes no link that leads out, to a secret, or from a name that programs take settings from',
    needs('symbolic links'),
    async () => {
      const s = await serve({ 'd/hooks/a': '' });
      for (const [name, target] of [
        ['l', '../x'],
        ['l', '/etc'],
        ['l', '.env'],
        ['l', '.git/hooks'],
        ['.github', 'd'],
      ]) {
        const patch = `diff --git a/${name} b/${name}\nnew file mode 120000\n--- /dev/null\n+++ b/${name}\n@@ -0,0 +1 @@\n+${target}\n\\ No newline at end of file\n`;
        expect((await s.refusal('apply_changes', { patch }))?.code, target).toBe('PERMISSION_DENIED');
      }
      fs.symlinkSync('d', s.at('l'));
      expect((await s.refusal('move_file', { from: 'l', to: '.github' })).code).toBe('PERMISSION_DENIED');
    },
  );

  test('has steps with the options of the single tools', async () => {
    const s = await serve({ a: 'x x\n', secret: 'old' });
    fs.chmodSync(s.at('secret'), 0o600);
    const edit = { op: 'edit', path: 'a', old_text: 'x', new_text: 'y' };
    expect((await s.refusal('apply_changes', { changes: [edit] })).resolution).toContain('replace_all');
    const changes = [
      { ...edit, replace_all: true },
      { op: 'append', path: 'a', content: 'z' },
      { op: 'write', path: 'run', content: 'AP8=', encoding: 'base64', executable: true },
    ];
    await s.ok('apply_changes', { changes });
    await s.ok('write_file', { path: 'secret', content: '#!', executable: true });
    expect(s.tree()).toMatchObject({
      a: expect.stringMatching(/ y y\nz$/),
      run: expect.stringMatching(/ \0\xff$/),
      secret: expect.stringMatching(/ #!$/),
    });
    if (has('modes and owners')) expect([s.tree().run, s.tree().secret].join()).toMatch(/^file 7\d5 .*,file 700 /);
  });
});

describe('the first error is enough', () => {
  test.each([
    ['price: 5\u00a0€\n', 'price: 5 €', 'has a no-break space (U+00A0) where the text sent has a space'],
    ['say “hi”\n', 'say "hi"', 'has “ (U+201C) where the text sent has " (U+0022)'],
    ['cafe\u0301 noir\n', 'café noir', 'U+0301'],
    ['a\u200bb\n', 'ab', 'zero-width'],
    [
      '\treturn items[:n]\n}\n\treturn items\n}\n',
      '    return items\n}',
      'indents with 1 tab where the text sent has 4 spaces. The nearest text is at line 3:\n\treturn items\n}',
    ],
    [`${'x'.repeat(9000)} one\u00a0two ${'y'.repeat(9000)}`, 'one two', 'x one\u00a0two y'],
  ])('for %#: %j', async (content, old, message) => {
    expect((await (await serve({ f: content })).edit('f', old, 'new')).error.message).toContain(message);
  });

  test('for a later edit, which is told the line on disk', async () => {
    const s = await serve({ f: 'first\nsecond\nthird line\n' });
    const edits = [
      { old_text: 'first', new_text: '1\n2\n3\n4' },
      { old_text: 'third lime', new_text: '' },
    ];
    const changes = edits.map((edit) => ({ op: 'edit', path: 'f', ...edit }));
    for (const [tool, args] of [
      ['edit_file', { path: 'f', edits }],
      ['apply_changes', { changes }],
    ])
      expect((await s.refusal(tool, args)).message).toContain('at line 3:\nthird line');
    expect((await s.refusal('edit_file', { path: 'f', edits: [edits[0], edits[0]] })).message).toContain(
      'an earlier edit',
    );
  });

  test('for a regex that needs to span lines', async () => {
    const s = await serve({ f: 'if (a)\n{\n' });
    const args = { path: '.', find: String.raw`\)\s+\{`, replace: ') {', regex: true };
    expect((await s.ok('replace_in_files', args)).notes).toContain('start it with (?s)');
    await s.ok('replace_in_files', { ...args, find: `(?s)${args.find}` });
    expect(s.read('f')).toBe('if (a) {\n');
  });
});

test('an edit in a very long line shows a window around it', async () => {
  const s = await serve({ f: `${'x'.repeat(100_000)} old ${'y'.repeat(100_000)}\n${'z'.repeat(5000)}\n` });
  const { text, cursor } = await s.edit('f', ' old ', ' new ');
  expect([/^-\[column 99\d+\] …x+ old y+…\n\+.*x new y+…\n z+… /m.test(text), cursor]).toEqual([true, undefined]);
});

test('a change that makes valid JSON invalid says so', async () => {
  const s = await serve({
    'a.json': '{\n"a": 1,\n"b": 2\n}',
    'tsconfig.json': '{ // why\n"a": 1 }',
    'broken.json': '{',
  });
  expect((await s.edit('a.json', '1,', '1')).notes).toContain(
    'a.json was valid JSON and no longer is: comma expected at line 3',
  );
  expect((await s.edit('tsconfig.json', '1', '2,')).notes).not.toContain('JSON');
  expect(
    (await s.ok('replace_in_files', { path: '.', find: '{', replace: '' })).notes.match(/\S+(?= was valid)/g),
  ).toEqual(['tsconfig.json']);
});
