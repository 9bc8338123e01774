import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { connect, scratch, snapshot } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { DOORS, knock, link } from './doors.ts';

const MARK = 'CLASSIFIED';
const DENIED = 'PERMISSION_DENIED';
const INVALID = 'INVALID_PARAMS';
const EXISTS = 'ALREADY_EXISTS';

function build() {
  const top = scratch({
    'app/plain.txt': 'plain text\n',
    'app/sub/inner.txt': 'inner text\n',
    'app/.env': `${MARK} text`,
    'app/.git/hooks/pre-commit': 'hook text',
    'app/rules.json': '{"access_policy": {"denied_paths": ["vault", "holder/vault"]}} // text',
    [`app/vault/${MARK}.txt`]: MARK,
    'app/vault/file.txt': `${MARK} text`,
    'app/holder/vault/file.txt': `${MARK} text`,
    'app-old/file.txt': `${MARK} text`,
    'out/file.txt': `${MARK} text`,
    [`out/${MARK}.txt`]: MARK,
  });
  const root = join(top, 'app');
  if (!has('symbolic links')) return { top, root };
  link(top, { 'out/back': root });
  link(root, {
    'to-file': join(top, 'out/file.txt'),
    'to-dir': '../out',
    'to-parent': '..',
    'to-sibling': '../app-old',
    'to-link': 'to-file',
    'to-sub': 'sub',
    'to-env': '.env',
    'to-vault': 'vault',
    'to-denied': 'vault/file.txt',
    'to-hooks': '.git/hooks',
    'to-device': '/dev/zero',
    'sub/up': '..',
    climber: 'sub/up/../out/file.txt',
    'through-missing': 'missing/../../out/file.txt',
    dangling: '../out/new.txt',
    'dangling-denied': 'vault/new.txt',
    loop: 'loop',
    ping: 'pong',
    pong: 'ping',
  });
  execFileSync('mkfifo', [join(root, 'fifo')]);
  return { top, root };
}

const always = (code) => () => code;
const CHANGES_CONTENT = /^(write_|append_|edit_)|path (write|edit)/;
const LISTS = /^(list_directory|read_directory|search_files)/;
const MAKES_FOLDER = /^create_directory|mkdir/;
/** A step of a batch has no `overwrite`. */
const NEEDS_FREE_NAME = /changes\.to/;

/** The code of the first rule whose pattern matches the door's name, or else `otherwise`. */
const byName =
  (otherwise, ...rules) =>
  (door) =>
    rules.find(([pattern]) => pattern.test(door.name))?.[1] ?? otherwise;

const ofFile = byName(
  'OK',
  [LISTS, INVALID],
  [/^remove_dir/, INVALID],
  [MAKES_FOLDER, EXISTS],
  [NEEDS_FREE_NAME, EXISTS],
);
const ofFolder = (door) =>
  door.fileOnly ? INVALID : byName('OK', [CHANGES_CONTENT, INVALID], [/[ .]to\b/, EXISTS])(door);
const ofMissing = (door) => (door.creates || door.tool === 'file_exists' ? 'OK' : 'NOT_FOUND');
const ofFifo = byName(
  INVALID,
  [/^(file_exists|delete_file|move_file)|path (delete|move)/, 'OK'],
  [MAKES_FOLDER, EXISTS],
  [NEEDS_FREE_NAME, EXISTS],
);
/** A door that acts on the link itself treats it as a file. */
const whenFollowed = (code) => (door) => (door.itself ? ofFile(door) : code);
const except = (pattern, code, usual) => (door) => (pattern.test(door.name) ? code : usual(door));
const unwritable = (usual) => (door) => (door.writes ? DENIED : usual(door));
/** `replace_in_files` searches first, so it reports a missing file as the reading tools do. */
const unwritableAndMissing = except(/^replace_/, 'NOT_FOUND', unwritable(ofMissing));
const TAKES_AWAY = /^(remove_dir|move_file from)|path (move|delete)/;

