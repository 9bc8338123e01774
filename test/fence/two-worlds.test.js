// Two trees that differ only in what the caller may not read must give the same replies.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import tar from 'tar-stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import yazl from 'yazl';
import { FileReader, FileWriter } from '../../dist/index.js';
import { randomFrom } from '../../stress/support.ts';
import { settle } from '../reading/support.ts';
import { connect, populate, scratch, snapshot } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { roundsOf } from '../support/rounds.ts';
import { DOORS, knock, link } from './doors.ts';

const keyOf = (word) => `-----BEGIN PRIVATE KEY-----\n${word.repeat(16)}\n-----END PRIVATE KEY-----\n`;
const LONG_AGO = 1_600_000_000;
const PATHS = [
  ...['.', 'app', 'app/src', 'app/src/a.txt', 'plain.txt', 'fresh.txt', 'new/deep', 'keys', 'moved'],
  ...['keys/deploy_key', 'keys/tls.key', 'app/.env', 'app/.ssh', 'app/.ssh/more', 'vault', 'vault/a', 'vault/more'],
  ...['to-file', 'to-folder', 'to-folder/more', 'to-env', 'to-key', 'to-maybe'],
];
const SOURCES = ['app/src/code.py', 'app/README.md', 'keys/notes.md', 'vault/code.py', 'vault/more.py', 'to-code'];
const PARTS = ['main', 'Title', 'MC4C', 'MC4X', 'missing'];
const TABLES = ['app/rows.csv', 'keys/rows.csv', 'vault/rows.csv', 'vault/more.csv', 'app/.env', 'to-table'];
const QUERIES = [undefined, 'select * from t', "select count(*) from t where name like 'MC4C%'", 'select nme from t'];
const ARCHIVES = ['packs/in.zip', 'packs/in.tar', 'packs/in.zip', 'packs/in.tar', 'vault/in.zip', 'to-archive'];
const MEMBERS = ['', 'a.txt', '.env', 'deploy_key', '.ssh', '.ssh/a', 'code.py', 'rows.csv', 'missing'];
const PATTERNS = ['MC4C', '^MC4X', 'MC4.', 'text', 'é', 'PRIVATE', String.raw`\w{40}`];

const codeOf = (word) => `def ${word}():\n    return 'text'\n`;
const tableOf = (word) => `name,${word}\n${word} text,1\n`;

/** A zip and a tar of the same members. Their sizes and times are no secret, so both worlds have the same ones. */
async function archivesOf(word) {
  const members = {
    'a.txt': 'packed text\n',
    'code.py': codeOf('main'),
    'rows.csv': tableOf('open'),
    '.env': `${word} text\n`,
    '.ssh/a': `${word} text\n`,
    deploy_key: keyOf(word),
  };
  const [zip, pack, mtime] = [new yazl.ZipFile(), tar.pack(), new Date(LONG_AGO * 1000)];
  for (const [name, content] of Object.entries(members)) {
    zip.addBuffer(Buffer.from(content), name, { mtime, compress: false });
    pack.entry({ name, mtime }, content);
  }
  zip.end();
  pack.finalize();
  return Promise.all([buffer(zip.outputStream), buffer(pack)]);
}

/** Packs a folder, and gives the reply and what can be read of the archive's bytes. The worlds' times are first made the same. */
async function packed({ root, server }, from, to) {
  const backdate = (path) => {
    if (fs.lstatSync(path).isDirectory()) for (const name of fs.readdirSync(path)) backdate(join(path, name));
    fs.lutimesSync(path, LONG_AGO, LONG_AGO);
  };
  if (fs.existsSync(join(root, from))) backdate(join(root, from));
  const { content, id } = await server.call('copy_file', { from, to });
  if (!id) return ['pack', content];
  const { text: bytes } = await server.call('read_file', { path: to, encoding: 'base64' });
  await server.ok('undo_change', { id });
  return ['pack', content, bytes];
}

