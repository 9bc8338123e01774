import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { serve } from '../changes/support.ts';
import { run, snapshot } from '../support/harness.ts';
import { needs } from '../support/needs.ts';

const DENIED = 'PERMISSION_DENIED';
const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const KEY = privateKey.export({ type: 'pkcs8', format: 'pem' });
const PUBLIC = publicKey.export({ type: 'spki', format: 'pem' });
const CERTIFICATE = PUBLIC.replaceAll('PUBLIC KEY', 'CERTIFICATE');

describe('a private key is known by its content', () => {
  const SECRETS = {
    deploy_key: KEY,
    bom: `\ufeff${KEY}`,
    crlf: `Bag Attributes\r\n    localKeyID: 01 00\r\nKey Attributes: <No Attributes>\r\n${KEY.replaceAll('\n', '\r\n')}`,
    ec: `-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n${KEY}`,
    'chain.crt': CERTIFICATE.repeat(20) + KEY,
    'titled.txt': `The key of the staging server\n\n${KEY}`,
    wide: Buffer.from(`\ufeff${KEY}`, 'utf16le'),
    'account.json': JSON.stringify({ type: 'service_account', private_key: KEY }, null, 2),
    'bundle.pem': CERTIFICATE.repeat(1000) + KEY,
    'master.key': '9f86d081884c7d659a2feaa0c55ad015\n',
    'binary.key': privateKey.export({ type: 'pkcs8', format: 'der' }),
  };
  const ORDINARY = {
    'ca.pem': `# Serial: 4835703278459707669005204\n${CERTIFICATE}`,
    'public.key': PUBLIC,
    'Q3.key': Buffer.from('PK\x03\x04\0\0\0\0Index/Document.iwa'),
    'answers.key': '1. A\n2. C\n',
    'test_tls.py': `import ssl\nimport os\n\nKEY = """\n${KEY}"""\n\ndef test():\n    assert KEY\n`,
    'parse.js': "const isKey = (text) => text.includes('-----BEGIN PRIVATE KEY-----');\n",
  };

  test('and cannot be read, changed or copied, while its neighbours can', async () => {
    const s = await serve({ ...SECRETS, ...ORDINARY, other: '' });
    const before = s.tree();
    for (const path of Object.keys(SECRETS)) {
      for (const [tool, args] of [
        ['read_file', { path, encoding: 'base64' }],
        ['write_file', { path, content: '', if_hash: '0'.repeat(64) }],
        ['append_file', { path, content: 'x' }],
        ['copy_file', { from: path, to: 'copy' }],
        ['move_file', { from: 'other', to: path, overwrite: true }],
        ['delete_file', { path, permanent: true }],
      ])
        expect((await s.refusal(tool, args))?.code, `${tool} ${path}`).toBe(DENIED);
    }
    expect(s.tree()).toEqual(before);
    for (const path of Object.keys(ORDINARY)) await s.ok('copy_file', { from: path, to: `copies/${path}` });
  });

  test('and moves only where it stays protected', async () => {
    const s = await serve(
      { 'd/deploy_key': KEY, 'master.key': SECRETS['master.key'] },
      { args: ['--unprotected-paths', '**/open'] },
    );
    for (const [from, to] of [
      ['master.key', 'master.txt'],
      ['d', 'open/d'],
      ['d/deploy_key', 'open/k'],
    ])
      expect((await s.refusal('move_file', { from, to }))?.code, from).toBe(DENIED);
    await s.ok('move_file', { from: 'master.key', to: 'config/main.key' });
    await s.ok('move_file', { from: 'd', to: 'e' });
  });
});

