import { isDeepStrictEqual } from 'node:util';
import { badConfig } from '../../config/values.js';
import { type Client, type Entry, TRANSPORT_KEYS, type Value } from './clients.js';
import { isTable, type Syntax, type Table, valueAt, withValue } from './syntax.js';

/** The text of a client's settings with FileJack's entry in it. Keys that the user added to that entry stay. */
export async function withEntry(client: Client, entry: Entry, text: string, path: string): Promise<string> {
  const syntax = await syntaxOf(client);
  const home = homeOf(client);
  const data = syntax.parse(path, text);
  for (const keys of [[], [client.key], home])
    if (!isTable(valueAt(data, keys) ?? {}))
      throw badConfig(`${path}: ${keys.join('.') || 'the whole file'} must be an object.`, 'Correct it, or remove it.');
  return edited(syntax, text, path, editsOf(valueAt(data, home), entry, home));
}

/** The text with FileJack's entry as it was `before` a setup. Undefined if the entry is no longer as it was `after`. */
export async function withFormerEntry(
  client: Client,
  { before, after }: { before: string; after: string },
  text: string,
  path: string,
): Promise<string | undefined> {
  const syntax = await syntaxOf(client);
  const home = homeOf(client);
  const [former, written, current] = [before, after, text].map((version) => valueAt(syntax.parse(path, version), home));
  if (!isTable(written) || !isSame(written, current)) return undefined;
  const edits = isTable(former)
    ? Object.keys({ ...former, ...written }).map((key): Edit => [[...home, key], former[key]])
    : [[home, undefined] satisfies Edit];
  return edited(syntax, text, path, edits);
}

async function syntaxOf({ format }: Client): Promise<Syntax> {
  return (await (format === 'toml' ? import('./toml.js') : import('./jsonc.js'))).syntax;
}

function homeOf({ key }: Client): string[] {
  return [key, 'filejack'];
}

/** Cloning evens out the prototypes that the parsers give. */
function isSame(one: unknown, other: unknown): boolean {
  return isDeepStrictEqual(structuredClone(one), structuredClone(other));
}

/** The result is read back, so that a slip in editing cannot cost another setting. */
function edited(syntax: Syntax, text: string, path: string, edits: Edit[]): string {
  let data = syntax.parse(path, text);
  const eol = /\r\n|\n/.exec(text)?.[0] ?? '\n';
  let result = text;
  for (const [keys, value] of edits) {
    if (isSame(valueAt(data, keys), value)) continue;
    result = syntax.set(result, keys, value, eol);
    data = withValue(data, keys, value);
  }
  // In TOML, a table of servers goes with its last entry.
  const pruned = (all: unknown): unknown =>
    Object.fromEntries(Object.entries(all as Table).filter(([, value]) => !isSame(value, {})));
  if (isSame(pruned(syntax.parse(path, result)), pruned(data))) return result;
  throw badConfig(
    `${path}: its layout cannot be edited without changing other settings.`,
    'Leave out --write, and paste what is printed.',
  );
}

type Edit = [keys: string[], value: unknown];

function editsOf(old: unknown, entry: Entry, home: string[]): Edit[] {
  const merged = (current: unknown, value: Value, keys: string[]): Edit[] =>
    isTable(current) && isTable(value)
      ? Object.entries(value).flatMap(([key, inner]) => merged(current[key], inner, [...keys, key]))
      : [[keys, value]];
  const [ours, other] = 'url' in entry ? (['http', 'stdio'] as const) : (['stdio', 'http'] as const);
  const isSwitch = isTable(old) && TRANSPORT_KEYS[other].some((key) => key in old);
  // Gemini's older "httpUrl" would win over "url".
  const stale = [...TRANSPORT_KEYS[other], ...(isSwitch ? ['type'] : []), ...(ours === 'http' ? ['httpUrl'] : [])];
  return [
    ...merged(old, entry, home),
    ...stale.filter((key) => !(key in entry)).map((key): Edit => [[...home, key], undefined]),
  ];
}
