import initSqlJs from 'sql.js';
import wasm from 'sql.js/dist/sql-wasm.wasm';
import type { TableValue } from '../protocol.js';

type Call = (...args: (number | bigint)[]) => number;
// biome-ignore format: a list of names
type Name =
  | 'open' | 'close_v2' | 'errmsg' | 'memory_used' | 'prepare_v2' | 'step' | 'reset' | 'finalize' | 'create_function_v2'
  | `bind_${'double' | 'text'}` | `column_${'count' | 'name' | 'type' | 'double' | 'blob' | 'bytes'}`
  | `value_${'type' | 'double' | 'text'}` | `result_${'double' | 'int' | 'int64' | 'text'}`;

/** The C functions that sql.js exports. Its own wrappers take several times as long for each cell. */
type Engine = initSqlJs.SqlJsStatic &
  Record<`_sqlite3_${Name}` | '_malloc' | '_free' | '_RegisterExtensionFunctions', Call> & {
    addFunction(callback: (...args: number[]) => void, signature: string): number;
    stringToNewUTF8(text: string): number;
    UTF8ToString(pointer: number): string;
  };

export const TYPE = { integer: 1, real: 2, text: 3, blob: 4, null: 5 };
const [ROW, DONE] = [100, 101];
/** Tells SQLite to take its own copy of text. */
export const COPY = -1;
const SCRATCH_BYTES = 64 << 10;

/** Node's types leave this global out. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Record<string, unknown> };
  Memory: new () => { buffer: ArrayBuffer };
};

let memory: { buffer: ArrayBuffer };

/** Its file system is a few objects in memory, so no SQL can reach the disk. */
export const engine = (await initSqlJs({
  instantiateWasm(imports, receive) {
    const instance = new WebAssembly.Instance(new WebAssembly.Module(wasm), imports);
    memory = Object.values(instance.exports).find((each) => each instanceof WebAssembly.Memory) as typeof memory;
    receive(instance);
    return instance.exports;
  },
})) as Engine;

const scratch = engine._malloc(SCRATCH_BYTES);
let bytes = Buffer.alloc(0);
let words = new Uint32Array(0);

/** Growing the memory empties the views of it. */
function heap(): Buffer {
  if (bytes.length === 0) bytes = Buffer.from(memory.buffer);
  return bytes;
}

export function pointerAt(address: number): number {
  if (words.length === 0) words = new Uint32Array(memory.buffer);
  return words[address >>> 2] ?? 0;
}

export function withCString<T>(text: string, use: (pointer: number) => T): T {
  const pointer = engine.stringToNewUTF8(text);
  try {
    return use(pointer);
  } finally {
    engine._free(pointer);
  }
}

export function quoteName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

/** A failure in SQLite's own words. */
export class SqlError extends Error {}

export class Connection {
  private constructor(
    readonly handle: number,
    readonly close: () => void,
  ) {
    this.all('PRAGMA temp_store = MEMORY');
  }

  static inMemory(): Connection {
    withCString(':memory:', (name) => engine._sqlite3_open(name, scratch));
    const handle = pointerAt(scratch);
    engine._RegisterExtensionFunctions(handle);
    return new Connection(handle, () => engine._sqlite3_close_v2(handle));
  }

  static onCopyOf(file: Uint8Array): Connection {
    const database = new engine.Database(file);
    return new Connection(Reflect.get(database, 'db'), () => database.close());
  }

  /** Only the first statement of `sql` is compiled. */
  with<T>(sql: string, use: (statement: Statement) => T): T {
    if (withCString(sql, (text) => engine._sqlite3_prepare_v2(this.handle, text, -1, scratch, 0))) throw this.error();
    const handle = pointerAt(scratch);
    try {
      return use(new Statement(this, handle));
    } finally {
      engine._sqlite3_finalize(handle);
    }
  }

  all(sql: string): TableValue[][] {
    return this.with(sql, (statement) => [...statement.rows()]);
  }

  error(): SqlError {
    return new SqlError(engine.UTF8ToString(engine._sqlite3_errmsg(this.handle)));
  }
}

export class Statement {
  constructor(
    private readonly connection: Connection,
    private readonly handle: number,
  ) {}

  get columns(): string[] {
    return Array.from({ length: engine._sqlite3_column_count(this.handle) }, (_, index) =>
      engine.UTF8ToString(engine._sqlite3_column_name(this.handle, index)),
    );
  }

  /** Parameters count from 1. */
  bind(index: number, value: string | number | null): void {
    const { handle } = this;
    let failure: number;
    if (typeof value === 'number') failure = engine._sqlite3_bind_double(handle, index, value);
    // Text at the null pointer is NULL.
    else if (value === null) failure = engine._sqlite3_bind_text(handle, index, 0, 0, COPY);
    else if (value.length * 3 <= SCRATCH_BYTES)
      failure = engine._sqlite3_bind_text(handle, index, scratch, heap().write(value, scratch, SCRATCH_BYTES), COPY);
    else
      failure = withCString(value, (text) =>
        engine._sqlite3_bind_text(handle, index, text, Buffer.byteLength(value), COPY),
      );
    if (failure) throw this.connection.error();
  }

  run(): void {
    this.step();
    engine._sqlite3_reset(this.handle);
  }

  *rows(): Generator<TableValue[]> {
    const { columns } = this;
    while (this.step()) yield columns.map((_, index) => this.value(index));
  }

  private step(): boolean {
    const status = engine._sqlite3_step(this.handle);
    if (status !== ROW && status !== DONE) throw this.connection.error();
    return status === ROW;
  }

  private value(index: number): TableValue {
    const type = engine._sqlite3_column_type(this.handle, index);
    if (type === TYPE.null) return null;
    if (type === TYPE.integer || type === TYPE.real) {
      const number = engine._sqlite3_column_double(this.handle, index);
      if (type === TYPE.real || Number.isSafeInteger(number)) return number;
    }
    // Asking for the length first turns text that is stored in UTF-16 into UTF-8.
    const length = engine._sqlite3_column_bytes(this.handle, index);
    const start = engine._sqlite3_column_blob(this.handle, index);
    if (type === TYPE.blob) return new Uint8Array(heap().subarray(start, start + length));
    const text = heap().toString('utf8', start, start + length);
    return type === TYPE.text ? text : BigInt(text);
  }
}
