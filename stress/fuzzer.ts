// Makes the inputs of the fuzz run: random values, and right ones with something wrong in them.
import fs from 'node:fs';
import { join } from 'node:path';
import type { StdioClient } from '../bench/clients.ts';
import { populate } from '../test/support/trees.ts';
import { SAMPLES, SQL } from './samples.ts';
import type { Random, Sandbox, Schema } from './support.ts';

const TEXT = Array.from({ length: 300 }, (_, line) => `line ${line} é 日本\n`).join('');
export const FILES = {
  'a.txt': TEXT,
  'd/b.txt': TEXT,
  'd/e/wide.txt': Buffer.from(`\ufeff${TEXT}`, 'utf16le'),
  'd/empty': '',
  'd/data.bin': Buffer.alloc(900),
};
const FRAGMENTS = [
  ...['', ' ', '\n', '\r\n', '\0', '\ud800', '\ufeff', 'é', '日', '😀', 'line 1', 'x'.repeat(300), '@@ -1,2 +1,2 @@'],
  ...'. .. / // \\ ~ % %2e %00 file:// file:/// a.txt d e box.zip/'.split(' '),
  ...'* ** ? [ ] { } ( ) , ! | + ^ $ $1 - -- : ; # " @@'.split(' '),
  ...'__proto__ constructor null true -1 1e99 utf-16 base64'.split(' '),
];
export const NUMBERS = [0, 1, 2, 3, 50, 299, 301, 4097, -1, 1.5, 2 ** 31, 2 ** 53 - 1, 1e300];
const PATHS = [
  '.',
  'd',
  'box.zip/',
  'box.tgz/rows.csv',
  'new.zip',
  'new.tar.gz',
  ...Object.keys({ ...FILES, ...SAMPLES }),
];

/** Values that an argument of this name accepts. */
export const RIGHT_VALUES: Record<string, string[]> = {
  path: PATHS,
  paths: PATHS,
  from: PATHS,
  to: PATHS,
  part: ['Shop.open', 'close', 'Usage', 'Title', '1-2'],
  sql: [SQL, "SELECT * FROM t WHERE name LIKE '%1%'"],
  hints: ['dates=dmy'],
  since: ['start', '2s', '1.5 seconds ago', 'today 23:59', '2999-01-31T14:30Z'],
};

export class Fuzzer {
  constructor(
    readonly sandbox: Sandbox,
    readonly server: StdioClient,
    readonly random: Random,
  ) {}

  text(): string {
    return this.random.list(5, () => this.random.pick(FRAGMENTS)).join('');
  }

  junk(depth = 2): unknown {
    const nested = [
      () => this.random.list(3, () => this.junk(depth - 1)),
      () => Object.fromEntries(this.random.list(3, () => [this.text(), this.junk(depth - 1)])),
    ];
    return this.random.pick<() => unknown>([
      () => this.text(),
      () => this.random.pick(NUMBERS),
      () => this.random.pick([null, true, false]),
      ...(depth > 0 ? nested : []),
    ])();
  }

  /** Mostly of the right shape, so that it gets past the first check. */
  valueFor(schema: Schema, name = ''): unknown {
    if (this.random.below(25) === 0) return this.junk();
    if (schema.enum) return this.random.pick(schema.enum);
    const { items } = schema;
    if (items) return this.random.list(3, () => this.valueFor(items, name));
    if (schema.type === 'integer') return this.random.pick(NUMBERS);
    if (schema.type === 'boolean') return this.random.pick([true, false, 'true']);
    if (schema.type === 'string') {
      const right = RIGHT_VALUES[name];
      return right && this.random.below(4) > 0 ? this.random.pick(right) : this.text();
    }
    const isGiven = ([key]: [string, Schema]) =>
      schema.required?.includes(key) || this.random.below(key === 'cursor' || key === 'if_hash' ? 30 : 3) === 0;
    return Object.fromEntries(
      Object.entries(schema.properties ?? {})
        .filter(isGiven)
        .map(([key, field]) => [key, this.valueFor(field, key)]),
    );
  }

  mangle(input: string | Buffer): Buffer {
    let bytes = Buffer.from(input);
    for (let times = 1 + this.random.below(3); times > 0; times--) {
      const at = this.random.below(bytes.length + 1);
      const inserted = this.random.pick([
        Buffer.from(this.text()),
        Buffer.of(this.random.below(256)),
        Buffer.alloc(0),
        bytes.subarray(at, at + 40),
      ]);
      bytes = Buffer.concat([
        bytes.subarray(0, at),
        inserted,
        bytes.subarray(at + this.random.pick([0, 1, 1, 9, 9999])),
      ]);
    }
    return bytes;
  }

  /** Replaces one value somewhere inside `value`. */
  corrupt(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return this.junk();
    const entries = Object.entries(value);
    if (entries.length === 0 || this.random.below(8) === 0) return this.junk();
    const [key, inner] = this.random.pick(entries);
    return Object.assign(structuredClone(value), { [key]: this.corrupt(inner) });
  }

  restoreFiles(): void {
    for (const name of fs.readdirSync(this.sandbox.root)) fs.rmSync(join(this.sandbox.root, name), { recursive: true });
    populate(this.sandbox.root, { ...FILES, ...SAMPLES });
  }
}
