// Every tool through every interface, at a usual size and at ten times that.
import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { FileReader, FileWriter } from '../dist/index.js';
import { HttpClient, startFileJack } from './clients.js';
import { median, printTable, round, timed } from './figures.js';
import { logLine } from './inputs.js';

const ROUNDS = 5;
const TEXT_LINES = 2500;
const TREE_FILES = 200;
const PDF_PAGES = 20;

/** A plain PDF with `pages` pages of text. Readers rebuild the cross-reference table that it leaves out. */
function pdfOf(pages) {
  const page = (index) => {
    const stream = `BT /F 9 Tf 20 760 Td 12 TL ${Array.from({ length: 50 }, (_, line) => `(${logLine(index * 50 + line + 1)})'`).join('\n')} ET`;
    const object = `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + 2 * index} 0 R>>`;
    return [object, `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`];
  };
  const indexes = [...Array(pages).keys()];
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages}/Kids[${indexes.map((index) => `${4 + 2 * index} 0 R`).join(' ')}]>>`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
    ...indexes.flatMap(page),
  ];
  return `%PDF-1.4\n${objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('')}trailer\n<</Root 1 0 R>>\n%%EOF\n`;
}

function populate(folder, scale) {
  const text = Array.from({ length: TEXT_LINES * scale }, (_, index) => `${logLine(index + 1)}\n`).join('');
  const files = Array.from({ length: TREE_FILES * scale }, (_, index) =>
    join(folder, 'tree', `d${Math.floor(index / 20)}`, `f${index}.txt`),
  );
  for (const file of files) {
    fs.mkdirSync(join(file, '..'), { recursive: true });
    fs.writeFileSync(file, `${text.slice(0, 2000)}\nold_name\n`);
  }
  fs.writeFileSync(join(folder, 'a.txt'), text);
  fs.writeFileSync(join(folder, 'b.txt'), text.replaceAll('took=5ms', 'took=6ms'));
  const at = (name) => join(folder, name);
  return { text, files, at, pdf: pdfOf(PDF_PAGES * scale) };
}

/** A case is a tool, its arguments, the names that the library takes by position, and what goes before and after. */
function casesFor({ text, files, at, pdf }) {
  const [tree, file] = [at('tree'), at('a.txt')];
  const writes = files.slice(0, files.length / 10).map((path) => ({ op: 'write', path: `${path}.new`, content: 'x' }));
  const undone = { undo: true };
  return [
    ['read_file', { path: file }],
    ['read_file', { path: at('a.pdf') }, { label: 'PDF, uncached', before: () => fs.writeFileSync(at('a.pdf'), pdf) }],
    ['read_files', { paths: files.slice(0, files.length / 10) }],
    ['read_lines', { path: file, line_numbers: true }],
    ['list_directory', { path: tree, recursive: true, details: true }],
    ['read_directory', { path: tree }],
    ['get_metadata', { path: file, hash: true }],
    ['file_exists', { path: file }],
    ['search_files', { path: tree, pattern: '*.txt' }, { positional: 2 }],
    ['grep_file', { path: tree, pattern: 'old_name' }, { positional: 2 }],
    [
      'diff_files',
      { from: file, to: at('b.txt') },
      { positional: 2, before: () => fs.utimesSync(file, new Date(), new Date()) },
    ],
    ['write_file', { path: at('b.new'), content: text }, { positional: 2, ...undone }],
    ['append_file', { path: file, content: 'one more line\n' }, { positional: 2, ...undone }],
    ['edit_file', { path: file, edits: [{ old_text: 'request=1000 ', new_text: 'request=x ' }] }, undone],
    ['replace_in_files', { path: tree, find: 'old_name', replace: 'new_name' }, undone],
    [
      'undo_change',
      { path: tree, find: 'old_name', replace: 'new_name' },
      { label: 'of that replace', timesUndoOf: 'replace_in_files' },
    ],
    ['apply_changes', { changes: writes }, undone],
    ['create_directory', { path: at('x/y') }, undone],
    ['copy_file', { from: tree, to: at('copy') }, { positional: 2, ...undone }],
    ['move_file', { from: tree, to: at('moved') }, { positional: 2, ...undone }],
    ['remove_directory', { path: tree, recursive: true }, undone],
    ['delete_file', { path: file }, undone],
  ];
}

/** Each interface runs a tool to the end of its answer, and gives the change id if there is one. */
function overProtocol(client) {
  return async (tool, args, { undo, timesUndoOf } = {}) => {
    if (!undo && !timesUndoOf && tool !== 'undo_change') return void (await client.whole(tool, args));
    return /^change id: (\S+)$/m.exec((await client.call(tool, args)).content[1].text)[1];
  };
}

function inProcess(root, stateDir) {
  const fronts = [
    new FileReader({ allowed_paths: [root] }),
    new FileWriter({ allowed_paths: [root] }, { state_dir: stateDir }),
  ];
  return async (tool, args, { positional = 1 } = {}) => {
    const method = tool.replace(/_(\w)/g, (_, letter) => letter.toUpperCase());
    const entries = Object.entries(args);
    const front = fronts.find((candidate) => method in candidate);
    return (
      await front[method](
        ...entries.slice(0, positional).map(([, value]) => value),
        Object.fromEntries(entries.slice(positional)),
      )
    )?.id;
  };
}

async function timeCase(run, [tool, args, options = {}]) {
  const times = [];
  for (let round = 0; round <= ROUNDS; round++) {
    options.before?.();
    const [ms, id] = await timed(() => run(options.timesUndoOf ?? tool, args, options));
    const [undoMs] = id ? await timed(() => run('undo_change', { id })) : [];
    if (round > 0) times.push(options.timesUndoOf ? undoMs : ms);
  }
  return median(times);
}

export async function scaling(work, stateDir, only) {
  const root = join(work, 'scaling');
  const sizes = [1, 10].map((scale) => casesFor(populate(join(root, `x${scale}`), scale)));
  const clients = [
    await startFileJack([root], stateDir),
    await HttpClient.start([root], { FILEJACK_STATE_DIR: stateDir }),
  ];
  const interfaces = [...clients.map(overProtocol), inProcess(root, stateDir)];
  const rows = [];
  await setTimeout(100);
  try {
    for (const [index, [tool, , { label } = {}]] of sizes[0].entries()) {
      if (!only.test(tool)) continue;
      console.error(`${tool}...`);
      const row = [`\`${tool}\`${label ? `, ${label}` : ''}`];
      for (const run of interfaces)
        row.push(`${round(await timeCase(run, sizes[0][index]))} / ${round(await timeCase(run, sizes[1][index]))}`);
      rows.push(row);
    }
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
  printTable('Each tool at the usual size / at ten times that, in ms', ['Tool', 'stdio', 'HTTP', 'library'], rows);
}
