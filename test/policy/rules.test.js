import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DOORS, knock, link } from '../fence/doors.ts';
import { connect, populate, scratch, snapshot } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';

const DENIED = 'PERMISSION_DENIED';

/** A server on a new root, under these `access_policy` keys. Its config file is in the root. */
async function serve(policy, files = {}, root = scratch()) {
  const config = JSON.stringify({ access_policy: { allowed_paths: ['.'], ...policy } });
  populate(root, { 'plain.txt': 'plain text\n', 'rules.json': config, ...files });
  return { root, ...(await connect(['--config', join(root, 'rules.json')])) };
}

/** For each path, `rw`, `r` or nothing, as the tools answer. */
async function expectAccess({ call }, expected) {
  const found = {};
  for (const path of Object.keys(expected)) {
    const read = await call('file_exists', { path });
    const write = await call('apply_changes', { changes: [{ op: 'write', path, content: '' }], dry_run: true });
    const letter = ({ error }, granted) => (error ? error.code.replace(DENIED, '') : granted);
    found[path] = letter(read, 'r') + letter(write, 'w');
  }
  expect(found).toEqual(expected);
}

const all = (access, paths) => Object.fromEntries(paths.split(' ').map((path) => [path, access]));

describe('denied_paths', () => {
  test('takes paths and globs, in any case and Unicode form', async () => {
    const denied_paths = ['secrets', 'café', '*.log', 'build/**', 'docs/*.{a,b}', '**/cache/', 'q/{r/s,t}', 'my notes'];
    await expectAccess(await serve({ denied_paths }), {
      ...all('', 'secrets SECRETS/a \u017fecrets/a sec\u200crets/a cafe\u0301/a CAFÉ a.log x/y/A.LOG a.log/b'),
      ...all('', 'build build/a/b docs/x.a docs/x.B cache/a x/cache/a q/r/s q/t my\u00a0notes/a'),
      ...all('rw', 'secrets2 x/secrets a.logs builder docs/x.c docs/y/x.a caches/a'),
    });
  });

  test('holds in a folder whose name looks like a glob', async () => {
    const root = join(scratch(), 'Work [old] {a,b}');
    const server = await serve({ denied_paths: ['keys/*.txt', 'a/**', 'b/[xy]'], read_only_paths: ['ro/*'] }, {}, root);
    await expectAccess(server, { ...all('', 'keys/a.txt a/b b/x'), 'ro/a': 'r', 'keys/a.md': 'rw' });
  });

  test('a rule that names a link holds for its target, made or not', needs('symbolic links'), async () => {
    const root = scratch({ 'real/a': '' });
    link(root, { alias: 'real', early: 'later' });
    await expectAccess(await serve({ denied_paths: ['alias', 'early'] }, {}, root), all('', 'real/a later/a'));
  });

  test('beats a root inside it', async () => {
    const server = await serve({ allowed_paths: ['.', 'a/b'], denied_paths: ['a'] }, { 'a/b/c': '' });
    await expectAccess(server, { 'a/b/c': '' });
  });
});

describe('a denied entry cannot be told from a missing one', () => {
  const policy = {
    denied_paths: ['vault', 'note1', 'note2', 'note3'],
    denied_extensions: ['sh'],
    allow_hidden_files: false,
  };
  const visible = { note44: 'text', 'run.txt': 'text' };
  const hidden = {
    'vault/a': 'text',
    'run.sh': 'text',
    'tls.p12': 'text',
    '.hid/a': 'text',
    note1: '',
    note2: '',
    note3: '',
  };

  test('by any tool', async () => {
    const server = await serve(policy, visible);
    // A folder may take a name that a file may not, so making one is left out for the rules on files.
    const probes = [
      ...['vault', 'vault/a', 'vault/a/b', '.hid/a'].map((path) => [path, DOORS]),
      ...['run.sh', 'tls.p12', 'out.sh', 'loop.sh'].map((path) => [
        path,
        DOORS.filter((door) => !(door.creates && door.folder)),
      ]),
      ...['run.sh/a', 'tls.p12/a/b', 'note', 'vaul', 'run.s'].map((path) => [
        path,
        DOORS.filter((door) => !door.creates),
      ]),
      ['.', DOORS.filter((door) => /^(read_directory|search_files|file_exists)/.test(door.name))],
    ];
    const answers = async () => {
      const found = {};
      for (const [path, doors] of probes)
        for (const door of doors) found[`${door.name} ${path}`] = (await knock(server, door, path)).reply;
      return found;
    };
    const without = await answers();
    populate(server.root, hidden);
    if (has('symbolic links')) link(server.root, { 'out.sh': '/', 'loop.sh': 'loop.sh' });
    expect(await answers()).toEqual(without);
    expect(without['read_file path note']).toContain('note44');
  });

  test('in a listing or a search', async () => {
    const { ok } = await serve(policy, { ...visible, ...hidden });
    for (const [tool, args] of [
      ['list_directory', {}],
      ['list_directory', { recursive: true, details: true, include_ignored: true }],
      ['grep_file', { pattern: '^text', include_ignored: true }],
      ['replace_in_files', { find: '^text', regex: true, replace: 'x', dry_run: true }],
    ]) {
      const { text, notes } = await ok(tool, { path: '.', ...args });
      expect(text).toContain('run.txt');
      expect(text + notes).not.toMatch(/vault|run\.sh|tls|\.hid|note1/);
    }
  });
});

