// How an operation hands over an answer that may be larger than a reply.
//
// An operation pushes its results into a sink, and does not return them. A search holds open files and a running
// ripgrep, and a plain loop frees those most simply. It may also have work left once the sink is full, such as counting
// the remaining matches. So the same code serves a tool, whose sink takes one page, and the library, whose sink takes
// all.
//
// No state is kept between pages. Each result comes with its position: what the operation must know to produce that
// result again in a new call. The position of the first result that did not fit becomes the cursor.
//
// In one call, an operation
//   1. calls `output.open` with the fields of its own kind of position, and gets its sink;
//   2. starts at `sink.from`, which is unset on a first page, and refuses if what it is paging has changed since;
//   3. calls `sink.add` for each result, in order, until that gives false;
//   4. calls `sink.stopAt` if it ends early for a reason of its own, such as running out of time.

/**
 * A `number` is whole and not negative. An `identity` is a fingerprint of what is being paged, such as a file's version.
 * The operation must check it itself.
 */
interface FieldTypes {
  number: number;
  string: string;
  boolean: boolean;
  identity: string;
}

/** The name and type of each field in one operation's positions. A `?` marks one that may be unset; put those last. */
export type Fields = Readonly<Record<string, keyof FieldTypes | `${keyof FieldTypes}?`>>;

/** Where an operation can take up again. It comes back from the caller, so it may only ever be used to skip ahead. */
export type Position<F extends Fields> = {
  [Name in keyof F as F[Name] extends keyof FieldTypes ? Name : never]: FieldTypes[F[Name] & keyof FieldTypes];
} & {
  [Name in keyof F as F[Name] extends keyof FieldTypes ? never : Name]?:
    | (F[Name] extends `${infer Type extends keyof FieldTypes}?` ? FieldTypes[Type] : never)
    | undefined;
};

export interface Sink<T, F extends Fields> {
  /** Where the last page ended. It has been checked against the fields. */
  readonly from: Position<F> | undefined;
  /**
   * False once the sink is full. Taking a result does not promise to send it: `onSent` is called if it is, to its end.
   */
  add(item: T, at: Position<F>, onSent?: () => void): boolean;
  /** There are more results, from here on. It has no effect on a full sink, which knows where it ended. */
  stopAt(at: Position<F>): void;
}

/** Where an operation's results go, before it has said what its positions are. */
export interface Output<T> {
  open<F extends Fields>(fields: F): Sink<T, F>;
}

/** An output that takes everything. */
export function collector<T>(take: (item: T) => unknown): Output<T> {
  const add = (item: T): boolean => {
    take(item);
    return true;
  };
  return { open: () => ({ from: undefined, add, stopAt() {} }) };
}

/** Splits a position's path into its folder, which is empty or ends in `/`, and its name. */
export function splitPath(path = ''): [folder: string, name: string] {
  const cut = path.lastIndexOf('/') + 1;
  return [path.slice(0, cut), path.slice(cut)];
}
