// What pdftotext and LibreOffice find in a document.
import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { extname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SaxesParser } from 'saxes';

export interface Reference {
  text: string;
  /** The stored values of a workbook's cells. */
  values: string[];
}

/** A document, the copy that LibreOffice is given, and the file that it makes of that. */
interface Conversion {
  path: string;
  copy: string;
  output: string;
}

/** LibreOffice saves each as flat OpenDocument XML, which has both the text and the stored value of each cell. */
const CONVERSIONS: Record<string, string[]> = {
  fodt: ['doc', 'docx', 'docm', 'odt', 'rtf'],
  fods: ['xls', 'xlsx', 'xlsm', 'xlsb', 'ods'],
  fodp: ['ppt', 'pptx', 'pptm', 'ppsx', 'odp'],
};
/** Neither program opens the last three, so they are only counted as read or not. */
export const FORMATS = ['pdf', ...Object.values(CONVERSIONS).flat(), 'epub', 'eml', 'msg'];

const BATCH = 20;
const BATCH_TIMEOUT_MS = 60_000;
/** What is not content, and what LibreOffice works out by itself. */
const SKIPPED =
  /^(?:office:(?:binary-data|meta|settings|scripts|styles|automatic-styles|master-styles)|text:(?:tracked-changes|page-number|page-count|date|time|note-citation)|dc:date|meta:.*|draw:object|svg:.*)$/;

/** Undefined for each path that the program cannot open. */
export function referencesOf(paths: string[], folder: string): (Reference | undefined)[] {
  mkdirSync(folder, { recursive: true });
  const files = paths.map((path) => {
    const format = extname(path).slice(1).toLowerCase();
    const stem = join(folder, createHash('sha256').update(readFileSync(path)).digest('hex').slice(0, 16) + format);
    const target = Object.keys(CONVERSIONS).find((each) => CONVERSIONS[each]?.includes(format));
    return { path, format, target, copy: `${stem}.${format}`, output: `${stem}.${target}` };
  });
  for (const target of Object.keys(CONVERSIONS)) {
    const untried = files.filter((file) => file.target === target && !existsSync(file.copy));
    for (let at = 0; at < untried.length; at += BATCH) convert(untried.slice(at, at + BATCH), target, folder);
  }
  return files.map(({ path, format, output }) => {
    if (format !== 'pdf') return existsSync(output) ? parseFlat(readFileSync(output, 'utf8')) : undefined;
    const { status, stdout } = start('pdftotext', ['-layout', path, '-']);
    return status === 0 ? { text: stdout, values: [] } : undefined;
  });
}

function start(program: string, args: string[]): SpawnSyncReturns<string> {
  const result = spawnSync(program, args, {
    encoding: 'utf8',
    maxBuffer: 1 << 30,
    timeout: BATCH_TIMEOUT_MS,
    detached: true,
  });
  const error: NodeJS.ErrnoException | undefined = result.error;
  // LibreOffice works in a child of the process that timed out.
  if (error?.code === 'ETIMEDOUT') process.kill(-result.pid, 'SIGKILL');
  if (error?.code === 'ENOENT') throw new Error(`${program} is not installed.`);
  return result;
}

/** A file that stops LibreOffice takes the rest of its batch with it, so those are tried again alone. */
function convert(files: Conversion[], target: string, folder: string): void {
  for (const { path, copy } of files) copyFileSync(path, copy);
  const profile = `-env:UserInstallation=${pathToFileURL(join(folder, 'profile'))}`;
  start('soffice', [
    profile,
    '--headless',
    '--convert-to',
    target,
    '--outdir',
    folder,
    ...files.map(({ copy }) => copy),
  ]);
  if (files.length > 1) for (const file of files) if (!existsSync(file.output)) convert([file], target, folder);
}

/** LibreOffice adds a sheet for the cells of another workbook that formulas refer to. */
function isCacheOfOtherFile(attributes: Record<string, string>): boolean {
  return /^'.*'#/.test(attributes['table:name'] ?? '');
}

function parseFlat(xml: string): Reference {
  const parser = new SaxesParser();
  const [parts, values]: [string[], string[]] = [[], []];
  const isWorkbook = xml.includes('<office:spreadsheet');
  let skippedDepth = 0;
  parser.on('opentag', ({ name, attributes }) => {
    const type = attributes['office:value-type'];
    const isTyped = isWorkbook && type && type !== 'string';
    // LibreOffice calculates formulas anew, so only constants are known to be the file's own values.
    const isSkipped = SKIPPED.test(name) || isCacheOfOtherFile(attributes) || isTyped || attributes['table:formula'];
    if (!skippedDepth && isTyped && !attributes['table:formula'] && type !== 'boolean')
      values.push(
        attributes['office:value'] ?? attributes['office:date-value'] ?? attributes['office:time-value'] ?? '',
      );
    if (skippedDepth || isSkipped) skippedDepth++;
    if (!['text:span', 'text:a'].includes(name) && !/bookmark|soft-page-break/.test(name)) parts.push(' ');
  });
  parser.on('closetag', () => skippedDepth && skippedDepth--);
  parser.on('text', (text) => skippedDepth || parts.push(text));
  parser.on('error', () => {});
  parser.write(xml).close();
  return { text: parts.join(''), values };
}
