import { constants, crc32, deflateRawSync, deflateSync } from 'node:zlib';

const MIB = 1024 * 1024;

/** A raw deflate stream of that many MiB of spaces, built without ever holding them. */
export function deflatedSpaces(mebibytes) {
  const block = deflateRawSync(Buffer.alloc(MIB, ' '), { finishFlush: constants.Z_FULL_FLUSH });
  return Buffer.concat([...Array(mebibytes).fill(block), deflateRawSync('')]);
}

/** Each value is a string, or `{ deflated, size }` to choose the declared size. */
export function zip(files) {
  const bodies = [];
  const directory = [];
  let offset = 0;
  for (const [path, file] of Object.entries(files)) {
    const isText = typeof file === 'string';
    const { deflated, size } = isText ? { deflated: deflateRawSync(file), size: Buffer.byteLength(file) } : file;
    const name = Buffer.from(path);
    const fields = Buffer.alloc(26);
    fields.writeUInt16LE(20, 0);
    fields.writeUInt16LE(8, 4);
    fields.writeUInt32LE(isText ? crc32(file) : 0, 10);
    fields.writeUInt32LE(deflated.length, 14);
    fields.writeUInt32LE(size, 18);
    fields.writeUInt16LE(name.length, 22);
    const location = Buffer.alloc(14);
    location.writeUInt32LE(offset, 10);
    bodies.push(Buffer.from('PK\x03\x04'), fields, name, deflated);
    directory.push(Buffer.from('PK\x01\x02\x14\x00'), fields, location, name);
    offset += 30 + name.length + deflated.length;
  }
  const end = Buffer.alloc(22);
  end.write('PK\x05\x06');
  end.writeUInt16LE(Object.keys(files).length, 8);
  end.writeUInt16LE(Object.keys(files).length, 10);
  end.writeUInt32LE(Buffer.concat(directory).length, 12);
  end.writeUInt32LE(offset, 16);
  return Buffer.concat([...bodies, ...directory, end]);
}

/** `links` are `[id, type, target]`. */
export function relationships(...links) {
  const items = links.map(([id, type, target]) => `<Relationship Id="${id}" Type="x/${type}" Target="${target}"/>`);
  return `<Relationships>${items.join('')}</Relationships>`;
}

export function office(mainPart, content, otherParts = {}) {
  return zip({ '_rels/.rels': relationships(['r1', 'officeDocument', mainPart]), [mainPart]: content, ...otherParts });
}

/** One page whose content is the given raw deflate stream. */
export function pdf(deflated) {
  const stream = Buffer.concat([Buffer.from([0x78, 0x9c]), deflated]);
  const head = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>> endobj
4 0 obj <</Filter/FlateDecode/Length ${stream.length}>> stream\n`;
  return Buffer.concat([Buffer.from(head), stream, Buffer.from('\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF')]);
}

/** `rgba` may be shorter than the size in the header. */
export function png(width, height, rgba) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 6, 0, 0, 0]);
  header.writeUInt32BE(width, 0);
  header.writeUInt32BE(height, 4);
  const rows = [];
  for (let at = 0; at < rgba.length; at += width * 4) rows.push(Buffer.alloc(1), rgba.subarray(at, at + width * 4));
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    pngChunk('IHDR', header),
    pngChunk('IDAT', deflateSync(Buffer.concat(rows), { level: 1 })),
    pngChunk('IEND', Buffer.alloc(0)),
  ]);
}

function pngChunk(type, data) {
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  chunk.writeUInt32BE(data.length, 0);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

/** One page of Helvetica. Each text is `[x, y, text, size]`; `page` adds entries to the page, and `catalog` to the root. */
export function pdfOf(texts, { page = '', catalog = '', drawing = '' } = {}) {
  const content =
    texts.map(([x, y, text, size = 10]) => `BT /F ${size} Tf ${x} ${y} Td (${text}) Tj ET\n`).join('') + drawing;
  return Buffer.from(`%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R${catalog}>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R${page}
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length ${content.length}>> stream\n${content}\nendstream endobj
trailer <</Root 1 0 R>>\n%%EOF`);
}

/** Uncompressed grey, with the directory after the pixels, as scanners write it. */
export function tiff(width, height) {
  const tags = Object.entries({
    256: width,
    257: height,
    258: 8,
    259: 1,
    262: 1,
    273: 8,
    278: height,
    279: width * height,
  });
  const bytes = Buffer.alloc(8 + width * height + 6 + 12 * tags.length);
  bytes.writeUInt32LE(8 + width * height, bytes.write('II*\0'));
  let at = bytes.writeUInt16LE(tags.length, 8 + width * height);
  for (const [tag, value] of tags)
    for (const field of [Number(tag) + (4 << 16), 1, value]) at = bytes.writeUInt32LE(field, at);
  return bytes;
}
