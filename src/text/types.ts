/** Random access to a file, or to bytes in memory. */
export interface Bytes {
  readonly size: number;
  /** Short only at the end. */
  read(offset: number, length: number): Buffer;
  /** As `read`, into a buffer that the caller reuses. */
  readInto(target: Buffer, offset: number): Buffer;
}

/** A text encoding, with no byte order mark of its own. */
export interface Codec {
  readonly name: string;
  /** Bytes in a code unit. */
  readonly unit: number;
  decode(bytes: Buffer): string;
  /** Throws if the encoding cannot hold the text, or is a guess on which its bytes would depend. */
  encode(text: string): Buffer;
}
