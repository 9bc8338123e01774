// Compares FileJack's text with that of independent readers, over every document in a folder:
//   npm run compare:documents -- DIR [--verbose] [--keep FOLDER]
// It needs pdftotext and LibreOffice. --keep stores their output there, to be used again.
import { readdirSync } from 'node:fs';
import { extname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { FileReader } from 'filejack';
import { compare } from './comparison/measure.ts';
import { FORMATS, type Reference, referencesOf } from './comparison/references.ts';
import { temporaryFolder } from './programs.js';

const MIN_SHARE_READ = 0.95;

const { values, positionals } = parseArgs({
  options: { verbose: { type: 'boolean' }, keep: { type: 'string' } },
  allowPositionals: true,
});
const [given] = positionals;
if (given === undefined || positionals.length > 1) {
  console.error('Usage: npm run compare:documents -- DIR [--verbose] [--keep FOLDER]');
  process.exit(2);
}
const here = (path: string): string => resolve(process.env.INIT_CWD ?? '.', path);
const folder = here(given);
const formatOf = (path: string): string => extname(path).slice(1).toLowerCase();
const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' })
  .filter((path) => FORMATS.includes(formatOf(path)))
  .sort();
const references = referencesOf(
  paths.map((path) => join(folder, path)),
  values.keep ? here(values.keep) : temporaryFolder(),
);
const reader = new FileReader({ allowed_paths: [folder] });

const newTotals = () => ({
  files: 0,
  read: 0,
  excused: 0,
  compared: 0,
  words: 0,
  wordsLost: 0,
  numbers: 0,
  numbersLost: 0,
});
type Totals = ReturnType<typeof newTotals>;
const byFormat = new Map<string, Totals>();
const all = newTotals();
for (const [index, path] of paths.entries()) {
  const counts = await examine(path, references[index]);
  const ofFormat = byFormat.get(formatOf(path)) ?? newTotals();
  byFormat.set(formatOf(path), ofFormat);
  for (const totals of [ofFormat, all])
    for (const [key, count] of Object.entries({ files: 1, ...counts })) totals[key as keyof Totals] += count;
}

/** A refusal is excused if the file is encrypted, or if the other reader gets no text from it either. */
async function examine(path: string, reference: Reference | undefined): Promise<Partial<Totals>> {
  const text = await reader.readFile(path).catch((error: Error) => error);
  if (text instanceof Error) {
    const isExcused = /encrypted/.test(text.message) || !reference?.text.trim();
    console.log(`${isExcused ? 'excused' : 'NOT READ'}: ${text.message}`);
    return { excused: Number(isExcused) };
  }
  if (!reference) return { read: 1 };
  const { words, wordsLost, numbers, numbersLost } = compare(text, reference);
  const sample = (lost: string[]): string => `${lost.length}: ${lost.slice(0, 8).join(' ')}`;
  if (numbersLost.length > 0) console.log(`numbers not found in ${path}, ${sample(numbersLost)}`);
  if (values.verbose && wordsLost.length > 0) console.log(`words not found in ${path}, ${sample(wordsLost)}`);
  return { read: 1, compared: 1, words, wordsLost: wordsLost.length, numbers, numbersLost: numbersLost.length };
}

const share = (lost: number, total: number): string =>
  total > 0 ? `${Math.floor(10_000 * (1 - lost / total)) / 100}%` : '';
const row = (cells: (string | number)[]): void => console.log(`| ${cells.join(' | ')} |`);
const HEADER = ['Format', 'Files', 'Read', 'Excused', 'Compared', 'Words found', 'Numbers', 'Not found'];
console.log();
row(HEADER);
row(HEADER.map(() => '---'));
for (const [format, each] of [...[...byFormat].sort(), ['all', all] as const])
  row([
    format,
    each.files,
    each.read,
    each.excused,
    each.compared,
    share(each.wordsLost, each.words),
    each.numbers,
    each.numbersLost,
  ]);
process.exitCode = all.files > 0 && all.read >= MIN_SHARE_READ * (all.files - all.excused) ? 0 : 1;
