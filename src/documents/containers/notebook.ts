import { isUtf8 } from 'node:buffer';
import { stripVTControlCharacters } from 'node:util';
import { count } from '../../text/format.js';
import type { EditableSource, Embedded } from './embedded.js';
import { replaceSources } from './notebook-sources.js';

/** The notebook format stores a text either whole or as a list of its lines. */
type Lines = string | string[] | undefined;

interface Output {
  text?: Lines;
  data?: Record<string, unknown>;
  ename?: string;
  evalue?: string;
  png?: unknown;
}

/** `input` and `worksheets` are from version 3 of the format. */
interface Cell {
  cell_type?: string;
  source?: Lines;
  input?: Lines;
  outputs?: Output[];
  attachments?: Record<string, unknown>;
}

interface Notebook {
  cells?: Cell[];
  worksheets?: { cells: Cell[] }[];
}

const OUTPUT_LINES = { first: 12, last: 8 };
const OUTPUT_LINE_CHARS = 300;

/** Undefined for what is not a valid notebook, such as one in the middle of a merge. */
export function openNotebook(bytes: Buffer): Embedded | undefined {
  if (!isUtf8(bytes)) return undefined;
  const json = bytes.toString();
  try {
    const notebook = JSON.parse(json.replace(/^\ufeff/, '')) as Notebook;
    const cells = notebook.cells ?? notebook.worksheets?.flatMap((sheet) => sheet.cells);
    return cells && render(cells, json);
  } catch {
    return undefined;
  }
}

function render(cells: Cell[], json: string): Embedded {
  const pieces: string[] = [];
  const sections: Embedded['sections'] = [];
  const sources: EditableSource[] = [];
  let [offset, line] = [0, 1];
  const add = (text: string): void => {
    pieces.push(`${text}\n`);
    offset += Buffer.byteLength(text) + 1;
    line += text.split('\n').length;
  };
  for (const [index, cell] of cells.entries()) {
    const title = `cell ${index + 1} (${/^\w+/.exec(cell.cell_type ?? '')?.[0] ?? 'raw'})`;
    sections.push({ title, line });
    add(`--- ${title} ---`);
    const text = joined(cell.source ?? cell.input);
    sources.push({ text, offset, line });
    add(text);
    const outputs = shortened((cell.outputs ?? []).flatMap(linesOfOutput));
    if (outputs.length > 0) add(['[output]', ...outputs.map((each) => `| ${each}`.trimEnd())].join('\n'));
    const attached = Object.keys(cell.attachments ?? {}).length;
    if (attached > 0) add(`[${count(attached, 'attached image')}]`);
  }
  const before = sources.map(({ text }) => text);
  return { text: pieces.join(''), sections, sources, withSources: (after) => replaceSources(json, before, after) };
}

function joined(lines: Lines): string {
  return typeof lines === 'string' ? lines : (lines ?? []).join('');
}

function linesOfOutput({ text, data = {}, ename, evalue, png }: Output): string[] {
  const types = [...Object.keys(data), ...(png ? ['image/png'] : [])];
  const image = types.find((type) => type.startsWith('image/'));
  const plain = text ?? ((data['text/markdown'] ?? data['text/plain']) as Lines);
  const written = stripVTControlCharacters(ename ? `${ename}: ${evalue}` : joined(plain));
  // A progress bar writes over its own line, and only its last state shows.
  const lines = written === '' ? [] : written.replace(/\r?\n$/, '').split(/\r?\n/);
  const shown = lines.map((each) => each.split('\r').findLast(Boolean) ?? '');
  if (image) return [`[image: ${image}]`, ...shown];
  return shown.length === 0 && types.length > 0 ? [`[not shown: ${types.join(', ')}]`] : shown;
}

function shortened(lines: string[]): string[] {
  const { first, last } = OUTPUT_LINES;
  const hidden = lines.slice(first, -last);
  const images = hidden.filter((line) => line.startsWith('[image: ')).length;
  const mark = `[${hidden.length} lines of output not shown${images > 0 ? `, with ${count(images, 'image')}` : ''}]`;
  const kept = hidden.length > 1 ? [...lines.slice(0, first), mark, ...lines.slice(-last)] : lines;
  return kept.map((line) => (line.length > OUTPUT_LINE_CHARS ? `${line.slice(0, OUTPUT_LINE_CHARS)}…` : line));
}
