// One small file of each kind that FileJack looks into, and a call for each thing that it can do with one.
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { pack } from 'tar-stream';
import { zip } from '../test/documents/builders.js';
import type { Call } from './support.ts';

const CODE = 'export class Shop {\n  open() {\n    return 1;\n  }\n}\n\nexport function close() {}\n';
const MARKDOWN = '# Title\n\nline\n\n## Usage\n\n```sh\n# no heading\n```\n\nEnd\n===\n';
const ROWS = Array.from({ length: 120 }, (_, id) => ({ id, name: `line, "${id}"`, day: '2025-01-31', price: id / 4 }));
const CSV = `id,name,day,price\n${ROWS.map(({ id, day, price }) => `${id},"line, ""${id}""",${day},${price}\n`).join('')}`;
const OUTPUT = { output_type: 'stream', name: 'stdout', text: ['1\n'] };
const CELLS = [
  { cell_type: 'markdown', metadata: {}, source: ['# Title\n', 'line'] },
  { cell_type: 'code', metadata: {}, execution_count: 1, outputs: [OUTPUT], source: ['total = 1\n', 'print(total)'] },
];
const MEMBERS = { 'docs/a.md': MARKDOWN, 'rows.csv': CSV };

const archive = pack();
for (const [name, text] of Object.entries(MEMBERS)) archive.entry({ name, mtime: new Date(0) }, text);
archive.finalize();
const TAR = await buffer(archive);

export const SAMPLES = {
  'shop.ts': CODE,
  'notes.md': MARKDOWN,
  'rows.csv': CSV,
  'rows.jsonl': ROWS.map((row) => `${JSON.stringify(row)}\n`).join(''),
  'log.gz': gzipSync(CSV),
  'box.zip': zip(MEMBERS),
  'box.tar': TAR,
  'box.tgz': gzipSync(TAR),
  'book.ipynb': JSON.stringify({ cells: CELLS, metadata: {}, nbformat: 4, nbformat_minor: 4 }, null, 1),
} satisfies Record<string, string | Buffer>;

export type Sample = keyof typeof SAMPLES;

export const SQL = 'SELECT name, sum(price) AS total FROM t WHERE id > 2 GROUP BY 1 ORDER BY total DESC';

const archiveCalls = (path: string): Call[] => [
  ['list_directory', { path, recursive: true, details: true }],
  ['read_file', { path: `${path}/docs/a.md` }],
  ['grep_file', { path: `${path}/docs`, pattern: 'line' }],
  ['copy_file', { from: `${path}/`, to: `${path}-unpacked`, overwrite: true }],
];
const tableCalls = (path: string): Call[] => [
  ['query_table', { path }],
  ['query_table', { path, sql: SQL }],
];

/** Each succeeds on the sample as it stands above, however often it is made. */
export const CALLS_ON: Record<Sample, Call[]> = {
  'shop.ts': [
    ['outline', { path: 'shop.ts' }],
    ['read_file', { path: 'shop.ts', part: 'Shop.open' }],
    ['grep_file', { path: 'shop.ts', pattern: 'close', mode: 'definitions' }],
  ],
  'notes.md': [
    ['outline', { path: 'notes.md' }],
    ['read_file', { path: 'notes.md', part: 'Usage' }],
  ],
  'rows.csv': tableCalls('rows.csv'),
  'rows.jsonl': tableCalls('rows.jsonl'),
  'log.gz': [
    ['read_lines', { path: 'log.gz', tail: 3 }],
    ['grep_file', { path: 'log.gz', pattern: 'line', mode: 'summary' }],
  ],
  'box.zip': archiveCalls('box.zip'),
  'box.tar': archiveCalls('box.tar'),
  'box.tgz': archiveCalls('box.tgz'),
  'book.ipynb': [
    ['read_file', { path: 'book.ipynb' }],
    ['outline', { path: 'book.ipynb' }],
    ['edit_file', { path: 'book.ipynb', edits: [{ old_text: 'total = 1', new_text: 'total = 2' }], dry_run: true }],
  ],
};
