import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import * as library from '../../dist/index.js';
import { environment, scratch, snapshot } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { consumer, PROJECT } from './project.js';

const { AccessPolicy, FileJackError, FileReader, FileWriter, isPathAllowed, loadConfig } = library;
const failsWith = (promise, code) => expect(promise).rejects.toMatchObject({ name: 'FileJackError', code });

test('the exports are these', () => {
  expect(Object.keys(library).sort().join(' ')).toBe(
    'AccessPolicy FileJackError FileReader FileWriter RootsManager createPlugin createServer createServerFactory ' +
      'getPermissionDeniedMessage guardPaths isPathAllowed loadConfig loadPlugins plugin',
  );
});

test('importing it prints, writes, hooks and starts nothing', needs('links to folders'), () => {
  const script = `
    import '@modelcontextprotocol/server';
    const state = () => JSON.stringify([process.eventNames(), Object.keys(globalThis), process.env]);
    const before = state();
    await import('filejack');
    if (state() !== before) throw new Error(state());`;
  const home = scratch();
  const env = environment({
    HOME: home,
    USERPROFILE: home,
    FILEJACK_STATE_DIR: join(home, 'state'),
    FILEJACK_READ_ONLY: '?',
  });
  const cwd = consumer({ 'main.js': script, 'filejack.json': 'broken' });
  expect(spawnSync(process.execPath, ['main.js'], { cwd, env, encoding: 'utf8' })).toMatchObject({
    status: 0,
    stdout: '',
    stderr: '',
  });
  expect(fs.readdirSync(home)).toEqual([]);
});

test('isPathAllowed follows links and applies the standing rules', needs('links to folders'), () => {
  const dir = scratch({ 'root/a.txt': '', 'root-2/b.txt': '' });
  const root = join(dir, 'root');
  fs.symlinkSync(join(dir, 'root-2'), join(root, 'out'), 'junction');
  const allowed = [root, 'a.txt', join(root, 'new/file'), pathToFileURL(join(root, 'a.txt')).href];
  const refused = [dir, join(dir, 'root-2/b.txt'), 'out/b.txt', 'out/new', '../root-2', '.env', 'a\0', undefined];
  for (const roots of [[root], [{ uri: pathToFileURL(root).href, path: `${root}/` }]])
    expect([...allowed, ...refused].filter((path) => isPathAllowed(path, roots))).toEqual(allowed);
  for (const roots of [[], ['']]) expect(isPathAllowed(process.cwd(), roots)).toBe(false);
  expect(isPathAllowed(join(dir, 'later/a'), [join(dir, 'later')])).toBe(true);
  expect(library.getPermissionDeniedMessage('/c', ['/a', { uri: 'file:///b', path: '/b' }])).toBe(
    'Access denied: Path "/c" is outside allowed roots. Allowed roots: /a, /b',
  );
});

test('isPathAllowed reaches no system directory', needs('Unix system folders', 'symbolic links'), () => {
  const dir = scratch();
  fs.symlinkSync('/proc', join(dir, 'link'));
  expect(isPathAllowed('/etc/hosts', ['/etc', '/'])).toBe(false);
  if (process.platform === 'linux') expect(isPathAllowed('a', [join(dir, 'link/missing')])).toBe(false);
});

test('FileReader gives the data of each reading tool', async () => {
  const pdf = fs.readFileSync(join(PROJECT, 'test/documents/fixtures/invoice.pdf'));
  const long = 'é\n'.repeat(400_000);
  const dir = scratch({
    'src/a.txt': 'one\n\nthree\n',
    'src/b.txt': 'one\ntwo\n',
    'src/.env': 'one',
    empty: '',
    long,
    'a.pdf': pdf,
    wide: Buffer.from('\ufeffwide', 'utf16le'),
    bin: Buffer.from([0, 1, 0, 0, 0, 255, 3]),
  });
  const reader = new FileReader(new AccessPolicy({ allowed_paths: [dir] }));
  const [a, b] = [join(dir, 'src/a.txt'), join(dir, 'src/b.txt')];
  expect(await reader.readFile('long')).toBe(long);
  expect(await reader.readFile('wide')).toBe('wide');
  expect(await reader.readFile('a.pdf')).toMatch(/invoice/i);
  expect(await reader.readFile('a.pdf', { encoding: 'base64' })).toBe(pdf.toString('base64'));
  await expect(reader.readFile('bin')).rejects.toBeInstanceOf(FileJackError);
  expect(await reader.readFiles([b, 'missing'])).toMatchObject([
    { text: 'one\ntwo\n' },
    { error: { code: 'NOT_FOUND' } },
  ]);
  expect(await reader.readLines(a)).toEqual(['one', '', 'three']);
  expect(await reader.readLines(a, { start_line: 2, end_line: 2 })).toEqual(['']);
  expect(await reader.readLines(a, { tail: 1 })).toEqual(['three']);
  expect(await reader.readLines('empty')).toEqual([]);
  expect((await reader.listDirectory('src')).items).toHaveLength(2);
  expect(await reader.readDirectory('src')).toMatchObject({ files: ['a.txt', 'b.txt'], directories: [] });
  expect(await reader.getMetadata('empty', { hash: true })).toMatchObject({
    size: 0,
    is_file: true,
    sha256: expect.stringMatching(/^e3b0c442/),
  });
  expect([await reader.fileExists(a), await reader.fileExists('missing')]).toEqual([true, false]);
  expect(await reader.searchFiles('.', '*.txt')).toEqual({ items: [a, b], skipped: [], limited: false });
  expect(await reader.searchFiles('.', '*.txt', { max_results: 1 })).toMatchObject({ items: [a], limited: true });
  expect((await reader.grepFile('src', 'one')).items).toMatchObject([{ text: 'one' }, { text: 'one' }]);
  expect((await reader.diffFiles(a, b)).diff).toContain('-three\n+two\n');
  expect(await reader.rootsList()).toMatchObject([{ path: dir, available: true }]);
  await failsWith(reader.fileExists('src/.env'), 'PERMISSION_DENIED');
  await failsWith(reader.grepFile('.', 'one', { signal: AbortSignal.abort() }), 'CANCELLED');
  await failsWith(new FileReader({}).readFile(join(process.cwd(), 'package.json')), 'PERMISSION_DENIED');
});

