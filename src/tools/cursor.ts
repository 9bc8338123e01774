import { crc32 } from 'node:zlib';
import { invalid } from '../errors.js';
import type { Position } from '../position.js';

/** A position, and how far into the result there the last page got. */
export interface Cursor extends Position {
  skip?: number | undefined;
  /** Tells whether the result that was split is still the same. */
  check?: number | undefined;
  /** Stands in for a `path` too long for the budget. */
  pathSum?: number | undefined;
}

const FIELDS = {
  offset: 'number',
  mark: 'string',
  line: 'number',
  anchor: 'number',
  path: 'string',
  index: 'number',
  skip: 'number',
  check: 'number',
  pathSum: 'number',
} as const;
const NAMES = Object.keys(FIELDS) as (keyof typeof FIELDS)[];
const CHECKSUM_CHARS = 7;

/** The checksum catches a miscopied cursor, or one from another call. It is no secret, as a cursor grants nothing. */
function checksum(call: string, body: string): string {
  return crc32(body, crc32(call)).toString(36).padStart(CHECKSUM_CHARS, '0');
}

export function encodeCursor(call: string, cursor: Cursor): string {
  const values = NAMES.map((name) => cursor[name]);
  const json = JSON.stringify(values.slice(0, values.findLastIndex((value) => value !== undefined) + 1));
  const body = Buffer.from(json).toString('base64url');
  return checksum(call, body) + body;
}

export function decodeCursor(call: string, token: string): Cursor {
  const body = token.slice(CHECKSUM_CHARS);
  const values = token.startsWith(checksum(call, body)) ? parse(body) : undefined;
  const fits = (value: unknown, index: number): boolean =>
    value === null ||
    (FIELDS[NAMES[index] ?? 'skip'] === 'string'
      ? typeof value === 'string'
      : Number.isSafeInteger(value) && Number(value) >= 0);
  if (!Array.isArray(values) || !values.every(fits)) {
    throw invalid(
      'This cursor does not belong to this call.',
      'Repeat the call with the same arguments and the cursor exactly as given, or leave the cursor out.',
    );
  }
  return Object.fromEntries(NAMES.map((name, index) => [name, values[index] ?? undefined]));
}

function parse(body: string): unknown {
  try {
    return JSON.parse(Buffer.from(body, 'base64url').toString());
  } catch {
    return undefined;
  }
}
