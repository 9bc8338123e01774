/** Small enough for the rows of one piece to be garbage before the next collection. */
const CHUNK_BYTES = 12 << 10;
const [LINE_FEED, RETURN] = [10, 13];

/** UTF-8 as pieces of whole lines, each line ended by a line feed alone. One string of it all would double the memory. */
export function* chunksOf(bytes: Buffer, size = CHUNK_BYTES): Generator<string> {
  for (let start = 0; start < bytes.length; ) {
    let end = start + size;
    while (
      end < bytes.length &&
      bytes[end - 1] !== LINE_FEED &&
      (bytes[end - 1] !== RETURN || bytes[end] === LINE_FEED)
    )
      end++;
    const text = bytes.toString('utf8', start, end).replace(/\r\n?/g, '\n');
    yield text.endsWith('\n') ? text : `${text}\n`;
    start = end;
  }
}