test('each change by FileWriter is on disk, and can be undone', async () => {
  const dir = scratch({ 'old/x.txt': 'x' });
  const before = snapshot(dir);
  const writer = new FileWriter({ allowed_paths: [dir] }, { state_dir: scratch() });
  expect((await writer.writeFile('a.txt', 'one\n')).paths).toEqual([join(dir, 'a.txt')]);
  await writer.appendFile('a.txt', 'two\n');
  const edits = [{ old_text: 'one', new_text: '1' }];
  expect(await writer.editFile('a.txt', { edits, dry_run: true })).toMatchObject({
    id: undefined,
    diff: expect.stringContaining('+1\n'),
  });
  const { id, diff } = await writer.editFile('a.txt', { edits });
  expect([diff, await writer.showChange(id)]).toEqual([expect.stringContaining('-one\n+1\n'), diff]);
  await writer.createDirectory('new');
  await writer.copyFile('a.txt', 'b.txt');
  await writer.moveFile('b.txt', 'new/c.txt');
  expect((await writer.replaceInFiles('.', { find: 'two', replace: '2' })).files).toHaveLength(2);
  await writer.applyChanges([{ op: 'write', path: 'new/d.txt', content: 'd' }]);
  await writer.deleteFile('a.txt');
  await writer.removeDirectory('old', { recursive: true });
  expect(Object.keys(snapshot(dir))).toEqual(['new', 'new/c.txt', 'new/d.txt']);
  expect(fs.readFileSync(join(dir, 'new/c.txt'), 'utf8')).toBe('1\n2\n');
  await failsWith(writer.deleteFile('new/c.txt', { dry_run: true }), 'INVALID_PARAMS');
  await failsWith(writer.writeFile('new/c.txt', '', { if_hash: '0'.repeat(64) }), 'CONFLICT');
  const changes = await writer.listChanges();
  expect(changes).toHaveLength(10);
  for (const _ of changes) await writer.undoChange();
  expect(snapshot(dir)).toEqual(before);
});

test('two writers in one process lose no append', async () => {
  const access = { allowed_paths: [scratch()], state_dir: scratch() };
  const writers = [new FileWriter(access), new FileWriter(access)];
  await Promise.all(Array.from({ length: 20 }, (_, index) => writers[index % 2].appendFile('log', 'x')));
  expect(await new FileReader(access).readFile('log')).toBe('x'.repeat(20));
});

test('a loaded config keeps its rules, and its own file unwritable', async () => {
  const dir = scratch({ 'rules.json': '{"access_policy":{"allowed_paths":["."],"denied_extensions":["sh"]}}' });
  const config = loadConfig({ file: 'rules.json', cwd: dir, env: { FILEJACK_STATE_DIR: scratch() } });
  expect(config).toMatchObject({ file: join(dir, 'rules.json'), settings: { allowed_paths: [dir] } });
  const writer = new FileWriter(config);
  await writer.writeFile('a.txt', '');
  for (const path of ['a.sh', 'rules.json']) await failsWith(writer.writeFile(path, ''), 'PERMISSION_DENIED');
  expect(() => loadConfig(join(dir, 'missing.json'))).toThrow(FileJackError);
});

test('a misspelt rule is an error', () => {
  const policy = new AccessPolicy({ denied_path: ['a'] });
  for (const Class of [FileReader, FileWriter, library.RootsManager])
    expect(() => new Class(policy)).toThrow('Did you mean "denied_paths"?');
});
