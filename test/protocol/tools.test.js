import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connect, scratch } from '../support/harness.ts';
import { has } from '../support/needs.ts';

/** In order: the tool, its arguments, and what its reply holds. */
// biome-ignore format: one row for each tool
const TOUR = [
  ['create_directory', { path: 'dir' }, 'dir'],
  ['write_file', { path: 'dir/a.txt', content: 'one\n' }, 'Successfully wrote 4 bytes to dir/a.txt'],
  ['append_file', { path: 'dir/a.txt', content: 'two\n' }, 'dir/a.txt'],
  ['copy_file', { from: 'dir/a.txt', to: 'b.txt' }, 'b.txt'],
  ['edit_file', { path: 'b.txt', edits: [{ old_text: 'two', new_text: 'three' }] }, '-two\n+three'],
  ['replace_in_files', { path: 'dir', find: 'one', replace: 'uno' }, 'a.txt'],
  ['move_file', { from: 'b.txt', to: 'c.txt' }, 'c.txt'],
  ['apply_changes', { changes: [{ op: 'write', path: 'd.txt', content: 'four' }] }, 'd.txt'],
  ['read_file', { path: 'dir/a.txt' }, /^uno\ntwo\n$/],
  ['read_files', { paths: ['c.txt', 'd.txt'] }, /three[\s\S]*four/],
  ['read_lines', { path: 'c.txt', tail: 1 }, /^three$/],
  ['outline', {}, /c\.txt[\s\S]*d\.txt/],
  ['list_directory', { path: '.' }, /c\.txt[\s\S]*d\.txt/],
  ['read_directory', { path: '.' }, '"totalFiles":2,"totalDirectories":1'],
  ['get_metadata', { path: 'd.txt' }, '"size":4'],
  ['file_exists', { path: 'b.txt' }, /^false$/],
  ['search_files', { path: '.', pattern: 'a.*' }, 'a.txt'],
  ['grep_file', { path: '.', pattern: 'thr.e' }, /c\.txt[\s\S]*three/],
  ['query_table', { path: 'c.txt', sql: 'SELECT * FROM t' }, /^one\nthree$/],
  ['diff_files', { from: 'dir/a.txt', to: 'c.txt' }, '+three'],
  ['roots_list', {}, '"writable":true'],
  ['remove_directory', { path: 'dir', recursive: true }, 'dir'],
  ['delete_file', { path: 'd.txt' }, 'd.txt'],
  ['list_changes', {}, 'delete_file'],
  ['undo_change', {}, 'd.txt'],
];

test.each(['legacy', 'modern'])('the official client calls every tool in the %s era', async (era) => {
  const root = scratch();
  const { client } = await connect([root], { era });
  expect(client.getServerVersion().name).toBe('FileJack');
  expect(client.getNegotiatedProtocolVersion() >= '2026').toBe(era === 'modern');
  const { tools } = await client.listTools();
  expect(TOUR.map(([name]) => name).sort()).toEqual(tools.map(({ name }) => name).sort());
  for (const [name, args, expected] of TOUR) {
    const { content, isError, structuredContent } = await client.callTool({ name, arguments: args });
    expect([isError, structuredContent], content[0].text).toEqual([undefined, undefined]);
    expect(content[0].text, name).toMatch(expected);
  }
  expect(fs.readdirSync(root).sort()).toEqual(['c.txt', 'd.txt']);
  await expect(client.callTool({ name: 'read_fil' })).rejects.toMatchObject({ code: -32602 });
});

test('the tool list is small, keeps the house rules, and changes only on purpose', async () => {
  const { tools } = await (await connect([scratch()])).client.listTools();
  expect(Buffer.byteLength(JSON.stringify({ tools }))).toBeLessThanOrEqual(16_000);
  const expectPlain = ({ type, items, properties, required = [], description, enum: choices, ...rest }) => {
    expect(rest).toEqual({});
    expect(['object', 'array', 'string', 'integer', 'boolean']).toContain(type);
    if (type === 'array') expectPlain(items);
    if (type === 'object') Object.values(properties).forEach(expectPlain);
    for (const name of required) expect(properties).toHaveProperty(name);
  };
  for (const { name, description, inputSchema, annotations, ...rest } of tools) {
    expect(rest).toEqual({});
    expect(description, name).toMatch(/^.{20,400}$/);
    expect(inputSchema.type).toBe('object');
    expectPlain(inputSchema);
    const hint = expect.any(Boolean);
    expect(annotations).toEqual({
      readOnlyHint: hint,
      destructiveHint: hint,
      idempotentHint: hint,
      openWorldHint: false,
    });
    expect(annotations.readOnlyHint && annotations.destructiveHint).toBe(false);
  }
  await expect(`${JSON.stringify(tools, null, 2)}\n`).toMatchFileSnapshot('tools-list.snap');
});