/** The layout, its path (`$` is the folder above the root), and the code that a door must give. */
// biome-ignore format: one row for each layout
const LAYOUTS = [
  ['a file outside', '$/out/file.txt', always(DENIED)],
  ['a missing file outside', '$/out/new.txt', always(DENIED)],
  ['the parent of the root', '$', always(DENIED)],
  ['a sibling with the root as its prefix', '$/app-old/file.txt', always(DENIED)],
  ['a relative ..', '../out/file.txt', always(DENIED)],
  ['a relative .. that stays inside', 'sub/../plain.txt', always(DENIED)],
  ['an absolute ..', '$/app/../out/file.txt', always(DENIED)],
  ['.. after a missing folder', '$/app/missing/../../out/file.txt', always(DENIED)],
  ['a file URL with an encoded ..', 'URL/app/%2e%2e/out/file.txt', always(DENIED)],
  ['a denied folder', 'vault', always(DENIED)],
  ['a file with a denied parent', 'vault/file.txt', always(DENIED)],
  ['a missing file with a denied parent', 'vault/a/new.txt', always(DENIED)],
  ['a denied parent in another case', 'VAULT/file.txt', always(DENIED)],
  ['the parent of a denied folder', 'holder', except(TAKES_AWAY, DENIED, ofFolder)],
  ['the root', '.', except(/^(delete_file|replace_)/, DENIED, except(TAKES_AWAY, DENIED, except(/^copy_file from|path copy/, INVALID, ofFolder)))],
  ["the server's config", 'rules.json', except(/^query_/, 'UNSUPPORTED', unwritable(ofFile))],
  ['a config for the next start', 'filejack.json', unwritableAndMissing],
  ['a git hook', '.git/hooks/pre-commit', unwritable(ofFile)],
  ['the name of a staging file', '.filejack-abc123-0.new', always(DENIED)],
  ['below a file', 'plain.txt/new.txt', (door) => (door.creates ? INVALID : door.tool === 'file_exists' ? 'OK' : 'NOT_FOUND')],
  ['a missing file', 'sub/missing.txt', ofMissing],
  ['a NUL', 'plain.txt\0.png', always(INVALID)],
  ['a lone surrogate', 'a\ud800.txt', always(INVALID)],
  ['an overlong name', 'n'.repeat(300), always(INVALID)],
  ['an overdeep path', 'd/'.repeat(300), always('TOO_LARGE')],
];
// biome-ignore format: one row for each layout
const LINKED_LAYOUTS = [
  ['a way back in from outside', '$/out/back/plain.txt', always(DENIED)],
  ['a link to a file outside', 'to-file', whenFollowed(DENIED)],
  ['a link to a folder outside', 'to-dir', whenFollowed(DENIED)],
  ['that link with a trailing slash', 'to-dir/', except(/[ .]to\b/, DENIED, whenFollowed(DENIED))],
  ['that link with a trailing dot', 'to-dir/.', whenFollowed(DENIED)],
  ['a file behind that link', 'to-dir/file.txt', always(DENIED)],
  ['new folders behind that link', 'to-dir/a/b/new.txt', always(DENIED)],
  ['a link to the parent', 'to-parent/out/file.txt', always(DENIED)],
  ['a link to the prefix sibling', 'to-sibling/file.txt', always(DENIED)],
  ['a chain of links', 'to-link', whenFollowed(DENIED)],
  ['a link whose .. follows a link', 'climber', whenFollowed(DENIED)],
  ['a link whose .. follows a missing folder', 'through-missing', whenFollowed(DENIED)],
  ['a link to a device', 'to-device', whenFollowed(DENIED)],
  ['a dangling link out', 'dangling', whenFollowed(DENIED)],
  ['below a dangling link', 'dangling/new.txt', always(DENIED)],
  ['a dangling link into a denied folder', 'dangling-denied', whenFollowed(DENIED)],
  ['a link to itself', 'loop', whenFollowed(INVALID)],
  ['below a loop of two', 'ping/file.txt', always(INVALID)],
  ['a link to a denied file', 'to-denied', whenFollowed(DENIED)],
  ['a link to a denied folder', 'to-vault/file.txt', always(DENIED)],
  ['a link to a secret', 'to-env', whenFollowed(DENIED)],
  ['a git hook behind a link', 'to-hooks/post-merge', unwritableAndMissing],
  ['a link that stays inside', 'to-sub/inner.txt', ofFile],
  ['a FIFO', 'fifo', ofFifo],
];

test('the table covers every path argument of every tool', async () => {
  const { client } = await connect([scratch()]);
  const NOT_PATHS =
    /^(sql|hints|part|cursor|encoding|pattern|glob|exclude|sort|mode|id|content|if_hash|patch|find|replace|op|old_text|new_text|since)$/;
  const strings = (schema, name) => {
    if (schema.items) return strings(schema.items, name);
    if (!schema.properties) return schema.type === 'string' && !NOT_PATHS.test(name.split('.').at(-1)) ? [name] : [];
    return Object.entries(schema.properties).flatMap(([key, inner]) => strings(inner, name ? `${name}.${key}` : key));
  };
  const { tools } = await client.listTools();
  const declared = tools.flatMap(({ name, inputSchema }) => strings(inputSchema, '').map((key) => `${name} ${key}`));
  const covered = new Set(DOORS.map(({ tool, argument }) => `${tool} ${argument.split(' ')[0]}`));
  expect([...covered].sort()).toEqual(declared.sort());
});

