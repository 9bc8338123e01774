// The layout is that of "Database File Format", section 4, at sqlite.org.

const MAGIC = 0x377f0682;
const HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

type Checksum = [number, number];

/**
 * The database as a reader would see it: with every transaction that was committed to the log. Frames end at the
 * first one that is torn or left from an earlier log, as they do for SQLite. `database` may be changed in place.
 */
export function withLogApplied(database: Buffer, log: Buffer): Buffer {
  if (log.length < HEADER_BYTES || (log.readUInt32BE(0) & ~1) !== MAGIC) return database;
  const view = new DataView(log.buffer, log.byteOffset, log.length);
  const isLittleEndian = log.readUInt32BE(0) === MAGIC;
  const extend = ([a, b]: Checksum, start: number, length: number): Checksum => {
    for (let at = start; at < start + length; at += 8) {
      a = (a + view.getUint32(at, isLittleEndian) + b) >>> 0;
      b = (b + view.getUint32(at + 4, isLittleEndian) + a) >>> 0;
    }
    return [a, b];
  };
  const isStoredAt = ([a, b]: Checksum, at: number): boolean =>
    a === view.getUint32(at) && b === view.getUint32(at + 4);

  let checksum = extend([0, 0], 0, 24);
  if (!isStoredAt(checksum, 24)) return database;
  const pageBytes = log.readUInt32BE(8);
  const frameBytes = FRAME_HEADER_BYTES + pageBytes;
  let committed = { end: 0, pages: 0 };
  for (let at = HEADER_BYTES; at + frameBytes <= log.length; at += frameBytes) {
    checksum = extend(extend(checksum, at, 8), at + FRAME_HEADER_BYTES, pageBytes);
    const hasSalt = log.compare(log, 16, 24, at + 8, at + 16) === 0;
    if (!hasSalt || !isStoredAt(checksum, at + 16) || log.readUInt32BE(at) === 0) break;
    const pages = log.readUInt32BE(at + 4);
    if (pages > 0) committed = { end: at + frameBytes, pages };
  }
  if (committed.end === 0) return database;

  const size = committed.pages * pageBytes;
  const merged = size <= database.length ? database.subarray(0, size) : Buffer.concat([database], size);
  for (let at = HEADER_BYTES; at < committed.end; at += frameBytes) {
    const page = log.readUInt32BE(at);
    if (page <= committed.pages) log.copy(merged, (page - 1) * pageBytes, at + FRAME_HEADER_BYTES, at + frameBytes);
  }
  return merged;
}