test('failures have one shape, name their cause, and are logged', async () => {
  const [a, b, outside] = [scratch(), scratch(), join(scratch(), 'x')];
  const { call, stderr } = await connect([a, b]);
  expect(JSON.parse((await call('read_file', { path: outside })).text)).toEqual({
    success: false,
    error: {
      code: 'PERMISSION_DENIED',
      message: `Access denied: Path "${outside}" is outside allowed roots. Allowed roots: ${a}, ${b}`,
      resolution: expect.stringContaining('--root'),
    },
  });
  // Windows allows no line feed in a name.
  const name = has('any character in a name') ? 'x\ny' : 'x y';
  expect((await call('read_file', { path: name })).error).toMatchObject({
    code: 'NOT_FOUND',
    message: `File not found: ${name}`,
  });
  expect((await call('read_file')).error).toMatchObject({
    code: 'INVALID_PARAMS',
    message: `Invalid parameters for read_file: missing field 'path'. Expected: {"path": "string"}`,
  });
  await expect.poll(stderr).toMatch(/^filejack: read_file: PERMISSION_DENIED.*\n.*NOT_FOUND.*\n.*INVALID_PARAMS.*\n$/);
});

test('a failure fits the reply budget', async () => {
  const { call } = await connect([scratch(), '--max-reply-bytes', '512']);
  const { text, error } = await call('read_file', { path: `${'é'.repeat(100)}/`.repeat(15) });
  expect(error.code).toBe('NOT_FOUND');
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(512);
});

test('arguments are taken as models send them', async () => {
  const root = scratch({ 'a.txt': '1\n2\n3\n', 2024: 'year' });
  const { ok } = await connect([root]);
  const text = async (name, args) => (await ok(name, args)).text;
  expect(await text('read_lines', { path: 'a.txt', startLine: '2', end_line: 2, tail: null, cursor: '' })).toBe('2');
  expect(await text('read_file', { path: '2024', wait_for_previous: true })).toBe('year');
  for (const paths of ['["2024"]', '2024']) expect(await text('read_files', { paths })).toContain('year');
  expect(await text('search_files', { path: '.', pattern: '*.txt', exclude: '' })).toContain('a.txt');
  const edits = '[{"oldText": "2", "newText": "null", "replaceAll": "False"}]';
  await ok('edit_file', { path: 'a.txt', edits, dryRun: 'true' });
  expect(await text('read_file', { path: 'a.txt' })).toBe('1\n2\n3\n');
  await ok('edit_file', { path: 'a.txt', edits, dry_run: 'false' });
  expect(await text('read_file', { path: 'a.txt' })).toBe('1\nnull\n3\n');
  for (const content of ['null', '', '{"a": 1}', ' 5 ']) {
    await ok('write_file', { path: 'b.txt', content });
    expect(fs.readFileSync(join(root, 'b.txt'), 'utf8')).toBe(content);
  }
});

test('an argument that would need a guess is refused', async () => {
  const root = scratch({ a: 'old' });
  const { call } = await connect([root]);
  const edit = { path: 'a', edits: [{ old_text: 'old', new_text: 'new' }] };
  for (const [name, args, expected] of [
    ['write_file', { path: 'a', content: 'new', dry_run: true }, /unknown field 'dry_run'.*path, content/],
    ['write_file', { path: 'a', content: { a: 1 } }, "'content': expected string"],
    ['write_file', { path: 'a', content: null }, "missing field 'content'"],
    ['edit_file', { ...edit, dry_rn: true }, "did you mean 'dry_run'"],
    ['edit_file', { ...edit, dry_run: 'maybe' }, "'dry_run': expected boolean"],
    ['edit_file', { ...edit, dry_run: false, dryRun: true }, 'disagree'],
    ['edit_file', { path: 'a', edits: [{ old_text: 'old' }] }, "missing field 'edits.0.new_text'"],
    ['edit_file', { path: 'a', edits: '[{' }, "'edits.0'"],
    ['read_lines', { path: 'a', tail: 1.5 }, "'tail'"],
    ['read_file', { where: 'a' }, "missing field 'path'"],
    ['read_file', { path: 'a', constructor: 1 }, "unknown field 'constructor'"],
    ['list_directory', { path: '.', sort: 'age' }, /name.*size.*modified/],
  ]) {
    const { error } = await call(name, args);
    expect(error?.code, JSON.stringify(args)).toBe('INVALID_PARAMS');
    expect(error.message).toMatch(expected);
  }
  expect(fs.readFileSync(join(root, 'a'), 'utf8')).toBe('old');
});
