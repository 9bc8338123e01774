export type Table = Record<string, unknown>;

/** A file format that can change one value and leave every other byte alone. */
export interface Syntax {
  /** Refuses text that is not valid, with its place in the file at `path`. */
  parse(path: string, text: string): unknown;
  /** An undefined value removes the key. */
  set(text: string, keys: string[], value: unknown, eol: string): string;
}

export function isTable(value: unknown): value is Table {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Date);
}

export function valueAt(data: unknown, keys: string[]): unknown {
  return keys.reduce((table, key) => (isTable(table) ? table[key] : undefined), data);
}

/** A copy of `data` with one value set, or removed if it is undefined. */
export function withValue(data: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const table = isTable(data) ? { ...data } : {};
  table[key] = withValue(table[key], rest, value);
  if (table[key] === undefined) delete table[key];
  return table;
}
