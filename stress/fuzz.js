// Feeds mangled input to everything that FileJack parses itself. Any answer will do but a crash, a hang or an internal error.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import { FileJackError, loadConfig } from '../dist/index.js';
import { populate } from '../test/support/trees.ts';
import { inSandbox, outcomeOf, randomFrom, tryTool } from './support.js';

const TEXT = Array.from({ length: 300 }, (_, line) => `line ${line} é 日本\n`).join('');
const FILES = {
  'a.txt': TEXT,
  'd/b.txt': TEXT,
  'd/e/wide.txt': Buffer.from(`\ufeff${TEXT}`, 'utf16le'),
  'd/empty': '',
  'd/data.bin': Buffer.alloc(900),
};
const FRAGMENTS = [
  ...[
    '',
    ' ',
    '\n',
    '\r\n',
    '\0',
    '\ud800',
    '\ufeff',
    'é',
    '日',
    '😀',
    '.',
    '..',
    '/',
    '//',
    '\\',
    '~',
    '%',
    '%2e',
    '%00',
    'file://',
    'file:///',
  ],
  ...[
    '*',
    '**',
    '?',
    '[',
    ']',
    '{',
    '}',
    '(',
    ')',
    ',',
    '!',
    '|',
    '+',
    '^',
    '$',
    '$1',
    '-',
    '--',
    ':',
    '"',
    '@@',
    '@@ -1,2 +1,2 @@',
  ],
  ...[
    'a.txt',
    'd',
    'e',
    'line 1',
    '__proto__',
    'constructor',
    'null',
    'true',
    '-1',
    '1e99',
    'utf-16',
    'base64',
    'x'.repeat(300),
  ],
];
const NUMBERS = [0, 1, 2, 3, 50, 299, 301, 4097, -1, 1.5, 2 ** 31, 2 ** 53 - 1, 1e300];
const PAGED = [
  ['read_file', { path: 'a.txt' }],
  ['read_file', { path: 'a.txt', encoding: 'base64' }],
  ['read_files', { paths: ['a.txt', 'd/b.txt'] }],
  ['read_lines', { path: 'd/e/wide.txt', end_line: 250, line_numbers: true }],
  ['list_directory', { path: '.', recursive: true, sort: 'size' }],
  ['read_directory', { path: 'd' }],
  ['search_files', { path: '.', pattern: '*' }],
  ['grep_file', { path: '.', pattern: 'line', context_lines: 1 }],
  ['diff_files', { from: 'a.txt', to: 'd/empty' }],
  ['list_changes', {}],
  ['replace_in_files', { path: '.', find: 'line', replace: 'x', dry_run: true }],
  ['undo_change', {}],
];

class Fuzzer {
  constructor(sandbox, server, seed) {
    Object.assign(this, sandbox, randomFrom(seed), { server });
  }

  text() {
    return this.list(5, () => this.pick(FRAGMENTS)).join('');
  }

  junk(depth = 2) {
    const nested = [
      () => this.list(3, () => this.junk(depth - 1)),
      () => Object.fromEntries(this.list(3, () => [this.text(), this.junk(depth - 1)])),
    ];
    return this.pick([
      () => this.text(),
      () => this.pick(NUMBERS),
      () => this.pick([null, true, false]),
      ...(depth > 0 ? nested : []),
    ])();
  }

  /** Mostly of the right shape, so that it gets past the first check. */
  valueFor(schema, name = '') {
    if (this.below(25) === 0) return this.junk();
    if (schema.enum) return this.pick(schema.enum);
    if (schema.items) return this.list(3, () => this.valueFor(schema.items, name));
    if (schema.type === 'integer') return this.pick(NUMBERS);
    if (schema.type === 'boolean') return this.pick([true, false, 'true']);
    if (schema.type === 'string')
      return /^(?:paths?|from|to)$/.test(name) && this.below(4) > 0
        ? this.pick(['.', 'd', ...Object.keys(FILES)])
        : this.text();
    const isGiven = ([key]) =>
      schema.required?.includes(key) || this.below(key === 'cursor' || key === 'if_hash' ? 30 : 3) === 0;
    return Object.fromEntries(
      Object.entries(schema.properties)
        .filter(isGiven)
        .map(([key, field]) => [key, this.valueFor(field, key)]),
    );
  }

  mangle(input) {
    let bytes = Buffer.from(input);
    for (let times = 1 + this.below(3); times > 0; times--) {
      const at = this.below(bytes.length + 1);
      const inserted = this.pick([
        Buffer.from(this.text()),
        Buffer.of(this.below(256)),
        Buffer.alloc(0),
        bytes.subarray(at, at + 40),
      ]);
      bytes = Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + this.pick([0, 1, 1, 9, 9999]))]);
    }
    return bytes;
  }

  /** Replaces one value somewhere inside `value`. */
  corrupt(value) {
    const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
    if (keys.length === 0 || this.below(8) === 0) return this.junk();
    const key = this.pick(keys);
    return Object.assign(structuredClone(value), { [key]: this.corrupt(value[key]) });
  }

  restoreFiles() {
    for (const name of fs.readdirSync(this.root)) fs.rmSync(join(this.root, name), { recursive: true });
    populate(this.root, FILES);
  }
}

