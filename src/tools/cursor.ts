import { crc32 } from 'node:zlib';
import { type FileJackError, invalid } from '../errors.js';
import type { Fields, Position } from '../position.js';

/** What a cursor holds. It is written as a checksum, and then the JSON array `[sent, textSum, ...values]` in base64. */
export interface Cursor {
  /** If the last page ended inside a result, how many of its characters have been sent. Otherwise 0. */
  sent: number;
  /** A checksum of that result. */
  textSum: number;
  /** The result's position, without names, in the order of its fields. */
  values: unknown[];
}

const CHECKSUM_CHARS = 7;

/** The checksum catches a miscopied cursor, or one from another call. It is no secret, as a cursor grants nothing. */
function checksum(call: string, body: string): string {
  return crc32(body, crc32(call)).toString(36).padStart(CHECKSUM_CHARS, '0');
}

export function encodeCursor(call: string, { sent, textSum, values }: Cursor): string {
  const given = values.slice(0, values.findLastIndex((value) => value !== undefined) + 1);
  const body = Buffer.from(JSON.stringify([sent, textSum, ...given])).toString('base64url');
  return checksum(call, body) + body;
}

export function decodeCursor(call: string, token: string): Cursor {
  const body = token.slice(CHECKSUM_CHARS);
  const [sent, textSum, ...values] = token.startsWith(checksum(call, body)) ? parseArray(body) : [];
  if (!isWhole(sent) || !isWhole(textSum)) throw notOfThisCall();
  return { sent, textSum, values };
}

/** Names a cursor's values, and refuses them unless each is of its field's type. */
export function positionIn<F extends Fields>(fields: F, values: unknown[]): Position<F> {
  const types = Object.values(fields);
  if (values.length > types.length || !types.every((type, index) => isOfType(type, values[index])))
    throw notOfThisCall();
  return Object.fromEntries(
    Object.keys(fields).map((name, index) => [name, values[index] ?? undefined]),
  ) as Position<F>;
}

function isOfType(type: Fields[string], value: unknown): boolean {
  if (value === undefined || value === null) return type.endsWith('?');
  if (type.startsWith('number')) return isWhole(value);
  return typeof value === (type.startsWith('boolean') ? 'boolean' : 'string');
}

function isWhole(value: unknown): value is number {
  return Number.isSafeInteger(value) && Number(value) >= 0;
}

function parseArray(body: string): unknown[] {
  try {
    return [JSON.parse(Buffer.from(body, 'base64url').toString())].flat();
  } catch {
    return [];
  }
}

function notOfThisCall(): FileJackError {
  return invalid(
    'This cursor does not belong to this call.',
    'Repeat the call with the same arguments and the cursor exactly as given, or leave the cursor out.',
  );
}
