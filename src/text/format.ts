import { escapeUnit } from '../log.js';

const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];
const NEEDS_QUOTES = /[\p{Cc}\p{Cs}\u2028\u2029]|^"/u;
const MAX_EXAMPLES = 5;

export function formatSize(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${UNITS[power]}`;
}

export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${amount} ${amount === 1 ? singular : plural}`;
}

/** Quotes a name that could otherwise pass for more than one line of a reply. */
export function showName(name: string): string {
  return NEEDS_QUOTES.test(name) ? oneLine(JSON.stringify(name)) : name;
}

/** Spells out each character that could start another line or drive a terminal. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]/gu, (char) => (char === '\n' ? '\\n' : escapeUnit(char)));
}

/** The first few items, and how many more there are. */
export function someOf(items: readonly (string | number)[], total = items.length): string {
  const shown = items.slice(0, MAX_EXAMPLES);
  return shown.join(', ') + (total > shown.length ? ` and ${total - shown.length} more` : '');
}

/** The longest start of `text` that fits in `bytes` of UTF-8 and splits no character. */
export function prefixWithin(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(bytes, 0))).read);
}

/** Shortens `text` to `bytes`, keeping both ends. */
export function clip(text: string, bytes: number): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const half = Math.max(0, Math.floor((bytes - 3) / 2));
  const end = Buffer.from(text.slice(text.length - half));
  const tail = end.subarray(Math.max(0, end.length - half)).toString();
  return `${prefixWithin(text, half)}…${tail.replace(/^\ufffd+/, '')}`;
}
