/** Cuts a byte stream into lines. A line past the limit is dropped as it arrives, and reported once it ends. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private length = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly onLine: (line: Buffer) => void,
    /** Gets the start and the end of the line, where its id may be. */
    private readonly onOversized: (head: string, tail: string) => void,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      this.hold(chunk.subarray(start, end));
      this.flush();
      start = end + 1;
    }
    if (start < chunk.length) this.hold(chunk.subarray(start));
  }

  /** Ends the line so far. A last line needs no line feed. */
  flush(): void {
    const { parts, length } = this;
    this.parts = [];
    this.length = 0;
    const line = parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts);
    if (length > this.maxBytes)
      this.onOversized(line.toString('utf8', 0, EDGE_BYTES), line.subarray(-EDGE_BYTES).toString());
    else if (length > 0) this.onLine(line);
  }

  private hold(part: Buffer): void {
    this.length += part.length;
    this.parts.push(part);
    if (this.length > this.maxBytes && this.parts.length > 3) this.parts.splice(1, this.parts.length - 3);
  }
}

const EDGE_BYTES = 256;
