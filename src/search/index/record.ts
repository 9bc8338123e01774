import type { Stamp } from '../../fence/stamps.js';

/** What the index found a file to be. "The scan" is ripgrep's pass over the files that the index cannot rule out. */
export const Kind = {
  /** Nothing is known. */
  none: 0,
  /** UTF-8 with line feeds and no byte order mark. It has a signature. */
  plain: 1,
  /** Any other text, with the signature of what it decodes to. */
  decoded: 2,
  /** A format that has a reader, with the signature of its text. */
  document: 3,
  /** Not text. The scan would keep it whatever the pattern, and the search then reports it as skipped. */
  binary: 4,
  /** A private key. Nothing of its content is kept. */
  secret: 5,
  /** Some program had it open for writing. */
  busy: 6,
  /** Only the scan can tell what to do with it. */
  other: 7,
} as const;

export type Kind = (typeof Kind)[keyof typeof Kind];

/** What has been learned of one version of a file. */
export interface FileRecord {
  readonly stamp: Stamp;
  readonly kind: Kind;
  /** A bit set that shows which words the text cannot hold. */
  readonly signature?: Uint8Array | undefined;
  /** The number of its inotify watch. */
  readonly watch?: number;
}
