import { FileReader } from '../../dist/index.js';
import { scratch } from '../support/harness.ts';

/** The library on a folder with these files. `ask` gives a result, or `{error}`. */
export function tables(files, settings = {}) {
  const root = scratch(files);
  const reader = new FileReader({ allowed_paths: [root], ...settings });
  const ask = (path, sql, hints) => reader.queryTable(path, sql, { hints }).catch((error) => ({ error }));
  const rows = async (path, sql, hints) => (await reader.queryTable(path, sql, { hints })).rows;
  return { root, reader, ask, rows };
}

export function askText(text, sql, hints, name = 'a.csv') {
  return tables({ [name]: text }).ask(name, sql, hints);
}
