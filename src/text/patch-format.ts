import { FileJackError, invalid } from '../errors.js';

// Unified diffs, git's extensions to them, and the "*** Begin Patch" envelope. Models miscount the lines in hunk
// headers, which diff libraries refuse. Every line is either understood or refused.

export interface Hunk {
  /** The first old line, or for a pure insertion the line that it comes before. */
  line: number | undefined;
  /** The text after "@@": lines of the file, outermost first, that the hunk comes after. */
  anchors: string[];
  /** Whether it must end where the file does. */
  isAtEnd: boolean;
  /** Lines added, less lines removed. */
  growth: number;
  old: string;
  next: string;
}

export interface FilePatch {
  action: 'update' | 'create' | 'delete' | 'rename' | 'copy';
  /** What the patch may call the file, the likeliest first. Empty if it has no header. */
  names: string[];
  /** Where a rename or a copy leads. */
  to?: string;
  /** As git writes them, such as 100755. */
  oldMode?: string;
  newMode?: string;
  /** From git, where every part speaks of the tree as it was before any of them. */
  isGit?: boolean;
  hunks: Hunk[];
}

export const PATCH_ADVICE =
  'Send a unified diff: "@@ -12,3 +12,4 @@" lines, each followed by lines that start with " ", "-" or "+".';