test('extension rules are for files, in any spelling', async () => {
  const denying = await serve({ denied_extensions: ['sh', '.exe', '*.BAT'] }, { 'dir.sh/a': '' });
  await expectAccess(denying, { ...all('', 'a.sh a.SH a.exe a.bat'), ...all('rw', 'a.shx ash dir.sh/a') });
  const allowing = await serve({ allowed_extensions: ['txt', 'md'], denied_extensions: ['md'] }, { 'src/a.txt': '' });
  await expectAccess(allowing, { ...all('', 'Makefile a.js a.md'), ...all('rw', 'a.TXT src/a.txt new/a.txt') });
  await allowing.ok('create_directory', { path: 'docs' });
  await allowing.ok('move_file', { from: 'src', to: 'lib' });
  expect((await allowing.call('move_file', { from: 'plain.txt', to: 'a.js' })).error.message).toContain(
    'allowed_extensions',
  );
});

test('max_file_size holds for every read and every result', async () => {
  const big = `${'x'.repeat(20)}\n`;
  const { call, ok, root } = await serve({ max_file_size: 20 }, { 'dir/big.txt': big });
  const before = snapshot(root);
  for (const [tool, args] of [
    ['read_file', { path: 'dir/big.txt' }],
    ['read_lines', { path: 'dir/big.txt', tail: 1 }],
    ['grep_file', { path: 'dir/big.txt', pattern: 'x' }],
    ['diff_files', { from: 'plain.txt', to: 'dir/big.txt' }],
    ['get_metadata', { path: 'dir/big.txt', hash: true }],
    ['write_file', { path: 'new.txt', content: big }],
    ['append_file', { path: 'plain.txt', content: 'y'.repeat(10) }],
    ['edit_file', { path: 'plain.txt', edits: [{ old_text: 'text', new_text: big }] }],
    ['replace_in_files', { path: 'plain.txt', find: 'text', replace: big }],
    ['copy_file', { from: 'dir/big.txt', to: 'new.txt' }],
    ['copy_file', { from: 'dir', to: 'new' }],
  ])
    expect.soft((await call(tool, args)).error?.code, tool).toBe('TOO_LARGE');
  expect((await ok('grep_file', { path: 'dir', pattern: 'x+' })).text).not.toContain('xxx');
  expect(snapshot(root)).toEqual(before);
  await ok('append_file', { path: 'plain.txt', content: 'y'.repeat(9) });
});

describe('read-only', () => {
  test.each([[['--read-only', '--root']], [['--read-only-root']]])(
    '%j hides and refuses the writing tools',
    async (flags) => {
      const root = scratch({ 'plain.txt': 'text', 'b.txt': 'text' });
      const server = await connect([...flags, root]);
      const { tools } = await server.client.listTools();
      const { tools: all } = await (await connect([root])).client.listTools();
      expect(tools).toEqual(all.filter(({ annotations }) => annotations.readOnlyHint));
      for (const door of DOORS.filter(({ writes }) => writes))
        expect((await knock(server, door, 'b.txt')).code, door.name).toBe(DENIED);
      expect((await server.call('undo_change')).error.code).toBe(DENIED);
      expect((await server.ok('read_file', { path: 'b.txt' })).text).toBe('text');
    },
  );

  test('wins, whichever root is inside the other', async () => {
    const root = scratch({ 'rw/mid/ro/a': 'a', 'ro/rw/a': 'a' });
    const at = (path) => join(root, path);
    const server = await connect([
      at('rw'),
      at('ro/rw'),
      '--read-only-root',
      at('rw/mid/ro'),
      '--read-only-root',
      at('ro'),
    ]);
    await expectAccess(server, { a: 'rw', 'mid/a': 'rw', 'mid/ro/a': 'r', [at('ro/a')]: 'r', [at('ro/rw/a')]: 'r' });
    expect((await server.call('move_file', { from: 'mid', to: 'moved' })).error.code).toBe(DENIED);
    await server.ok('copy_file', { from: at('ro/rw'), to: 'copy' });
    const { roots } = JSON.parse((await server.ok('roots_list')).text);
    expect(roots.map(({ writable }) => writable)).toEqual([true, false, false, false]);
  });
});

