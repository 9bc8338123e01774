import * as z from 'zod';
import type { Tool } from './tool.js';

/** The small part of JSON Schema that every client understands: one type for each property, and no references. */
export interface JsonSchema {
  type: string;
  description?: string;
  enum?: string[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  required?: string[];
}

export interface ToolListing {
  name: string;
  description: string;
  inputSchema: JsonSchema & { type: 'object' };
  annotations: Record<'readOnlyHint' | 'destructiveHint' | 'idempotentHint' | 'openWorldHint', boolean>;
}

function isOptional(type: z.core.$ZodType): type is z.ZodOptional | z.ZodDefault {
  return type instanceof z.ZodOptional || type instanceof z.ZodDefault;
}

/** Zod's own conversion adds `$schema` and huge integer bounds, which some clients refuse, and slows the start. */
function toJsonSchema(type: z.core.$ZodType): JsonSchema {
  if (isOptional(type)) return toJsonSchema(type.unwrap());
  const { description } = type as z.ZodType;
  const about = description === undefined ? {} : { description };
  if (type instanceof z.ZodObject) return { ...objectSchema(type.shape), ...about };
  if (type instanceof z.ZodArray) return { type: 'array', items: toJsonSchema(type.element), ...about };
  if (type instanceof z.ZodEnum) return { type: 'string', enum: type.options.map(String), ...about };
  return {
    type: type instanceof z.ZodNumber ? 'integer' : type instanceof z.ZodBoolean ? 'boolean' : 'string',
    ...about,
  };
}

export function objectSchema(shape: z.ZodRawShape): ToolListing['inputSchema'] {
  const fields = Object.entries(shape);
  const required = fields.filter(([, type]) => !isOptional(type)).map(([name]) => name);
  const properties = Object.fromEntries(fields.map(([name, type]) => [name, toJsonSchema(type)]));
  return { type: 'object', properties, ...(required.length > 0 && { required }) };
}

export function listingOf({ name, description, effect, arguments: shape }: Tool): ToolListing {
  const annotations = {
    readOnlyHint: effect === 'read',
    destructiveHint: effect === 'replace' || effect === 'change',
    idempotentHint: effect === 'read' || effect === 'replace',
    openWorldHint: false,
  };
  return { name, description, inputSchema: objectSchema(shape), annotations };
}
