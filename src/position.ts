/** Where an operation can take up again. It holds no server state, and is only ever used to skip ahead. */
export interface Position {
  /** An entry, relative to the folder that the call names. */
  path?: string | undefined;
  /** How many results came before. */
  index?: number | undefined;
  line?: number | undefined;
  offset?: number | undefined;
  /** The line that starts at `offset`, when that is not `line`. */
  anchor?: number | undefined;
  /** Tells whether the thing being paged is still the same. */
  mark?: string | undefined;
}

/** Takes results one at a time, each with the position that would produce it again. */
export interface Sink<T> {
  readonly from: Position | undefined;
  /** False when the item was not taken, and no later one will be. */
  add(item: T, at: Position): boolean;
}

/** A sink that takes everything. */
export function collector<T>(items: T[]): Sink<T> {
  return { from: undefined, add: (item) => items.push(item) > 0 };
}

/** Splits a position's path into its folder, which is empty or ends in `/`, and its name. */
export function splitPath(path = ''): [folder: string, name: string] {
  const cut = path.lastIndexOf('/') + 1;
  return [path.slice(0, cut), path.slice(cut)];
}
