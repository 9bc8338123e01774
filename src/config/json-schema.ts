import { isList, keysOf, SETTING_NAMES, SETTINGS, type Setting } from './settings.js';

interface ObjectSchema {
  type: 'object';
  additionalProperties: false;
  properties: Record<string, object>;
}

function schemaOf(setting: Setting): object {
  const { kind, help: description, range, choices } = setting;
  const base = { description, default: setting.default };
  if (isList(setting)) return { ...base, type: 'array', items: { type: 'string', minLength: 1 } };
  if (kind === 'integer') return { ...base, type: 'integer', minimum: range?.[0] ?? 0, maximum: range?.[1] };
  return kind === 'boolean' ? { ...base, type: 'boolean' } : { ...base, type: 'string', enum: choices };
}

/** The JSON Schema of `filejack.json`. */
export function configSchema(): object {
  const object = (): ObjectSchema => ({ type: 'object', additionalProperties: false, properties: {} });
  const top = object();
  top.properties.$schema = { type: 'string' };
  for (const name of SETTING_NAMES) {
    const [first = '', second] = keysOf(name);
    if (second !== undefined) top.properties[first] ??= object();
    (second === undefined ? top : (top.properties[first] as ObjectSchema)).properties[second ?? first] = schemaOf(
      SETTINGS[name],
    );
  }
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'filejack.json',
    allowComments: true,
    allowTrailingCommas: true,
    ...top,
  };
}
