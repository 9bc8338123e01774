import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import tar from 'tar-stream';
import { describe, expect, test } from 'vitest';
import yazl from 'yazl';
import { connect, scratch, snapshot } from '../support/harness.ts';
import { needs } from '../support/needs.ts';

const KEY = `-----BEGIN PRIVATE KEY-----\n${'QUJD'.repeat(16)}\n-----END PRIVATE KEY-----\n`;
const FILES = {
  'README.md': 'a needle\n',
  'docs/é.txt': 'one\r\nneedle two\r\n',
  'docs/old.log.gz': gzipSync('needle three\n'),
  'docs/deep/empty': '',
  '.env': 'needle SECRET\n',
  'deploy/server': KEY,
  '.vscode/tasks.json': '{}',
};

function zipOf(files) {
  const zip = new yazl.ZipFile();
  for (const [name, content] of Object.entries(files)) zip.addBuffer(Buffer.from(content), name);
  zip.end();
  return buffer(zip.outputStream);
}

/** A value that is an object gives the rest of a header. */
function tarOf(files) {
  const pack = tar.pack();
  for (const [name, value] of Object.entries(files))
    if (value.linkname) pack.entry({ name, ...value });
    else pack.entry({ name }, Buffer.from(value));
  pack.finalize();
  return buffer(pack);
}

const MAKERS = { 'a.zip': zipOf, 'a.tar': tarOf, 'a.tar.gz': async (files) => gzipSync(await tarOf(files)) };

describe.each(Object.keys(MAKERS))('%s', (name) => {
  const serve = async (files = FILES) => {
    const dir = scratch({ [name]: await MAKERS[name](files) });
    return { dir, ...(await connect([dir])) };
  };

  test('reads as a folder, under the policy', async () => {
    const { ok, call } = await serve();
    const text = async (tool, args) => (await ok(tool, args)).text.replaceAll('\\', '/');
    expect(await text('list_directory', { path: name })).toBe('.vscode/\nREADME.md\ndeploy/\ndocs/');
    expect(await text('read_file', { path: `${name}/docs/é.txt` })).toBe(FILES['docs/é.txt']);
    expect(await text('read_lines', { path: `${name}/docs/old.log.gz` })).toBe('needle three');
    expect(await text('search_files', { path: name, pattern: '*.md' })).toBe(`${name}/README.md`);
    expect(await text('file_exists', { path: `${name}/docs/deep` })).toBe('true');
    expect(await text('grep_file', { path: name, pattern: 'needle|QUJD', mode: 'files' })).toBe(
      ['README.md', 'docs/é.txt', 'docs/old.log.gz'].map((path) => `${name}/${path}`).join('\n'),
    );
    for (const encoding of [undefined, 'utf-8'])
      expect(await text('read_file', { path: name, encoding })).not.toMatch(/\.env|SECRET/);
    for (const path of ['.env', 'deploy/server']) {
      expect((await call('read_file', { path: `${name}/${path}` })).error.code).toBe('PERMISSION_DENIED');
      expect((await call('copy_file', { from: `${name}/${path}`, to: 'out' })).error.code).toBe('PERMISSION_DENIED');
    }
    expect((await call('read_file', { path: `${name}/README.mb` })).error.resolution).toContain('README.md');
    expect((await call('write_file', { path: `${name}/new.txt`, content: '' })).error).toBeDefined();
    expect((await ok('grep_file', { pattern: 'needle' })).notes).toContain(
      'an archive, which is searched only when it is the path',
    );
  });

  test('a search and a listing page through every member', async () => {
    const names = Array.from({ length: 1500 }, (_, i) => `folder-${i % 7}/${'long-name-'.repeat(4)}${i}.txt`);
    const { whole } = await serve(Object.fromEntries(names.map((each) => [each, `x\nneedle ${each}\n`])));
    expect((await whole('grep_file', { path: name, pattern: 'needle' })).match(/^2:.*/gm)).toEqual(
      names.map((each) => `2:needle ${each}`),
    );
    expect((await whole('list_directory', { path: name, recursive: true })).match(/.*\.txt/g).sort()).toEqual(
      names.sort(),
    );
  });

  test('unpacks and packs with no secret and no protected name, and both can be undone', async () => {
    const { dir, ok } = await serve();
    const before = snapshot(dir);
    const { notes } = await ok('copy_file', { from: `${name}/`, to: 'out' });
    expect(notes).toMatch(/protected name[\s\S]*private key[\s\S]*policy hides/);
    const filesIn = (folder) =>
      fs
        .readdirSync(join(dir, folder), { recursive: true })
        .map((path) => path.replaceAll('\\', '/'))
        .sort();
    expect(filesIn('out')).toEqual([
      'README.md',
      'deploy',
      'docs',
      'docs/deep',
      'docs/deep/empty',
      'docs/old.log.gz',
      'docs/é.txt',
    ]);
    expect(fs.readFileSync(join(dir, 'out/docs/old.log.gz'))).toEqual(FILES['docs/old.log.gz']);
    const secrets = { '.env': 'SECRET', key: KEY };
    for (const [file, content] of Object.entries(secrets)) fs.writeFileSync(join(dir, 'out', file), content);
    await ok('copy_file', { from: 'out', to: `packed-${name}` });
    for (const file of Object.keys(secrets)) fs.rmSync(join(dir, 'out', file));
    const again = await ok('copy_file', { from: `packed-${name}/`, to: 'again' });
    expect(again.notes).not.toContain('left out');
    expect(filesIn('again')).toEqual(filesIn('out'));
    await ok('undo_change', { since: 'start' });
    expect(snapshot(dir)).toEqual(before);
  });

  test('damage is named, and nothing is unpacked', async () => {
    const whole = await MAKERS[name]({ 'a.txt': Array.from({ length: 9000 }, (_, i) => i).join('\n') });
    const dir = scratch({ [name]: whole.subarray(0, whole.length >> 1) });
    const { call } = await connect([dir]);
    expect((await call('copy_file', { from: `${name}/`, to: 'out' })).error.message).toContain('damaged or incomplete');
    expect(fs.readdirSync(dir)).toEqual([name]);
  });
});