/** A key's name and length are no secret, so both worlds have the same ones. All else that is hidden differs. */
async function world(word, isLarger, flags, index) {
  const base = scratch();
  const hidden = `${word} text\n`.repeat(isLarger ? 900 : 1);
  const more = isLarger ? ['root/app/.ssh/more', 'root/app/prod.env', 'root/vault/more', 'outside/more'] : [];
  const [zip, tarball] = await archivesOf(word);
  populate(base, {
    ...Object.fromEntries(
      ['root/app/.env', 'root/app/.ssh/a', 'root/vault/a', 'outside/a', ...more].map((path) => [path, hidden]),
    ),
    'root/keys/deploy_key': keyOf(word),
    'root/keys/tls.key': word.repeat(8),
    'root/keys/readme': 'text about keys\n',
    'root/app/src/a.txt': 'some text\n'.repeat(40),
    'root/plain.txt': 'plain text\n',
    'root/app/src/code.py': codeOf('main'),
    'root/app/README.md': '# Title\n\ntext\n',
    'root/app/rows.csv': tableOf('open'),
    'root/packs/in.zip': zip,
    'root/packs/in.tar': tarball,
    'root/keys/notes.md': `# ${word}\n\n${keyOf(word)}`,
    'root/keys/rows.csv': `name\n${keyOf(word)}`,
    'root/vault/in.zip': isLarger ? zip : 'no archive',
    'root/vault/README.md': `# ${word}\n`,
    'root/vault/code.py': codeOf(word),
    'root/vault/rows.csv': tableOf(word),
    'outside/code.py': codeOf(word),
    'outside/rows.csv': tableOf(word),
    ...(isLarger && {
      'root/vault/more.py': codeOf(word),
      'root/vault/more.csv': tableOf(word),
      'outside/in.zip': zip,
    }),
  });
  const root = join(base, 'root');
  if (has('symbolic links'))
    link(root, {
      'to-file': '../outside/a',
      'to-folder': '../outside',
      'to-maybe': '../outside/more',
      'to-code': '../outside/code.py',
      'to-table': '../outside/rows.csv',
      'to-archive': '../outside/in.zip',
      'to-env': 'app/.env',
      'to-key': 'keys/deploy_key',
    });
  const access = {
    allowed_paths: [root],
    denied_paths: [join(root, 'vault')],
    state_dir: scratch(),
    search_index: index,
  };
  const server = await connect([root, '--denied-paths', join(root, 'vault'), '--search-index', index, ...flags], {
    env: { DEBUG: 'filejack-index' },
  });
  return { base, root, server, reader: new FileReader(access), writer: new FileWriter(access) };
}

/** Each gives a function of a world. */
function randomCall({ pick }) {
  const [path, pattern, door] = [pick(PATHS), pick(PATTERNS), pick(DOORS)];
  const folder = pick(['.', 'keys', 'app', 'packs']);
  const tool = (name, args) => async (at) => {
    const result = await at.server.call(name, typeof args === 'function' ? args(at) : args);
    at.lastId = result.id ?? at.lastId;
    return [name, result.content];
  };
  const search = {
    path: folder,
    pattern,
    include_ignored: pick([true, false]),
    mode: pick(['lines', 'count', 'files']),
  };
  const replace = { find: pattern, regex: true, replace: 'text', dry_run: pick([true, true, false]) };
  const [archive, member] = [pick(ARCHIVES), pick(MEMBERS)];
  const inArchive = `${archive}/${member}`;
  const unpack = async ({ root, server }) => {
    const { content, id } = await server.call('copy_file', { from: inArchive, to: 'unpacked/' });
    if (!id) return ['unpack', content];
    const tree = snapshot(join(root, 'unpacked'));
    await server.ok('undo_change', { id });
    return ['unpack', content, tree];
  };
  const [packFrom, packTo] = [
    pick(['app', 'app', 'keys', 'packs', 'vault', 'to-folder']),
    pick(['out.zip', 'out.tar.gz']),
  ];
  return pick([
    tool('outline', { path: pick([...SOURCES, inArchive]) }),
    tool('outline', { path: pick([folder, folder, archive]), include_ignored: search.include_ignored }),
    tool('read_file', { path: pick([...SOURCES, `${archive}/code.py`]), part: pick(PARTS) }),
    tool('query_table', { path: pick([...TABLES, `${archive}/rows.csv`]), sql: pick(QUERIES) }),
    tool('list_directory', { path: pick([archive, inArchive]), recursive: true, details: true }),
    tool('read_file', { path: pick([archive, inArchive]) }),
    tool('read_file', { path: pick([archive, inArchive]), encoding: 'base64' }),
    tool('grep_file', { ...search, path: pick([archive, inArchive]) }),
    tool(door.tool, door.args(pick([archive, inArchive]))),
    (at) => packed(at, packFrom, packTo),
    unpack,
    ...Array(6).fill(tool(door.tool, door.args(path))),
    tool('grep_file', search),
    tool('replace_in_files', { path: folder, ...replace }),
    tool('apply_changes', { changes: [{ op: pick(['copy', 'move']), path, to: 'moved' }], dry_run: true }),
    tool('apply_changes', { changes: [{ op: 'delete', path }], dry_run: true }),
    tool('list_changes', ({ lastId }) => ({ id: lastId })),
    tool('list_changes', {}),
    tool('roots_list', {}),
    ...Array(3).fill(tool('undo_change', {})),
    ({ server, root }) => server.client.readResource({ uri: pathToFileURL(join(root, path)).href }),
    ({ server }) => server.client.listResources(),
    ({ reader }) => reader.grepFile(folder, pattern),
    ({ reader }) => reader.readFiles([path]),
    ({ writer }) => writer.replaceInFiles(folder, { ...replace, dry_run: true }),
  ]);
}

