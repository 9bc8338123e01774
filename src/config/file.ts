import { dirname } from 'node:path';
import { getNodeValue, type Node } from 'jsonc-parser';
import { messageOf } from '../errors.js';
import { readOperatorFile } from '../fence/operator-files.js';
import { nearest } from '../text/names.js';
import { parseJsonFile, placeIn, textOfFile } from './json-file.js';
import { keysOf, SETTING_NAMES } from './settings.js';
import { type Assignment, assign, badConfig } from './values.js';

const BY_KEY = new Map(SETTING_NAMES.map((name) => [keysOf(name).join('.'), name]));
const SECTIONS = ['access_policy', 'server', 'http'];

/** Reads a config file strictly: whatever is not understood stops the start, with its place in the file. */
export function readConfigFile(path: string): Assignment[] {
  const text = readText(path);
  const at = (offset: number): string => placeIn(path, text, offset);
  const read = (node: Node | undefined, prefix: string): Assignment[] => {
    if (node?.type !== 'object')
      throw badConfig(`${at(node?.offset ?? 0)}: ${prefix.slice(0, -1) || 'the config'} must be an object.`);
    const seen = new Set<string>();
    return (node.children ?? []).flatMap(({ children: [keyNode, valueNode] = [], offset }) => {
      const key = `${prefix}${keyNode?.value}`;
      if (seen.has(key)) throw badConfig(`${at(offset)}: "${key}" is given twice.`);
      seen.add(key);
      if (SECTIONS.includes(key)) return read(valueNode, `${key}.`);
      const name = BY_KEY.get(key);
      if (name && valueNode) return assign(name, getNodeValue(valueNode), `${at(offset)}: ${key}`, dirname(path));
      if (key === '$schema') return [];
      throw badConfig(`${at(offset)}: unknown key "${key}".${suggestKey(String(keyNode?.value))}`);
    });
  };
  const tree = parseJsonFile(path, text);
  // An empty file may be one whose restrictions were lost, so it does not count as "no settings".
  if (!tree)
    throw badConfig(
      `${path}: the file ${text.trim() ? 'has only comments' : 'is empty'}.`,
      'Write {} in it for no settings, or delete it.',
    );
  return read(tree, '');
}

function readText(path: string): string {
  let bytes: Buffer;
  try {
    bytes = readOperatorFile(path);
  } catch (error) {
    throw badConfig(`The config file cannot be read. ${messageOf(error)}`, 'Check the path and its permissions.');
  }
  return textOfFile(path, bytes);
}

function suggestKey(key: string): string {
  const full = [...SECTIONS, ...BY_KEY.keys()];
  const last = (name: string): string => name.slice(name.indexOf('.') + 1);
  const [near] = nearest(key, full.map(last));
  return near ? ` Did you mean "${full.find((name) => last(name) === near)}"?` : '';
}
