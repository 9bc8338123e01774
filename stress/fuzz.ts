// Feeds mangled input to everything that FileJack parses itself. Any answer will do but a crash, a hang or an internal error.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { FileJackError, loadConfig } from 'filejack';
import type { Arguments } from '../bench/clients.ts';
import { FILES, Fuzzer, NUMBERS, RIGHT_VALUES } from './fuzzer.ts';
import { CALLS_ON, SAMPLES, type Sample } from './samples.ts';
import { type Call, changeIdIn, inSandbox, outcomeOf, randomFrom, toolsOf, tryTool } from './support.ts';

/** Tries one input. True if it was still taken as valid, which shows that inputs get past the first check. */
type Target = (fuzzer: Fuzzer) => unknown;

/** A call with `since` costs more as the history grows, so a long run starts afresh now and then. */
const ROUNDS_PER_SERVER = 500;
const HUNKS =
  '@@ -2,3 +2,3 @@\n line 1 é 日本\n-line 2 é 日本\n+two\n line 3 é 日本\n@@ -300,0 +301,1 @@\n+end\n\\ No newline at end of file\n';
const PATCHES_OF_MANY = [
  `diff --git a/a.txt b/a.txt\nold mode 100644\nnew mode 100755\n--- a/a.txt\n+++ b/a.txt\n${HUNKS}diff --git a/d/b.txt b/c.txt\nrename from d/b.txt\nrename to c.txt\ndiff --git a/n b/n\nnew file mode 100644\n--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+new\n`,
  '*** Begin Patch\n*** Add File: n\n+new\n*** Update File: a.txt\n*** Move to: c.txt\n@@\n line 1 é 日本\n-line 2 é 日本\n+two\n*** Delete File: d/empty\n*** End Patch\n',
];
/** The arguments that are a small language of their own, each with a call that takes it. */
const QUERIES: [argument: string, ...call: Call][] = [
  ['sql', 'query_table', { path: 'rows.csv' }],
  ['hints', 'query_table', { path: 'rows.csv' }],
  ['part', 'read_file', { path: 'shop.ts' }],
  ['part', 'read_file', { path: 'book.ipynb' }],
  ['since', 'list_changes', {}],
  ['since', 'undo_change', { dry_run: true }],
];
const PAGED: Call[] = [
  ['read_file', { path: 'a.txt' }],
  ['read_file', { path: 'a.txt', encoding: 'base64' }],
  ['read_files', { paths: ['a.txt', 'd/b.txt'] }],
  ['read_lines', { path: 'd/e/wide.txt', end_line: 250, line_numbers: true }],
  ['list_directory', { path: '.', recursive: true, sort: 'size' }],
  ['read_directory', { path: 'd' }],
  ['search_files', { path: '.', pattern: '*' }],
  ['grep_file', { path: '.', pattern: 'line', context_lines: 1 }],
  ['diff_files', { from: 'a.txt', to: 'd/empty' }],
  ['query_table', { path: 'rows.csv', sql: 'SELECT * FROM t' }],
  ['outline', { path: '.' }],
  ['read_file', { path: 'log.gz' }],
  ['read_file', { path: 'box.zip/rows.csv' }],
  ['list_changes', {}],
  ['replace_in_files', { path: '.', find: 'line', replace: 'x', dry_run: true }],
  ['undo_change', {}],
];

