import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { type FileJackError, invalid } from '../errors.js';
import { nearest } from '../text/names.js';
import { canonicalName, canonicalValue, rewritesFor } from './aliases.js';
import { type JsonSchema, objectSchema } from './schema.js';
import type { Tool } from './tool.js';

/** One client adds this to every call. */
const IGNORED = 'wait_for_previous';
/** For these an empty string can only mean "not given". */
const NEVER_EMPTY = ['cursor', 'encoding', 'part', 'glob', 'exclude'];

const parsers = new WeakMap<object, { json: JsonSchema; zod: z.ZodObject }>();

/** Takes arguments as models send them, and refuses whatever it would have to guess at. */
export function parseArguments<Shape extends z.ZodRawShape>(
  tool: Tool<Shape>,
  raw: unknown,
): z.output<z.ZodObject<Shape>> {
  let parser = parsers.get(tool);
  if (!parser) {
    parser = { json: objectSchema(tool.arguments), zod: z.object(tool.arguments) };
    parsers.set(tool, parser);
  }
  const { json, zod } = parser;
  const refuse = (problem: string): FileJackError => {
    const expected = (json.required ?? []).map((name) => `"${name}": "${json.properties?.[name]?.type}"`).join(', ');
    const valid = signatureOf(json);
    return invalid(
      `Invalid parameters for ${tool.name}: ${problem}. Expected: {${expected}}`,
      `Correct the call. The arguments are: ${valid}.`,
    );
  };
  const result = zod.safeParse(coerce(raw ?? {}, json, '', refuse));
  if (result.success) return result.data as z.output<z.ZodObject<Shape>>;
  const [issue] = result.error.issues;
  throw refuse(`'${issue?.path.join('.') || 'arguments'}': ${issue?.message.replace(/^Invalid input: /, '')}`);
}

/** Such as `path, edits: [{old_text, new_text}]`. */
function signatureOf({ properties = {} }: JsonSchema): string {
  const named = Object.entries(properties).map(([name, { items }]) =>
    items?.properties ? `${name}: [{${signatureOf(items)}}]` : name,
  );
  return named.join(', ');
}

function coerce(
  value: unknown,
  schema: JsonSchema,
  where: string,
  refuse: (problem: string) => FileJackError,
): unknown {
  if (schema.type === 'string') return value;
  const parsed = typeof value === 'string' ? fromString(value, schema) : value;
  const { items, properties } = schema;
  if (items && parsed !== undefined)
    return [parsed].flat().map((item, index) => coerce(item, items, `${where}${index}.`, refuse));
  if (!properties || typeof parsed !== 'object' || parsed === null || Array.isArray(parsed)) return parsed;

  const rewrites = rewritesFor(Object.keys(properties));
  const types = new Map<string, JsonSchema>(Object.entries(properties));
  for (const { theirs } of rewrites) for (const [name, type] of Object.entries(theirs)) types.set(name, { type });
  const fields: Record<string, unknown> = {};
  const givenAs: Record<string, string> = {};
  const set = (name: string, key: string, field: unknown): void => {
    const value = canonicalValue(key, name, coerce(field, types.get(name) as JsonSchema, `${where}${name}.`, refuse));
    if (name in fields && !isDeepStrictEqual(fields[name], value))
      throw refuse(`'${where}${givenAs[name]}' and '${where}${key}' both give ${name}, and they disagree`);
    [fields[name], givenAs[name]] = [value, key];
  };
  for (const [key, field] of Object.entries(parsed)) {
    if (key === IGNORED) continue;
    const name = canonicalName(key, (known) => types.has(known));
    if (name === undefined) throw refuse(unknownField(where + key, parsed, schema));
    const mayBeLeftOut = NEVER_EMPTY.includes(name) || (name === 'path' && !schema.required?.includes(name));
    if (field !== null && field !== undefined && !(field === '' && mayBeLeftOut)) set(name, key, field);
  }
  for (const { theirs, ours } of rewrites) {
    const used = Object.keys(theirs).find((name) => name in fields);
    if (used === undefined) continue;
    for (const [name, field] of Object.entries(ours(fields))) set(name, givenAs[used] ?? used, field);
    for (const name of Object.keys(theirs)) delete fields[name];
  }
  if (fields.tail && givenAs.end_line?.match(/^(?:head|limit)$/))
    throw refuse(`'${givenAs.end_line}' and 'tail' disagree`);
  const missing = schema.required?.find((name) => fields[name] === undefined);
  if (missing) throw refuse(`missing field '${where}${missing}'`);
  return fields;
}

function unknownField(key: string, given: object, { properties = {}, required = [] }: JsonSchema): string {
  const valid = Object.keys(properties);
  const [near] = nearest(key.slice(0, 100), valid);
  const present = Object.keys(given).map((name) => canonicalName(name, (known) => valid.includes(known)));
  const missing = required.find((name) => !present.includes(name));
  const unknown = `unknown field '${key.slice(0, 100)}'${near ? ` (did you mean '${near}'?)` : ''}; the valid ones are ${valid.join(', ')}`;
  return missing && !near ? `missing field '${missing}', and ${unknown}` : unknown;
}

/** Only for a field that is not a string. What cannot be read is left for the type check to name. */
function fromString(value: string, { type, items }: JsonSchema): unknown {
  try {
    const parsed: unknown = JSON.parse(type === 'boolean' ? value.toLowerCase() : value);
    // In a list of strings, a lone value such as "2024" or "[1]" is one item.
    const isLoneString =
      items?.type === 'string' && !(Array.isArray(parsed) && parsed.every((item) => typeof item === 'string'));
    return isLoneString ? value : parsed;
  } catch {
    return value;
  }
}
