import { FileReader } from 'filejack';
import { type Files, scratch } from '../support/harness.ts';

/** The library on a folder with these files. `ask` gives a result, or `{error}`. */
export function tables(files: Files, settings = {}) {
  const root = scratch(files);
  const reader = new FileReader({ allowed_paths: [root], ...settings });
  const ask = (path: string, sql: string, hints?: string) =>
    reader.queryTable(path, sql, { hints }).catch((error) => ({ error }));
  const rows = async (path: string, sql: string, hints?: string) =>
    (await reader.queryTable(path, sql, { hints })).rows;
  return { root, reader, ask, rows };
}

export function askText(text: Files[string], sql: string, hints?: string, name = 'a.csv') {
  return tables({ [name]: text }).ask(name, sql, hints);
}