const TARGETS: Record<string, Target> = {
  async framing(fuzzer) {
    const { server } = fuzzer;
    const params = { name: 'file_exists', arguments: { path: 'a.txt' }, _meta: { progressToken: 1 } };
    const message = {
      jsonrpc: '2.0',
      id: 'x',
      method: fuzzer.random.pick(['tools/call', 'resources/read', 'notifications/cancelled', 'ping']),
      params,
    };
    server.child.stdin.write(
      fuzzer.random.below(2) ? fuzzer.mangle(JSON.stringify(message)) : JSON.stringify(fuzzer.corrupt(message)),
    );
    server.child.stdin.write('\n');
    assert.equal((await outcomeOf(server.request('ping'), 'a ping after a mangled line')).code, 'OK');
  },

  async arguments(fuzzer) {
    const { name, inputSchema } = fuzzer.random.pick(toolsOf(fuzzer.server));
    await tryTool(fuzzer.server, name, fuzzer.valueFor(inputSchema) as Arguments);
    if (fuzzer.random.below(10) === 0) fuzzer.restoreFiles();
  },

  /** The checksum is made right again, so that the values inside reach the operation. */
  async cursors(fuzzer) {
    const [name, args] = fuzzer.random.pick(PAGED);
    const first = name === 'undo_change' ? undefined : await fuzzer.server.attempt(name, args);
    const real = /next cursor: .{7}(\S+)/.exec(first?.result?.content[1]?.text ?? '')?.[1];
    const values: unknown[] = real ? JSON.parse(Buffer.from(real, 'base64url').toString()) : [0, 0, 0, false, ''];
    const field = fuzzer.random.below(values.length + 1);
    values[field] = typeof values[field] === 'string' ? fuzzer.text() : fuzzer.random.pick([null, ...NUMBERS]);
    const body = Buffer.from(JSON.stringify(values)).toString('base64url');
    const cursor =
      crc32(body, crc32(name + JSON.stringify(args)))
        .toString(36)
        .padStart(7, '0') + body;
    const { text } = await tryTool(fuzzer.server, name, {
      ...args,
      cursor: fuzzer.random.below(10) ? cursor : fuzzer.mangle(cursor).toString(),
    });
    return !text.includes('does not belong');
  },

  async paths(fuzzer) {
    const path = fuzzer.random.pick(['', `${fuzzer.sandbox.root}/`, `file://${fuzzer.sandbox.root}/`]) + fuzzer.text();
    await tryTool(
      fuzzer.server,
      fuzzer.random.pick(['read_file', 'get_metadata', 'list_directory', 'create_directory']),
      {
        path,
      },
    );
    await outcomeOf(fuzzer.server.request('resources/read', { uri: path }), path);
    await outcomeOf(
      fuzzer.server.request('completion/complete', {
        ref: { type: 'ref/resource', uri: 'file:///{+path}' },
        argument: { name: 'path', value: path },
      }),
      path,
    );
  },

  async patches(fuzzer) {
    const { pick, below } = fuzzer.random;
    const [name, args, patch] = below(2)
      ? ['edit_file', { path: pick(Object.keys(FILES)) }, `--- a\n+++ b\n${HUNKS}`]
      : ['apply_changes', {}, pick(PATCHES_OF_MANY)];
    const mangled = { ...args, patch: fuzzer.mangle(patch).toString(), dry_run: true };
    return (await tryTool(fuzzer.server, name, mangled)).code === 'OK';
  },

  async queries(fuzzer) {
    const [argument, name, args] = fuzzer.random.pick(QUERIES);
    const value = fuzzer.mangle(fuzzer.random.pick(RIGHT_VALUES[argument] ?? [])).toString();
    await tryTool(fuzzer.server, name, { ...args, [argument]: value });
  },

  /** Code, tables, gzip, archives and notebooks, each with damage in its bytes. */
  async files(fuzzer) {
    const sample = fuzzer.random.pick(Object.keys(SAMPLES) as Sample[]);
    const bytes = fuzzer.mangle(SAMPLES[sample]);
    fs.writeFileSync(join(fuzzer.sandbox.root, sample), bytes);
    await tryTool(fuzzer.server, ...fuzzer.random.pick(CALLS_ON[sample])).catch((error: Error) =>
      assert.fail(`${error.message}\n${sample}, in base64: ${bytes.toString('base64')}`),
    );
  },

  config(fuzzer) {
    const config = {
      access_policy: {
        allowed_paths: ['root'],
        denied_paths: ['**/*.log'],
        allowed_extensions: ['txt'],
        max_file_size: 9,
      },
      http: { port: 1 },
    };
    const file = join(fuzzer.sandbox.base, 'fuzzed.json');
    fs.writeFileSync(
      file,
      fuzzer.random.below(2) ? fuzzer.mangle(JSON.stringify(config)) : JSON.stringify(fuzzer.corrupt(config)),
    );
    try {
      return Boolean(loadConfig({ file, env: {} }));
    } catch (error) {
      assert.ok(error instanceof FileJackError, `${(error as Error).stack}\nfor ${fs.readFileSync(file)}`);
      return false;
    }
  },

  /** Half the time a frame gets a wrong value under a right checksum. */
  async store(fuzzer) {
    const { server } = fuzzer;
    fuzzer.restoreFiles();
    const [name, args] = fuzzer.random.pick<Call>([
      ['append_file', { path: 'a.txt', content: 'more' }],
      [
        'apply_changes',
        {
          changes: [
            { op: 'delete', path: 'a.txt' },
            { op: 'write', path: 'a.txt', content: 'x' },
            { op: 'move', path: 'd/b.txt', to: 'n/b' },
            { op: 'delete', path: 'd' },
          ],
        },
      ],
    ]);
    const id = changeIdIn((await server.call(name, args)).content[1]?.text) ?? assert.fail(`${name} made no change`);
    const record = join(fuzzer.sandbox.stateDir, 'v2/changes', id);
    const reframe = (_: string, frame: string, json: string): string => {
      const wrong = Buffer.from(JSON.stringify(fuzzer.corrupt(JSON.parse(json))));
      return `${frame} ${wrong.length} ${crc32(wrong).toString(16)}\n${wrong.toString('latin1')}`;
    };
    const bytes = fs.readFileSync(record);
    const frame = new RegExp(`^(${fuzzer.random.pick(['heading', 'steps', 'steps'])}) \\d+ \\w+\\n(.*)`, 'm');
    fs.writeFileSync(
      record,
      fuzzer.random.below(2)
        ? fuzzer.mangle(bytes)
        : Buffer.from(bytes.toString('latin1').replace(frame, reframe), 'latin1'),
    );
    await tryTool(server, 'list_changes', {});
    await tryTool(server, 'list_changes', { id });
    const { code } = await tryTool(server, 'undo_change', { id });
    fs.rmSync(record);
    return code === 'OK';
  },
};

/** Gives the number of inputs, and for some targets how many were still taken as valid. */
export async function fuzz({ rounds, seed }: { rounds: number; seed: number }) {
  const random = randomFrom(seed);
  const accepted: Record<string, number> = {};
  let inputs = 0;
  for (let left = rounds; left > 0; left -= ROUNDS_PER_SERVER) {
    await inSandbox(async (sandbox) => {
      const fuzzer = new Fuzzer(sandbox, await sandbox.serve('--max-reply-bytes=1024'), random);
      // Damage tests nothing in a file that is refused even when it is whole.
      fuzzer.restoreFiles();
      for (const call of Object.values(CALLS_ON).flat()) await fuzzer.server.call(...call);
      for (const patch of PATCHES_OF_MANY) await fuzzer.server.call('apply_changes', { patch, dry_run: true });
      for (const [name, target] of Object.entries(TARGETS)) {
        fuzzer.restoreFiles();
        // A file takes several times as long to try as any other input.
        const tries = Math.min(left, ROUNDS_PER_SERVER) / (name === 'files' ? 4 : 1);
        for (let round = 0; round < tries; round++, inputs++)
          if (await target(fuzzer)) accepted[name] = (accepted[name] ?? 0) + 1;
      }
    });
  }
  return { inputs, accepted };
}