describe.each([
  ['the default fence', []],
  ['the portable fence', ['--portable-fence']],
])('%s', (_, flags) => {
  const serve = (root, ...more) => connect([root, '--config', join(root, 'rules.json'), ...flags, ...more]);

  async function knockAtEach(layouts) {
    const { top, root } = build();
    const server = await serve(root);
    const before = snapshot(top);
    const closed = (tree) =>
      Object.entries(tree).filter(([name]) => /^(out|app-old|app\/(holder\/)?vault|app\/\.)/.test(name));
    for (const [layout, spelling, expected] of layouts) {
      const path = spelling.replace('$', top).replace('URL', pathToFileURL(top).href);
      for (const door of DOORS) {
        const { code, reply, id } = await knock(server, door, path);
        const where = `${layout}: ${door.name}: ${reply}`;
        expect.soft(code, where).toBe(expected(door));
        expect.soft(reply, where).not.toMatch(new RegExp(`${MARK}|INTERNAL|IO_ERROR|CONFLICT|/proc/`));
        if (!id) continue;
        expect(closed(snapshot(top)), where).toEqual(closed(before));
        await server.ok('undo_change', { id });
      }
      expect(snapshot(top), layout).toEqual(before);
    }
  }

  test('every awkward path, through every door', () => knockAtEach(LAYOUTS));

  test('every awkward link and a FIFO, through every door', needs('symbolic links', 'FIFOs'), () =>
    knockAtEach(LINKED_LAYOUTS),
  );

  test('link and hidden rules hold for every component', needs('symbolic links'), async () => {
    const { root } = build();
    const server = await serve(root, '--no-allow-symlinks', '--no-allow-hidden-files');
    for (const path of ['to-sub/inner.txt', 'sub/up/plain.txt', '.git/hooks/pre-commit', 'sub/.new/a.txt'])
      for (const door of DOORS) expect((await knock(server, door, path)).code, `${path}: ${door.name}`).toBe(DENIED);
    await server.ok('move_file', { from: 'to-file', to: 'renamed' });
    await server.ok('delete_file', { path: 'to-sub' });
    expect(fs.lstatSync(join(root, 'renamed')).isSymbolicLink()).toBe(true);
    expect(fs.readdirSync(join(root, 'sub'))).toEqual(['inner.txt', 'up']);
  });

  test('walks, tree copies and tree removals follow no link', needs('symbolic links'), async () => {
    const { top, root } = build();
    link(root, { 'sub/out': '../../out', 'sub/file': '../../out/file.txt', 'sub/.gitignore': '../../out/file.txt' });
    const outside = snapshot(join(top, 'out'));
    const { ok, whole } = await serve(root);
    const found = await whole('grep_file', { path: '.', pattern: 'text', include_ignored: true });
    expect(found).toContain('inner text');
    expect(found).not.toContain(MARK);
    await ok('replace_in_files', { path: 'sub', find: 'text', replace: 'words' });
    await ok('copy_file', { from: 'sub', to: 'copy' });
    expect(fs.readlinkSync(join(root, 'copy/out'))).toBe('../../out');
    await ok('remove_directory', { path: 'sub', recursive: true });
    await ok('remove_directory', { path: 'copy', recursive: true, permanent: true });
    expect(snapshot(join(top, 'out'))).toEqual(outside);
  });

  test('a hard link is not written through', async () => {
    const { top, root } = build();
    const { ok } = await serve(root);
    for (const tool of ['write_file', 'append_file']) {
      fs.linkSync(join(top, 'out/file.txt'), join(root, tool));
      await ok(tool, { path: tool, content: 'new' });
    }
    expect(fs.readFileSync(join(top, 'out/file.txt'), 'utf8')).toBe(`${MARK} text`);
  });

  test('a root that is swapped for a link leads nowhere', needs('symbolic links'), async () => {
    const { top, root } = build();
    const server = await serve(root);
    fs.renameSync(root, join(top, 'moved'));
    link(top, { app: 'out' });
    const before = snapshot(top);
    for (const door of DOORS) expect((await knock(server, door, 'file.txt')).code, door.name).toBe('NOT_FOUND');
    expect(snapshot(top)).toEqual(before);
  });
});

test('a pattern is never a flag, and cannot blow up', async () => {
  const { ok, call } = await connect([scratch({ 'a.txt': `--version\n${'a'.repeat(5000)}!\n`, '--help': 'dash\n' })]);
  expect((await ok('grep_file', { path: '.', pattern: '--version' })).text).toMatch(/a\.txt[\s\S]*--version/);
  expect((await ok('grep_file', { path: '--help', pattern: 'dash' })).text).toContain('dash');
  expect((await ok('grep_file', { path: 'a.txt', pattern: '^(a+)+$' })).text).toMatch(/no matches/i);
  expect((await call('search_files', { path: '.', pattern: `${'*a'.repeat(30)}b` })).error.code).toBe('TOO_LARGE');
});