const TARGETS = {
  async framing(fuzzer) {
    const { server } = fuzzer;
    const params = { name: 'file_exists', arguments: { path: 'a.txt' }, _meta: { progressToken: 1 } };
    const message = {
      jsonrpc: '2.0',
      id: 'x',
      method: fuzzer.pick(['tools/call', 'resources/read', 'notifications/cancelled', 'ping']),
      params,
    };
    server.child.stdin.write(
      fuzzer.below(2) ? fuzzer.mangle(JSON.stringify(message)) : JSON.stringify(fuzzer.corrupt(message)),
    );
    server.child.stdin.write('\n');
    assert.equal((await outcomeOf(server.request('ping'), 'a ping after a mangled line')).code, 'OK');
  },

  async arguments(fuzzer) {
    const { name, inputSchema } = fuzzer.pick(fuzzer.server.tools);
    await tryTool(fuzzer.server, name, fuzzer.valueFor(inputSchema));
    if (fuzzer.below(10) === 0) fuzzer.restoreFiles();
  },

  /** The checksum is made right again, so that the values inside reach the operation. */
  async cursors(fuzzer) {
    const [name, args] = fuzzer.pick(PAGED);
    const first = name === 'undo_change' ? undefined : await fuzzer.server.attempt(name, args);
    const real = /next cursor: .{7}(\S+)/.exec(first?.result.content[1]?.text)?.[1];
    const values = real ? JSON.parse(Buffer.from(real, 'base64url')) : [];
    const field = fuzzer.below(8);
    values[field] = field === 1 || field === 4 ? fuzzer.text() : fuzzer.pick([null, ...NUMBERS]);
    const body = Buffer.from(JSON.stringify(values)).toString('base64url');
    const cursor =
      crc32(body, crc32(name + JSON.stringify(args)))
        .toString(36)
        .padStart(7, '0') + body;
    const { text } = await tryTool(fuzzer.server, name, {
      ...args,
      cursor: fuzzer.below(10) ? cursor : fuzzer.mangle(cursor).toString(),
    });
    return !text.includes('does not belong');
  },

  async paths(fuzzer) {
    const path = fuzzer.pick(['', `${fuzzer.root}/`, `file://${fuzzer.root}/`]) + fuzzer.text();
    await tryTool(fuzzer.server, fuzzer.pick(['read_file', 'get_metadata', 'list_directory', 'create_directory']), {
      path,
    });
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
    const patch =
      '--- a\n+++ b\n@@ -2,3 +2,3 @@\n line 1 é 日本\n-line 2 é 日本\n+two\n line 3 é 日本\n@@ -300,0 +301,1 @@\n+end\n\\ No newline at end of file\n';
    const args = { path: fuzzer.pick(Object.keys(FILES)), patch: fuzzer.mangle(patch).toString(), dry_run: true };
    return (await tryTool(fuzzer.server, 'edit_file', args)).code === 'OK';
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
    const file = join(fuzzer.base, 'fuzzed.json');
    fs.writeFileSync(
      file,
      fuzzer.below(2) ? fuzzer.mangle(JSON.stringify(config)) : JSON.stringify(fuzzer.corrupt(config)),
    );
    try {
      return Boolean(loadConfig({ file, env: {} }));
    } catch (error) {
      assert.ok(error instanceof FileJackError, `${error.stack}\nfor ${fs.readFileSync(file)}`);
      return false;
    }
  },

  /** Half the time a frame gets a wrong value under a right checksum. */
  async store(fuzzer) {
    const { server } = fuzzer;
    fuzzer.restoreFiles();
    const [name, args] = fuzzer.pick([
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
    const [, id] = /change id: (\w+)/.exec((await server.call(name, args)).content[1].text);
    const record = join(fuzzer.stateDir, 'v2/changes', id);
    const reframe = (_, frame, json) => {
      const wrong = Buffer.from(JSON.stringify(fuzzer.corrupt(JSON.parse(json))));
      return `${frame} ${wrong.length} ${crc32(wrong).toString(16)}\n${wrong.toString('latin1')}`;
    };
    const bytes = fs.readFileSync(record);
    const frame = new RegExp(`^(${fuzzer.pick(['heading', 'steps', 'steps'])}) \\d+ \\w+\\n(.*)`, 'm');
    fs.writeFileSync(
      record,
      fuzzer.below(2) ? fuzzer.mangle(bytes) : Buffer.from(bytes.toString('latin1').replace(frame, reframe), 'latin1'),
    );
    await tryTool(server, 'list_changes', {});
    await tryTool(server, 'list_changes', { id });
    const { code } = await tryTool(server, 'undo_change', { id });
    fs.rmSync(record);
    return code === 'OK';
  },
};

/** Gives, for each target, how many inputs were tried, and for some how many were still taken as valid. */
export function fuzz({ rounds, seed }) {
  return inSandbox(async (sandbox) => {
    const fuzzer = new Fuzzer(sandbox, await sandbox.serve('--max-reply-bytes=1024'), seed);
    const accepted = {};
    for (const [name, target] of Object.entries(TARGETS)) {
      fuzzer.restoreFiles();
      for (let round = 0; round < rounds; round++) if (await target(fuzzer)) accepted[name] = (accepted[name] ?? 0) + 1;
    }
    return { inputs: rounds * Object.keys(TARGETS).length, accepted };
  });
}
