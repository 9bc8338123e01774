const FRAME_HEADER_BYTES = 16;
const START_OF_SCAN = 0xda;
const END_OF_IMAGE = Buffer.from([0xff, 0xd9]);

/** Whether the file goes on to its format's end. Our decoder stops at the first frame and forgives what others do not. */
export function isWhole(type: string, bytes: Buffer): boolean {
  if (type === 'png') return hasPngEnd(bytes);
  if (type === 'jpg') return hasJpegEnd(bytes);
  if (type === 'gif') return hasGifEnd(bytes);
  return type !== 'webp' || bytes.readUInt32LE(4) + 8 <= bytes.length;
}

function hasPngEnd(bytes: Buffer): boolean {
  for (let at = 8; at + 12 <= bytes.length; at += 12 + bytes.readUInt32BE(at))
    if (bytes.toString('latin1', at + 4, at + 8) === 'IEND') return true;
  return false;
}

/** The segments before the first scan are stepped over, as a thumbnail in them has an end of its own. */
function hasJpegEnd(bytes: Buffer): boolean {
  for (let at = 2; at + 4 <= bytes.length; ) {
    if (bytes[at] !== 0xff || bytes[at + 1] === 0xff) at++;
    else if (bytes[at + 1] === START_OF_SCAN) return bytes.includes(END_OF_IMAGE, at);
    else at += 2 + bytes.readUInt16BE(at + 2);
  }
  return false;
}

function hasGifEnd(bytes: Buffer): boolean {
  const [extension, frame, trailer] = [0x21, 0x2c, 0x3b];
  const paletteBytes = (flags = 0): number => (flags & 0x80 ? 6 << (flags & 7) : 0);
  let at = 13 + paletteBytes(bytes[10]);
  while (bytes[at] === extension || bytes[at] === frame) {
    at += bytes[at] === frame ? 11 + paletteBytes(bytes[at + 9]) : 2;
    while (bytes[at]) at += 1 + bytes.readUInt8(at);
    at++;
  }
  return bytes[at] === trailer;
}

/** The decoder takes no animation, so its first frame is made a file of its own. A still image is given back as it is. */
export function firstWebpFrame(bytes: Buffer): Buffer {
  for (let at = 12, isInFrame = false; at + 8 <= bytes.length; ) {
    const [kind, size] = [bytes.toString('latin1', at, at + 4), bytes.readUInt32LE(at + 4)];
    const end = at + 8 + size + (size % 2);
    if (isInFrame && kind.startsWith('VP8')) {
      const frame = Buffer.concat([bytes.subarray(0, 12), bytes.subarray(at, end)]);
      frame.writeUInt32LE(frame.length - 8, 4);
      return frame;
    }
    isInFrame ||= kind === 'ANMF';
    at = kind === 'ANMF' ? at + 8 + FRAME_HEADER_BYTES : end;
  }
  return bytes;
}