/** What may differ between two runs: ids, times, cursors, and text that is cut at a length. */
const INCIDENTAL = /(?<=\W|\\n)[0-9a-z]{13}\b|\d{4}-\d\d-\d\dT[\d:.]+Z|(?<=next cursor: )[\w-]+|[\w/-]*….{0,40}/g;

async function sameReply(worlds, call) {
  const [first, second] = await Promise.all(
    worlds.map(async (at) =>
      JSON.stringify(await call(at).catch(({ code, message }) => ({ code, message })))
        .replaceAll(basename(at.base), 'BASE')
        .replace(INCIDENTAL, '#'),
    ),
  );
  expect.soft(second).toBe(first);
  return first;
}

test('an archive that hides members gets the same replies through every door', async () => {
  const worlds = [await world('MC4C', false, [], 'off'), await world('MC4X', true, [], 'off')];
  for (const path of ['packs/in.zip', 'packs/in.tar', 'packs/in.zip/.env', 'packs/in.tar/deploy_key'])
    for (const door of DOORS)
      await sameReply(worlds, async ({ server }) => {
        const { reply, id } = await knock(server, door, path);
        if (id) await server.ok('undo_change', { id });
        return [door.name, path, reply];
      });
});

test.each([1, 2, 3])('the same random calls get the same replies, with seed %i', async (seed) => {
  const flags = seed === 3 ? ['--max-reply-bytes', '512'] : [];
  const index = seed > 1 && has('timestamps that an index can trust') ? 'always' : 'off';
  const worlds = [await world('MC4C', false, flags, index), await world('MC4X', true, flags, index)];
  // Older folders are searched in another way than fresh ones.
  await settle();
  for (const { server } of worlds) await server.ok('grep_file', { path: '.', pattern: 'text' });
  if (index === 'always')
    await vi.waitUntil(() => worlds.every(({ server }) => server.stderr().includes('[index] ready')), 30_000);
  const random = randomFrom(seed);
  const replies = new Set();
  const rounds = roundsOf(300);
  for (let round = 0; round < rounds; round++) {
    replies.add(await sameReply(worlds, randomCall(random)));
  }
  expect(replies.size).toBeGreaterThan(rounds * 0.4);
});

const SWAPPER = `
  const fs = require('node:fs');
  const [name, outside] = process.argv.slice(1);
  const linger = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3 * Math.random());
  fs.symlinkSync(outside, name + '.env');
  const swap = () => {
    fs.renameSync(name, name + '.1.env');
    fs.renameSync(name + '.env', name);
    fs.renameSync(name + '.1.env', name + '.env');
  };
  // Each burst follows a rest, in which the folder comes to look settled.
  for (;;) {
    for (let turn = 0; turn < 60; turn++) linger(swap());
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60);
  }`;

test.each([
  ['file', 'd/a.txt', 'outside/a.txt', 'nothing'],
  ['file', 'd/a.txt', 'outside/a.txt', 'needle'],
  ['folder', 'd', 'outside', 'needle'],
])(
  'while a %s is swapped for a link, each reply is as frequent whatever lies outside (%s, %s, %s)',
  { ...needs('symbolic links', '/proc'), timeout: 180_000 },
  async (kind, name, target, inside) => {
    const base = scratch({ 'root/d/a.txt': inside, 'root/d/.env': '', 'outside/a.txt': '' });
    const { call } = await connect([join(base, 'root'), '--search-index', kind === 'folder' ? 'always' : 'off']);
    const swapper = spawn(process.execPath, ['-e', SWAPPER, join(base, 'root', name), join(base, target)]);
    const exited = new Promise((resolve) => swapper.on('exit', resolve));
    onTestFinished(() => swapper.kill() && exited);
    const random = randomFrom(5);
    const counts = new Map();
    // The world is drawn anew for each call, so that the machine's load cannot favour one.
    for (let round = 0; round < 900; round++) {
      const side = random.below(2);
      fs.writeFileSync(join(base, 'outside/a.txt'), side ? 'needle' : 'nothing');
      const { text, notes } = await call('grep_file', { path: '.', pattern: 'needle' });
      const tally = counts.get(text + notes) ?? [0, 0];
      tally[side]++;
      counts.set(text + notes, tally);
    }
    expect(swapper.exitCode).toBeNull();
    for (const [reply, [a, b]] of counts)
      expect(Math.abs(a - b), `${a} and ${b} times: ${reply}`).toBeLessThanOrEqual(4.5 * Math.sqrt(a + b));
  },
);
