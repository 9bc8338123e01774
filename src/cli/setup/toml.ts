import { parse, stringify, TomlError } from 'smol-toml';
import { badConfig } from '../../config/values.js';
import { isTable, type Syntax, type Table, valueAt, withValue } from './syntax.js';

// The library keeps no comments, so the text is edited by statement. The library says where each one ends.

interface Statement {
  text: string;
  /** The table that it stands in, or that it opens. */
  table: string[];
  /** The full name of what it defines. Empty for a blank line or a comment. */
  keys: string[];
  /** Set for a key with a value. */
  equalsAt?: number;
}

const read = (text: string): Table => parse(text, { integersAsBigInt: 'asNeeded' });
const startsWith = (keys: string[], start: string[]): boolean => start.every((key, index) => keys[index] === key);

export const syntax: Syntax = {
  parse(path, text) {
    try {
      return read(text);
    } catch (error) {
      if (!(error instanceof TomlError)) throw error;
      // The later lines of its message quote the file, which may hold tokens.
      const problem = error.message.split('\n', 1)[0]?.replace('Invalid TOML document: ', '');
      throw badConfig(`${path}:${error.line}:${error.column}: not valid TOML: ${problem}.`, 'Correct that line.');
    }
  },

  set(text, keys, value, eol) {
    const all = statementsOf(text);
    const owner = all.find((statement) => statement.equalsAt !== undefined && startsWith(keys, statement.keys));
    const changed = owner && withValue(valueAt(read(text), owner.keys), keys.slice(owner.keys.length), value);
    if (owner && changed !== undefined) owner.text = withNewValue(owner, changed);
    else if (value === undefined)
      for (const statement of all) statement.text = startsWith(statement.keys, keys) ? '' : statement.text;
    else if (isTable(value)) return withNewTable(text, keys, value, eol);
    else {
      const parent = keys.slice(0, -1);
      const sibling = all.findLast((other) => startsWith(other.keys, parent) && startsWith(parent, other.table));
      if (!sibling) return withNewTable(text, parent, withValue({}, keys.slice(-1), value) as Table, eol);
      sibling.text = `${ended(sibling.text, eol)}${nameOf(keys.slice(sibling.table.length))} = ${inline(value)}${eol}`;
    }
    return all.map((statement) => statement.text).join('');
  },
};

function tryRead(text: string): Table | undefined {
  try {
    return read(text);
  } catch {
    return undefined;
  }
}

function statementsOf(text: string): Statement[] {
  const statements: Statement[] = [];
  let table: string[] = [];
  let pending = '';
  for (const line of text.split(/(?<=\n)/)) {
    const mayEnd = pending === '' || /[\]}]|"""|'''/.test(line);
    pending += line;
    const data = mayEnd ? tryRead(pending) : undefined;
    if (!data) continue;
    if (pending.trimStart().startsWith('[')) {
      table = keysIn(data);
      statements.push({ text: pending, table, keys: table });
    } else if (Object.keys(data).length === 0) statements.push({ text: pending, table, keys: [] });
    else {
      const equalsAt = firstWhere(pending, /=/g, (name) => tryRead(`${name}=0`));
      const keys = [...table, ...keysIn(read(`${pending.slice(0, equalsAt)}=0`))];
      statements.push({ text: pending, table, keys, equalsAt });
    }
    pending = '';
  }
  return statements;
}

/** The offset of the first match that has acceptable text before it, which tells it from one inside a string. */
function firstWhere(text: string, pattern: RegExp, accepts: (before: string) => unknown): number {
  return [...text.matchAll(pattern)].find(({ index }) => accepts(text.slice(0, index)))?.index ?? text.length;
}

/** The parts of the one dotted name that `data` was parsed from. */
function keysIn(data: unknown): string[] {
  const [first] = isTable(data) ? Object.entries(data) : [];
  return first ? [first[0], ...keysIn(first[1])] : [];
}

function withNewValue({ text, equalsAt = 0 }: Statement, value: unknown): string {
  return `${text.slice(0, equalsAt)}= ${inline(value)}${text.slice(firstWhere(text, /[ \t]*(?:#|\r?\n)/g, tryRead))}`;
}

function withNewTable(text: string, keys: string[], table: Table, eol: string): string {
  return [...(text ? [ended(text, eol)] : []), `[${nameOf(keys)}]`, ...membersOf(table), ''].join(eol);
}

function ended(text: string, eol: string): string {
  return text.endsWith('\n') ? text : text + eol;
}

function nameOf(keys: string[]): string {
  return keys.map((key) => (/^[\w-]+$/.test(key) ? key : inline(key))).join('.');
}

function membersOf(table: Table): string[] {
  return Object.entries(table).map(([key, value]) => `${nameOf([key])} = ${inline(value)}`);
}

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
  if (isTable(value)) return `{ ${membersOf(value).join(', ')} }`;
  return stringify({ v: value }).slice('v = '.length).trimEnd();
}