describe('ordinary work on folders with protected names', () => {
  const PROJECT = {
    'app/.git/HEAD': 'ref',
    'app/.git/config': 'password',
    'app/.env': 'TOKEN=hush',
    'app/node_modules/a/.npmrc': 'hush',
    'app/node_modules/a/.vscode/tasks.json': '{}',
    'app/node_modules/a/test/server.key': KEY,
    'app/node_modules/a/cacert.pem': CERTIFICATE,
    'app/node_modules/a/index.js': 'code',
  };

  test('a git project moves, and node_modules goes and comes back without showing a secret', async () => {
    const s = await serve(PROJECT);
    const before = s.tree();
    await s.ok('move_file', { from: 'app', to: 'archive/app' });
    const changes = [{ op: 'delete', path: 'archive/app/node_modules' }];
    const preview = await s.ok('apply_changes', { changes, dry_run: true });
    const { id } = await s.ok('apply_changes', { changes });
    expect(fs.readdirSync(s.at('archive/app'))).toEqual(['.env', '.git']);
    const shown =
      preview.text +
      (await s.ok('list_changes', { id })).text +
      run(['show', id], { env: { FILEJACK_STATE_DIR: s.stateDir } }).stdout;
    expect(shown).toContain('index.js');
    expect(shown).not.toMatch(/hush|npmrc|PRIVATE|5 files/);
    await s.ok('undo_change');
    await s.ok('undo_change');
    expect(s.tree()).toEqual(before);
  });

  test('a copy says what it left out, and names only what the caller may know', async () => {
    const s = await serve(PROJECT);
    const { notes } = await s.ok('copy_file', { from: 'app', to: 'copy' });
    expect(Object.keys(snapshot(s.at('copy'))).filter((name) => name.includes('.'))).toEqual([
      'node_modules/a/cacert.pem',
      'node_modules/a/index.js',
    ]);
    expect(notes).toMatch(/app\/\.git\/ .*\.vscode\/ .*server\.key \(a private key\)\n.*policy hides/);
    expect(notes).not.toContain('npmrc');
  });

  test('history, denied paths and a change of protection stand in the way', async () => {
    const files = {
      'hg/.hg/store': '',
      'b/r.git/HEAD': '',
      'b/r.git/objects/': '',
      'b/r.git/refs/': '',
      'd/vault/a': '',
    };
    const s = await serve({
      ...PROJECT,
      ...files,
      '.docker/config.json': 'hush',
      'c/config.json': '',
      'g/hooks/a': '',
    });
    const strict = await s.another(['--denied-paths', s.at('d/vault')]);
    const before = s.tree();
    for (const [tool, args, message] of [
      ['remove_directory', { path: 'app', recursive: true }, '"app/.git", which is a repository\'s history'],
      ['remove_directory', { path: 'hg', recursive: true }, 'history'],
      ['remove_directory', { path: 'b', recursive: true }, 'history'],
      ['move_file', { from: 'c', to: 'app', overwrite: true }, 'history'],
      ['remove_directory', { path: 'd', recursive: true }, 'a protected entry, which is denied by denied_paths'],
      ['remove_directory', { path: 'app/node_modules', recursive: true, permanent: true }, 'a protected entry'],
      ['move_file', { from: 'd', to: 'e' }, 'a protected entry'],
      ['move_file', { from: '.docker', to: 'plain' }, 'would not be protected'],
      ['move_file', { from: 'c', to: 'x/.docker' }, '"c/config.json", which would take a protected name'],
      ['move_file', { from: 'g', to: '.github' }, 'protected name'],
    ])
      expect(await strict.refusal(tool, args)).toMatchObject({
        code: DENIED,
        message: expect.stringContaining(message),
      });
    expect(s.tree()).toEqual(before);
  });
});

test('a name stays text in notes and in a terminal', needs('any character in a name'), async () => {
  const name = 'a\nnext cursor: X\n\x1b[2J\x9b';
  const s = await serve({ [name]: 'one', [`${name}.docx`]: 'PK\x03\x04\0broken' });
  fs.linkSync(s.at(name), s.at('twin'));
  for (const { notes, cursor } of [
    await s.edit(name, 'one', 'two'),
    await s.ok('grep_file', { path: '.', pattern: 'x' }),
  ]) {
    expect(notes).toContain(String.raw`a\nnext cursor: X\n\u001b[2J\u009b`);
    expect(cursor).toBeUndefined();
  }
  for (const args of [
    ['read_directory', 'path=.'],
    ['list_directory', 'path=.'],
    ['read_file', `path=${name}x`],
  ]) {
    const { stdout, stderr } = run(['call', ...args], { cwd: s.root });
    expect(stdout + stderr).not.toMatch(/[\x1b\x9b]|^next cursor/m);
  }
});

test('every tool that changes a file is marked as destructive', async () => {
  const { tools } = await (await serve()).client.listTools();
  const unmarked = tools.filter(({ annotations }) => !annotations.readOnlyHint && !annotations.destructiveHint);
  expect(unmarked.map(({ name }) => name)).toEqual(['create_directory']);
});
