// Real inputs are fetched once into a folder outside the project, and only read. The rest are made anew for each run.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const CACHE = process.env.BENCH_INPUTS ?? join(tmpdir(), 'filejack-bench-inputs');
const TARBALL = '/usr/src/linux-source-6.1.tar.xz';
const LOG_BYTES = 300e6;

const REPOSITORIES = {
  flask: ['pallets/flask', '2ac89889f4cc330eabd50f295dcef02828522c69'],
  fzf: ['junegunn/fzf', '956562daaa82ddf55ea8f7aeab56883377b742c6'],
  vite: ['vitejs/vite', 'a98c8d95d552c6fa98ab66fb810f5b39ad5abf49'],
  pdfplumber: ['jsvine/pdfplumber', '147f2c4c07dc1191fc1d05bb589b4f6af3aaf74a'],
  loghub: ['logpai/loghub', 'dd61d0952749ee7963bde24220d1be5ede023033'],
} as const;

/** The files of a public repository at a fixed commit. */
export function repository(name: keyof typeof REPOSITORIES): string {
  const folder = join(CACHE, name);
  if (!fs.existsSync(folder)) {
    const [path, commit] = REPOSITORIES[name];
    fs.mkdirSync(CACHE, { recursive: true });
    // The rename keeps a download that was cut short from being used.
    const staging = fs.mkdtempSync(`${folder}-`);
    const git = (...args: string[]): unknown => execFileSync('git', ['-C', staging, ...args], { stdio: 'pipe' });
    git('init');
    git('fetch', '--depth=1', `https://github.com/${path}`, commit);
    git('checkout', commit);
    fs.renameSync(staging, folder);
  }
  return fs.realpathSync(folder);
}

export function linuxTree(): string {
  const tree = process.env.LINUX_TREE ?? join(CACHE, 'linux-source-6.1');
  if (fs.existsSync(tree)) return fs.realpathSync(tree);
  if (process.env.LINUX_TREE || !fs.existsSync(TARBALL))
    throw new Error("Install Debian's linux-source-6.1, or set LINUX_TREE to an unpacked copy.");
  fs.mkdirSync(CACHE, { recursive: true });
  execFileSync('tar', ['-xf', TARBALL, '-C', CACHE]);
  // Debian's packaging adds a rule that would hide the whole tree.
  const ignoreFile = join(tree, '.gitignore');
  fs.writeFileSync(ignoreFile, fs.readFileSync(ignoreFile, 'utf8').replace(/^\/\*$/m, ''));
  return fs.realpathSync(tree);
}

export function times<Item>(length: number, make: (index: number) => Item): Item[] {
  return Array.from({ length }, (_, index) => make(index));
}

/** The absolute paths of the regular files below a folder. */
export function filesBelow(folder: string): string[] {
  return fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []));
}

export function logLine(n: number): string {
  const event = n % 500_000 === 0 ? 'ERROR pool exhausted' : `INFO GET /orders/${(n * 7919) % 100_000} 200`;
  return `2026-01-01T00:00:00.${String(n % 1000).padStart(3, '0')}Z worker-${n % 16} ${event} request=${n} took=${n % 97}ms`;
}

/** A plain PDF with these lines on each page. Readers rebuild the cross-reference table that it leaves out. */
export function pdfOf(pages: string[][]): string {
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${4 + 2 * index} 0 R`).join(' ')}]>>`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
    ...pages.flatMap((lines, index) => {
      const stream = `BT /F 9 Tf 20 760 Td 12 TL ${lines.map((line) => `(${line})'`).join('\n')} ET`;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + 2 * index} 0 R>>`,
        `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');
  return `%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF\n`;
}

/** The scratch folder of one run, with the inputs that several sections share. */
export class Inputs {
  readonly base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'filejack-bench-')));
  readonly work = join(this.base, 'work');
  readonly tree = linuxTree();
  /** 4 KiB and 300 KB of C. */
  readonly small = join(this.work, 'small.c');
  readonly large = join(this.work, 'large.c');
  /** A folder of 1,300 files. */
  readonly wide = join(this.work, 'wide');
  private logLines = 0;

  constructor() {
    const source = fs.readFileSync(join(this.tree, 'kernel/sched/core.c'));
    fs.mkdirSync(this.wide, { recursive: true });
    fs.writeFileSync(this.small, source.subarray(0, 4096));
    fs.writeFileSync(this.large, source);
    const headers = fs.readdirSync(join(this.tree, 'include/linux')).filter((name) => name.endsWith('.h'));
    for (const name of headers.slice(0, 1300)) fs.writeFileSync(join(this.wide, name), '');
  }

  /** A log of 300 MB, written on first use. */
  log(): { path: string; lines: number } {
    const path = join(this.work, 'app.log');
    if (this.logLines === 0) {
      const fd = fs.openSync(path, 'w');
      for (let size = 0; size < LOG_BYTES; )
        size += fs.writeSync(fd, times(10_000, () => `${logLine(++this.logLines)}\n`).join(''));
      fs.fsyncSync(fd);
      fs.closeSync(fd);
    }
    return { path, lines: this.logLines };
  }

  /** An empty undo store, so that no measurement pays for the history of another. */
  newStateDir(): string {
    return fs.mkdtempSync(join(this.base, 'state-'));
  }
}