const MAX_HUNKS = 5000;
const ENVELOPE_FILE = /^\*\*\* (Add|Update|Delete) File: *(.+?) *$/;
const HUNK_HEADER = /^@@ -(\d+)(?:,(\d+))?(?: \+\d+(?:,(\d+))?)?(?: @@(.*))?/;
const AFTER_HUNK = /^(?:@@|diff |Index: |```|\*\*\* |-- $|From \w{40}|commit \w{7}|Only in |Binary files )/;

export function parsePatch(patch: string): FilePatch[] {
  const all = patch.replace(/^\ufeff/, '').split('\n');
  const first = all.find((line) => /^(?:diff |--- |\*\*\* |@@)/.test(line)) ?? '';
  // A carriage return is part of a line's text, unless the headers have one too.
  const lines = first.endsWith('\r') ? all.map((line) => line.replace(/\r$/, '')) : all;
  while (lines.at(-1) === '') lines.pop();
  const files = new PatchReader(lines, first.startsWith('*** ')).read();
  if (files.length === 0) throw invalid('The patch has no hunks.', PATCH_ADVICE);
  for (const { action, names, newMode, hunks } of files) {
    if (action === 'update' && hunks.length === 0 && newMode === undefined)
      throw invalid(`The patch has no hunks for "${names[0]}".`, PATCH_ADVICE);
    if (hunks.length > MAX_HUNKS)
      throw invalid(`The patch has more than ${MAX_HUNKS} hunks for one file.`, 'Send it in parts.');
  }
  return files;
}

class PatchReader {
  private readonly files: FilePatch[] = [];
  private at = 0;
  /** The file whose header is still being read. */
  private open: FilePatch | undefined;
  /** Inside a commit's message, where any line may stand. */
  private isInMessage = false;

  constructor(
    private readonly lines: string[],
    private readonly isEnvelope: boolean,
  ) {}

  read(): FilePatch[] {
    while (this.at < this.lines.length) {
      const line = this.lines[this.at] ?? '';
      const startsBareHunk = this.isEnvelope && this.open && /^[ +-]/.test(line) && !this.isAtNames();
      if ((line.startsWith('@@') && !this.isInMessage) || startsBareHunk) this.readHunk();
      else if (this.isAtNames()) this.readNames();
      else {
        this.readHeader(line.trimEnd());
        this.at++;
      }
    }
    return this.files;
  }

  private begin(file: Omit<FilePatch, 'hunks'>): FilePatch {
    this.open = { ...file, hunks: [] };
    this.files.push(this.open);
    this.isInMessage = false;
    return this.open;
  }

  private readHeader(line: string): void {
    const { open } = this;
    const [, verb, name = ''] = ENVELOPE_FILE.exec(line) ?? [];
    const [, field, value = ''] =
      /^((?:old|new|deleted file|new file) mode|(?:rename|copy) (?:from|to)|\*\*\* Move to:) +(.+)/.exec(line) ?? [];
    if (verb)
      this.begin({ action: verb === 'Add' ? 'create' : verb === 'Delete' ? 'delete' : 'update', names: [name] });
    else if (line.startsWith('diff --git '))
      this.begin({ action: 'update', names: gitNames(line.slice(11)), isGit: true });
    else if (/^(?:From \w{40}|commit \w{7}|Subject: |--$)/.test(line)) this.isInMessage = true;
    else if (this.isInMessage) return;
    else if (field && open) setField(open, field, value);
    else if (/^index \w+\.\.\w+ \d+$/.test(line) && open) open.oldMode = line.slice(-6);
    else if (/^(?:GIT binary patch|Binary files )/.test(line)) {
      if (open?.action === 'delete' && line.startsWith('Binary')) return;
      const message = `The patch changes a binary file${open ? `, "${open.names[0]}"` : ''}. Nothing was changed.`;
      throw new FileJackError(
        'UNSUPPORTED',
        message,
        'Leave it out, and write it with write_file and encoding "base64".',
      );
    } else if (field || /^(?:[+-]|Only in |diff --c|Submodule |\*\*\* (?!(?:Begin|End) Patch))/.test(line))
      throw this.stray();
  }

  private isAtNames(at = this.at): boolean {
    return this.lines[at]?.startsWith('--- ') === true && this.lines[at + 1]?.startsWith('+++ ') === true;
  }

  private readNames(): void {
    const [old, next] = [0, 1].map((offset) => {
      const [name = '', time = ''] = (this.lines[this.at + offset] ?? '').slice(4).split('\t');
      // "diff -N" dates a missing file at the start of the epoch.
      return name.trim() === '/dev/null' || /^(?:1970-01-01|1969-12-31)/.test(time)
        ? undefined
        : unquoted(name.trimEnd());
    });
    const hasPrefixes = (old?.startsWith('a/') ?? true) && (next?.startsWith('b/') ?? true);
    const given = [next ?? [], old ?? []].flat();
    const stripped = given.map((name) => name.slice(name.indexOf('/') + 1));
    const names = [
      ...new Set(hasPrefixes ? [...stripped, ...given] : [...given, ...(stripped[0] === stripped[1] ? stripped : [])]),
    ];
    const file =
      this.open?.isGit || (this.open && this.isEnvelope) ? this.open : this.begin({ action: 'update', names });
    if (file.names.length === 0) file.names = names;
    if (old === undefined || next === undefined) file.action = old === undefined ? 'create' : 'delete';
    this.at += 2;
  }

  private readHunk(): void {
    const { lines } = this;
    const file = this.files.at(-1) ?? this.begin({ action: 'update', names: [] });
    const [header, start, oldCount = '1', newCount = '1', section = ''] = HUNK_HEADER.exec(lines[this.at] ?? '') ?? [];
    const line = header === undefined ? undefined : Number(start) + Number(oldCount === '0');
    const hunk: Hunk = { line, anchors: [], isAtEnd: false, growth: 0, old: '', next: '' };
    if (header !== undefined) this.at++;
    const anchors = [section];
    for (
      ;
      header === undefined && lines[this.at]?.startsWith('@@') && !HUNK_HEADER.test(lines[this.at] ?? '');
      this.at++
    )
      anchors.push((lines[this.at] ?? '').slice(2).replace(/^ ?(?:\.\.\.|-[\w,]* \+[\w,]*)? ?@@|@@\s*$/, ''));
    hunk.anchors = anchors.map((anchor) => anchor.trim()).filter(Boolean);
    const end =
      (header === undefined ? undefined : this.countedEnd(Number(oldCount), Number(newCount))) ?? this.apparentEnd();
    for (let previous = ''; this.at < end; this.at++) {
      const text = lines[this.at] ?? '';
      const mark = text === '\r' ? ' ' : (text[0] ?? (file.action === 'create' ? '+' : ' '));
      if (!' -+\\'.includes(mark))
        throw invalid(`Line ${this.at + 1} of the patch does not start with " ", "-" or "+".`, PATCH_ADVICE);
      if (mark === '\\' && !text.startsWith('\\ ')) throw this.stray();
      const extend = (side: string, markOfSide: string): string => {
        if (mark === '\\') return previous === ' ' || previous === markOfSide ? side.replace(/\n$/, '') : side;
        return mark === ' ' || mark === markOfSide ? `${side}${text.slice(1)}\n` : side;
      };
      [hunk.old, hunk.next] = [extend(hunk.old, '-'), extend(hunk.next, '+')];
      hunk.growth += Number(mark === '+') - Number(mark === '-');
      previous = mark;
    }
    while (lines[this.at] === '') this.at++;
    hunk.isAtEnd = lines[this.at]?.trimEnd() === '*** End of File';
    this.at += Number(hunk.isAtEnd);
    if (hunk.old === '' && hunk.next === '')
      throw invalid(`The hunk that ends at line ${this.at} of the patch is empty.`, PATCH_ADVICE);
    file.hunks.push(hunk);
    this.open = undefined;
  }

  /** Where the hunk ends if its header counts right. Only this tells a removed "-- x" line from another file's header. */
  private countedEnd(oldCount: number, newCount: number): number | undefined {
    const { lines } = this;
    let end = this.at;
    for (let [old, next] = [oldCount, newCount]; old > 0 || next > 0 || lines[end]?.startsWith('\\'); end++) {
      const mark = lines[end]?.[0] ?? ' ';
      old -= Number(mark === ' ' || mark === '-');
      next -= Number(mark === ' ' || mark === '+');
      if (end >= lines.length || old < 0 || next < 0 || !' -+\\'.includes(mark)) return undefined;
    }
    let following = end;
    while (lines[following] === '') following++;
    const isSignature = lines[following] === '-- ' && /^\d+\.\d/.test(lines[following + 1] ?? '');
    return isSignature || this.endsHunk(following) ? end : undefined;
  }

  private apparentEnd(): number {
    let end = this.at;
    while (!this.endsHunk(end)) end++;
    while (end > this.at && this.lines[end - 1] === '') end--;
    return end;
  }

  private endsHunk(at: number): boolean {
    const line = this.lines[at];
    if (line === undefined || (line !== '-- ' && AFTER_HUNK.test(line))) return true;
    return !this.isEnvelope && this.isAtNames(at) && this.lines[at + 2]?.startsWith('@@') === true;
  }

  private stray(): FileJackError {
    const text = JSON.stringify(this.lines[this.at]?.slice(0, 80));
    return invalid(
      `Line ${this.at + 1} of the patch, ${text}, belongs to no hunk and is no known header.`,
      PATCH_ADVICE,
    );
  }
}

function setField(file: FilePatch, field: string, value: string): void {
  if (field.endsWith('mode')) file[field.startsWith('new') ? 'newMode' : 'oldMode'] = value;
  if (field.endsWith('file mode')) file.action = field.startsWith('new') ? 'create' : 'delete';
  if (field.endsWith('mode')) return;
  if (file.action === 'create' || file.action === 'delete')
    throw invalid(`The patch both moves and ${file.action}s "${file.names[0]}".`, 'Give each file one action.');
  file.action = field.startsWith('copy') ? 'copy' : 'rename';
  if (field.endsWith('from')) file.names = [unquoted(value)];
  else file.to = unquoted(value);
}

/** The two names on a "diff --git" line are the same but for a prefix. If they differ, later lines name them. */
function gitNames(both: string): string[] {
  const middle = (both.length - 1) / 2;
  const [old = '', next = ''] = [both.slice(0, middle), both.slice(middle + 1)].map(unquoted);
  if (old === next) return [old];
  return /^\w\//.test(old) && old.slice(1) === next.slice(1) ? [old.slice(2)] : [];
}

/** Git quotes an unusual name as C does, with its UTF-8 bytes in octal. */
function unquoted(name: string): string {
  if (!/^".*"$/.test(name)) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString('latin1')
    .replace(/\\(?:([0-3][0-7]{2})|(.))/g, (_, octal: string | undefined, char: string) =>
      octal ? String.fromCharCode(Number.parseInt(octal, 8)) : ('\x07\b\t\n\v\f\r'['abtnvfr'.indexOf(char)] ?? char),
    );
  return Buffer.from(bytes, 'latin1').toString();
}
