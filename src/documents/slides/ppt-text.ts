import { bodyText, heading, linked, type Script, scripted } from '../marks.js';
import { childrenOf, type PptRecord, TYPE } from './records.js';

export const NOTES_TEXT = 2;
const TITLE_TEXTS = [0, 6];

/** The optional fields of a run's style, in order: the bits that announce each, and its size. */
type Fields = [mask: number, bytes: number][];
const sized = (bytes: number, ...masks: number[]): Fields => masks.map((mask) => [mask, bytes]);
const BEFORE_TABS = [
  ...sized(2, 0xf, 0x80, 0x10, 0x40),
  ...sized(4, 0x20),
  ...sized(2, 0x800, 0x1000, 0x2000, 0x4000, 0x100, 0x400, 0x8000),
];
const TABS = 0x100000;
const AFTER_TABS = sized(2, 0x10000, 0xe0000, 0x200000);
const BEFORE_POSITION = [...sized(2, 0xffff, 0x10000, 0x200000, 0x400000, 0x800000, 0x20000), ...sized(4, 0x40000)];
const POSITION = 0x80000;

interface Span {
  from: number;
  to: number;
}

/** The text of one shape. `records` starts with its header; `links` has the targets by their ids. */
export function textOf(records: PptRecord[], links: Map<number, string>): string {
  const bodyOf = (type: number): Buffer | undefined => records.find((record) => record.type === type)?.body;
  const text = bodyOf(TYPE.textChars)?.toString('utf16le') ?? bodyOf(TYPE.textBytes)?.toString('latin1') ?? '';
  // A field such as the slide's number is stored as an asterisk.
  if (text === '*') return '';
  const scripts = scriptsOf(bodyOf(TYPE.textStyles), text.length);
  const slice = (from: number, to: number): string => {
    let [result, at] = ['', from];
    for (const span of scripts.filter((each) => each.to > from && each.from < to)) {
      const [start, end] = [Math.max(span.from, from), Math.min(span.to, to)];
      result += text.slice(at, start) + scripted(text.slice(start, end), span.script);
      at = end;
    }
    return result + text.slice(at, to);
  };

  let [result, at] = ['', 0];
  for (const [index, { type, body }] of records.entries()) {
    if (type !== TYPE.linkRange || body.readUInt32LE(0) < at) continue;
    const [from, to] = [body.readUInt32LE(0), body.readUInt32LE(4)];
    const id = childrenOf(records[index - 1])[0]?.body.readUInt32LE(4) ?? 0;
    result += slice(at, from) + linked(slice(from, to), links.get(id));
    at = to;
  }
  result = (result + slice(at, text.length)).replace(/[\r\v]/g, '\n');
  return TITLE_TEXTS.includes(kindOf(records)) ? heading(1, result) : bodyText(result);
}

export function kindOf([header]: PptRecord[]): number {
  return header?.body.readUInt32LE(0) ?? -1;
}

/** The styles of the paragraphs come first, and then those of the characters. Each list covers the text and one more. */
function scriptsOf(styles: Buffer | undefined, length: number): (Span & { script: Script })[] {
  if (!styles) return [];
  const spans: (Span & { script: Script })[] = [];
  const sizeOf = (fields: Fields, mask: number): number =>
    fields.reduce((sum, [bits, bytes]) => sum + (mask & bits ? bytes : 0), 0);
  let at = 0;
  for (let covered = 0; covered <= length && at + 10 <= styles.length; ) {
    covered += styles.readUInt32LE(at);
    const mask = styles.readUInt32LE(at + 6);
    at += 10 + sizeOf(BEFORE_TABS, mask);
    if (mask & TABS) at += 2 + 4 * styles.readUInt16LE(at);
    at += sizeOf(AFTER_TABS, mask);
  }
  for (let from = 0; from < length && at + 8 <= styles.length; ) {
    const [to, mask] = [from + styles.readUInt32LE(at), styles.readUInt32LE(at + 4)];
    at += 8 + sizeOf(BEFORE_POSITION, mask);
    const rise = mask & POSITION ? styles.readInt16LE((at += 2) - 2) : 0;
    if (rise !== 0) spans.push({ from, to, script: rise > 0 ? 'super' : 'sub' });
    from = to;
  }
  return spans;
}