test('no member lands outside the target', needs('symbolic links'), async () => {
  const link = (linkname, type = 'symlink') => ({ type, linkname });
  const members = {
    '../up': 'x',
    '/abs/file': 'abs',
    out: link('../..'),
    'out/through': 'x',
    here: link('.'),
    round: link('here/..'),
    'bin/tool': link('../abs/file'),
    '.env': 'SECRET',
    alias: link('.env', 'link'),
    twin: link('/abs/file', 'link'),
  };
  const dir = scratch({ 'root/a.tar': await tarOf(members) });
  const { ok } = await connect([join(dir, 'root')]);
  await ok('copy_file', { from: 'a.tar/', to: 't' });
  expect(fs.readdirSync(dir)).toEqual(['root']);
  expect(fs.readdirSync(join(dir, 'root'))).toEqual(['a.tar', 't']);
  expect(fs.readdirSync(join(dir, 'root/t'))).toEqual(['abs', 'bin', 'here', 'twin']);
  expect(['twin', 'bin/tool'].map((path) => fs.readFileSync(join(dir, 'root/t', path), 'utf8'))).toEqual([
    'abs',
    'abs',
  ]);
});

test('a zip that declares a huge expansion is refused, and one that lies is caught', async () => {
  const patched = async (at, value) => {
    const zip = await zipOf({ zeros: Buffer.alloc(100_000) });
    zip.writeUInt32LE(value, zip.indexOf('PK\x01\x02') + at);
    return zip;
  };
  const [CHECKSUM, SIZE] = [16, 24];
  const dir = scratch({
    'bomb.zip': await patched(SIZE, 2 ** 31),
    'liar.zip': await patched(SIZE, 10),
    'bad.zip': await patched(CHECKSUM, 1),
  });
  const { call } = await connect([dir]);
  const codeOf = async (from) => (await call('copy_file', { from, to: 'out' })).error.code;
  expect([await codeOf('bomb.zip/'), await codeOf('liar.zip/'), await codeOf('bad.zip/')]).toEqual([
    'TOO_LARGE',
    'UNSUPPORTED',
    'UNSUPPORTED',
  ]);
});

test('an archive is copied as a file, and a folder can be packed into itself', async () => {
  const dir = scratch({ 'a.zip': await zipOf(FILES), 'p/a.txt': 'a' });
  const { ok } = await connect([dir]);
  await ok('copy_file', { from: 'a.zip', to: 'b.zip' });
  expect(fs.readFileSync(join(dir, 'b.zip'))).toEqual(fs.readFileSync(join(dir, 'a.zip')));
  await ok('copy_file', { from: 'p', to: 'p/all.zip' });
  await ok('copy_file', { from: 'p', to: 'p/all.zip', overwrite: true });
  await ok('copy_file', { from: 'p/a.txt', to: 'one.zip' });
  for (const path of ['p/all.zip', 'one.zip']) expect((await ok('list_directory', { path })).text).toBe('a.txt');
});

test("GNU tar's names, modes and formats survive unpacking", needs('GNU tar'), async () => {
  const dir = scratch({ 's/private/token': 't', 's/é.txt': 'e' });
  for (const byte of [0xe8, 0xe9])
    fs.writeFileSync(Buffer.concat([Buffer.from(`${dir}/s/caf`), Buffer.of(byte)]), `${byte}`);
  fs.chmodSync(join(dir, 's/private'), 0o700);
  fs.chmodSync(join(dir, 's/private/token'), 0o600);
  const { ok, call } = await connect([dir]);
  for (const [index, flag] of ['--format=gnu', '--format=v7', '--listed-incremental=snapshot'].entries()) {
    execFileSync('tar', ['-cf', `${index}.tar`, flag, 's'], { cwd: dir });
    await ok('copy_file', { from: `${index}.tar/s`, to: `out${index}` });
    expect(execFileSync('diff', ['-r', 's', `out${index}`], { cwd: dir }).length).toBe(0);
    expect(
      ['private', 'private/token'].map((path) => fs.statSync(join(dir, `out${index}`, path)).mode & 0o777),
    ).toEqual([0o700, 0o600]);
  }
  for (const [from, to] of [
    ['s', 'names.tgz'],
    ['s', 'a.7z'],
    ['s/é.txt', 'a.gz'],
    ['s/é.txt/', 'a'],
  ])
    expect((await call('copy_file', { from, to })).error?.code, to).toBe('UNSUPPORTED');
});

