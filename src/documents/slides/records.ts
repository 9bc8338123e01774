/** The types of record that are read, from [MS-PPT] and [MS-ODRAW]. */
export const TYPE = {
  slideAtom: 0x03ef,
  slidePersist: 0x03f3,
  showInfo: 0x03f9,
  drawing: 0x040c,
  objectReference: 0x0bc1,
  outlineTextReference: 0x0f9e,
  textHeader: 0x0f9f,
  textChars: 0x0fa0,
  textStyles: 0x0fa1,
  textBytes: 0x0fa8,
  string: 0x0fba,
  hyperlinkId: 0x0fd3,
  hyperlink: 0x0fd7,
  headersAndFooters: 0x0fd9,
  linkRange: 0x0fdf,
  slideList: 0x0ff0,
  tagData: 0x138b,
  comment: 0x2ee0,
  group: 0xf003,
  shape: 0xf004,
  properties: 0xf00b,
  textBox: 0xf00d,
  childAnchor: 0xf00f,
  moreProperties: 0xf122,
};

export interface PptRecord {
  type: number;
  instance: number;
  isContainer: boolean;
  body: Buffer;
}

const HEADER_BYTES = 8;

export function recordAt(bytes: Buffer, at: number): PptRecord {
  const [first, type] = [bytes.readUInt16LE(at), bytes.readUInt16LE(at + 2)];
  const body = bytes.subarray(at + HEADER_BYTES, at + HEADER_BYTES + bytes.readUInt32LE(at + 4));
  return { type, instance: first >> 4, isContainer: (first & 0xf) === 0xf || type === TYPE.tagData, body };
}

export function childrenOf(parent: PptRecord | undefined): PptRecord[] {
  const children: PptRecord[] = [];
  for (let at = 0; parent && at + HEADER_BYTES <= parent.body.length; ) {
    const child = recordAt(parent.body, at);
    children.push(child);
    at += HEADER_BYTES + child.body.length;
  }
  return children;
}

export function childOf(parent: PptRecord | undefined, type: number, instance?: number): PptRecord | undefined {
  return childrenOf(parent).find((child) => child.type === type && (instance ?? child.instance) === child.instance);
}

/** The outermost records of that type, at any depth. */
export function findAll(parent: PptRecord | undefined, type: number): PptRecord[] {
  return childrenOf(parent).flatMap((child) =>
    child.type === type ? child : child.isContainer ? findAll(child, type) : [],
  );
}

export function stringOf(parent: PptRecord | undefined, instance: number): string {
  return childOf(parent, TYPE.string, instance)?.body.toString('utf16le') ?? '';
}

/** Each record of `type`, with those that follow it up to the next. */
export function startingAt(type: number, records: PptRecord[]): PptRecord[][] {
  const groups: PptRecord[][] = [];
  for (const record of records) {
    if (record.type === type) groups.push([]);
    groups.at(-1)?.push(record);
  }
  return groups;
}
