import type { Bytes } from '../../text/encoding.js';

/** An entry of an archive, as its maker described it. Nothing about it has been checked. */
export interface Member {
  readonly name: string;
  readonly kind: 'file' | 'dir' | 'link' | 'hard link' | 'special';
  readonly size: number;
  readonly mode: number | undefined;
  readonly mtimeMs: number;
  /** Where a link leads. */
  readonly target?: string | undefined;
  readonly isEncrypted?: boolean;
  /** Set if its bytes cannot be unpacked here: they are encrypted, or compressed by a rare method. */
  readonly isSealed?: boolean;
}

/** A member to pack. */
export interface Packed extends Member {
  chunks(): Iterable<Buffer>;
}

export interface Archive {
  readonly members: readonly Member[];
  /** The bytes of some members, which must be given in the archive's order. Each is read to its end before the next. */
  read(members: readonly Member[]): AsyncIterable<[Member, AsyncIterable<Buffer>]>;
}

/** A format that holds files. It works on a stream of bytes, so that an archive need not fit in memory. */
export interface Container {
  /** `name` is only for messages. `onMember` may throw to stop a long listing. */
  open(bytes: Bytes, name: string, onMember: () => void): Promise<Archive>;
  pack(members: readonly Packed[]): AsyncIterable<Buffer>;
}