describe("an archive's own bytes", () => {
  const storedZipOf = (files) => {
    const zip = new yazl.ZipFile();
    for (const [name, content] of Object.entries(files)) zip.addBuffer(Buffer.from(content), name, { compress: false });
    zip.end();
    return buffer(zip.outputStream);
  };
  const SECRET = { 'notes.txt': 'From: me\n\nplain\n'.repeat(999), '.env': 'TOKEN=SECRET\n' };

  test('are refused by every way of reading, under any name, if it hides a member', async () => {
    const kinds = {
      tar: await tarOf(SECRET),
      zip: await storedZipOf(SECRET),
      key: await tarOf({ server: KEY }),
      tgz: gzipSync(await tarOf(SECRET)),
      zipgz: gzipSync(await storedZipOf(SECRET)),
      nested: await zipOf({ 'inner.dat': await tarOf(SECRET) }),
      cut: (await storedZipOf(SECRET)).subarray(0, -30),
    };
    const names = Object.keys(kinds).flatMap((kind) =>
      ['tar', 'zip', 'gz', 'txt', 'docx', 'eml'].map((ending) => `${kind}.${ending}`),
    );
    const dir = scratch(Object.fromEntries(names.map((name) => [name, kinds[name.split('.')[0]]])));
    const { call, client } = await connect([dir]);
    for (const path of names) {
      const { error } = await call('read_file', { path, encoding: 'base64' });
      expect(error?.code, path).toBe(path.startsWith('cut') ? 'UNSUPPORTED' : 'PERMISSION_DENIED');
      const replies = await Promise.all([
        call('read_file', { path }),
        call('read_lines', { path, tail: 9, encoding: 'latin1' }),
        call('edit_file', { path, old_text: 'TOKEN', new_text: 'T', encoding: 'latin1', dry_run: true }),
        call('append_file', { path, content: 'x', encoding: 'latin1', dry_run: true }),
      ]);
      expect(JSON.stringify(replies), path).not.toMatch(/SECRET|QUJD|\.env/);
    }
    await expect(client.readResource({ uri: pathToFileURL(join(dir, 'tgz.txt')).href })).rejects.toThrow(/protected/);
    expect((await call('grep_file', { path: '.', pattern: 'SECRET|QUJD' })).text).not.toMatch(/TOKEN|QUJDQ/);
  });

  test('are given if it hides nothing', async () => {
    const bytes = await zipOf({ 'a.txt': 'plain', 'b.tar': await tarOf({ c: 'plain' }) });
    const { whole } = await connect([scratch({ 'a.zip': bytes })]);
    expect(await whole('read_file', { path: 'a.zip', encoding: 'base64' })).toBe(bytes.toString('base64'));
  });

  test('do not go where a rule on a member would stop holding', async () => {
    const dir = scratch({ 'hr/a.zip': await zipOf({ 'pay.csv': 'SECRET' }), 'hr/b.zip': await zipOf({ 'b.txt': '' }) });
    const { call, ok } = await connect([dir], { env: { FILEJACK_DENIED_PATHS: join(dir, 'hr/**/*.csv') } });
    for (const tool of ['copy_file', 'move_file'])
      for (const [source, destination] of [
        ['hr/a.zip', 'a.zip'],
        ['hr', 'open'],
      ])
        expect((await call(tool, { source, destination })).error.code).toBe('PERMISSION_DENIED');
    await ok('move_file', { source: 'hr/a.zip', destination: 'hr/old/a.zip' });
    await ok('move_file', { source: 'hr/b.zip', destination: 'b.zip' });
  });
});

test('a glob means in an archive what it means on disk', async () => {
  const files = { 'a.c': '', 'a.h': '', 'app/[id].tsx': '', 'app/i.tsx': '', 'build/x/b.c': '' };
  const onDisk = Object.fromEntries(Object.entries(files).map(([name, text]) => [`tree/${name}`, text]));
  const { ok } = await connect([scratch({ ...onDisk, 'tree.zip': await zipOf(files) })]);
  for (const args of [
    { pattern: '*.c,*.h' },
    { pattern: '[id].tsx' },
    { pattern: 'app/[id].tsx' },
    { pattern: '!build' },
    { pattern: '*', exclude: ['build/**'] },
  ]) {
    const found = async (path) =>
      (await ok('search_files', { path, ...args })).text.replaceAll(path, '').split('\n').sort();
    expect(await found('tree.zip'), args.pattern).toEqual(await found('tree'));
  }
});
