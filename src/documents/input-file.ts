/** All that the worker is given of a file. */
export interface InputFile {
  bytes: Uint8Array;
  /** Only ever used in messages. */
  name: string;
}