describe('always on', () => {
  test('secrets are closed, and files that run code are read-only', async () => {
    await expectAccess(await serve({}), {
      ...all('', '.env .ENV a/.env.local id_rsa id_ed25519 a.p12 a.jks .ssh/config .gnupg/a .aws/credentials'),
      ...all('', '.envrc prod.env .env-prod .env_backup .dev.vars .dev.vars.staging prod.env.bak .env.swp .hg/hgrc'),
      '.env copy': '',
      ...all('r', '.husky/pre-commit .githooks/x .hg/store/a .svn/a .jj/a opencode.json .opencode/plugins/a.js'),
      ...all('r', '.github/hooks/a.json .zed/settings.json .devcontainer/x a.code-workspace .pre-commit-config.yaml'),
      ...all('rw', 'example.env .env-example .environment .envoy vite-env.d.ts jest.env.js .github/workflows/a.yml'),
      ...all('', '.npmrc .pypirc .netrc .docker/config.json .git/config .git/modules/a/config'),
      ...all('r', '.git/HEAD .GIT/hooks/a a/.git filejack.json rules.json .mcp.json .vscode/tasks.json .cursor/a'),
      ...all('r', '.claude/settings.json .codex/a .gemini/a .bashrc .zshrc .profile'),
      ...all('rw', '.env.example .env.sample .env.template id_rsa.pub .gitignore .github/a environment a.env.ts'),
    });
  });

  test('unprotected_paths lifts them path by path, but no deny rule', async () => {
    const server = await serve({ unprotected_paths: ['.env', '.vscode', 'no/.env'], denied_paths: ['no'] });
    await expectAccess(server, {
      ...all('rw', '.env .vscode/a'),
      ...all('', '.env.local a/.env no/.env'),
      '.git/a': 'r',
    });
  });

  test('dot-named entries in the home directory are closed unless named as a root', async () => {
    const home = scratch({ '.config/a': '', '.notes/a': '' });
    const server = await connect(['~', '~/.notes'], { env: { HOME: home, USERPROFILE: home } });
    await expectAccess(server, { ...all('', '~/.config/a .history'), ...all('rw', '~/a ~/.notes/a work/.config/a') });
  });

  test('system directories are not reached through a wider root', needs('Unix system folders'), async () => {
    const { call, ok } = await connect(['/', '--read-only']);
    for (const path of ['/etc/none', '/usr/none', '/proc/none', '/dev/none', '/var', '/lib64/none'])
      expect((await call('file_exists', { path })).error.message).toContain('system directory');
    expect(JSON.parse((await ok('read_directory', { path: '/' })).text).data.directories.join(' ')).not.toMatch(
      /\b(etc|usr)\b/,
    );
  });

  test('a root cannot be moved, replaced or removed, nor a folder that holds one', async () => {
    const { call, root } = await serve({ allowed_paths: ['.', 'd/inner'] }, { 'c/a': 'x', 'd/inner/a': 'x' });
    const before = snapshot(root);
    for (const path of ['d', 'd/inner']) {
      for (const [tool, args] of [
        ['move_file', { from: path, to: 'moved' }],
        ['move_file', { from: 'c', to: path, overwrite: true }],
        ['copy_file', { from: 'c', to: path, overwrite: true }],
        ['remove_directory', { path, recursive: true }],
      ])
        expect((await call(tool, args)).error?.code, `${tool} ${path}`).toBe(DENIED);
    }
    expect(snapshot(root)).toEqual(before);
  });

  test('the state folder and the audit log are out of reach', async () => {
    const root = scratch({ 'plain.txt': 'text', 'own/': '' });
    const server = await connect([root, '--audit-log', join(root, 'own/audit.log'), '--unprotected-paths', root], {
      env: { FILEJACK_STATE_DIR: join(root, 'own/state') },
    });
    await server.ok('write_file', { path: 'plain.txt', content: 'more text' });
    for (const path of ['own/state', 'own/STATE/a', 'own/audit.log'])
      for (const door of DOORS) expect((await knock(server, door, path)).code, `${door.name} ${path}`).toBe(DENIED);
    expect((await server.ok('search_files', { path: '.', pattern: '*' })).text).not.toMatch(/state|audit/);
    expect((await server.call('move_file', { from: 'own', to: 'moved' })).error.code).toBe(DENIED);
    expect(fs.readFileSync(join(root, 'own/audit.log'), 'utf8')).toContain(DENIED);
  });
});
