import { homedir } from 'node:os';
import { posix, win32 } from 'node:path';
import { fileURLToPath } from 'node:url';
import { FileJackError, invalid } from '../errors.js';
import { fold } from '../text/names.js';

const MAX_PATH_CHARS = 4096;
const MAX_DEPTH = 256;
/** Windows reports a longer name as a missing one. */
const WINDOWS_OVERLONG_NAME = /(?:^|[\\/])[^\\/]{256}/;
const WINDOWS_DEVICE = /^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)/i;
const WINDOWS_SHORT_NAME = /^[^.]{1,6}~\d{1,6}(?:\.[^.]{1,3})?$/;

export function localPaths(): PathRules {
  return new PathRules(process.platform, homedir());
}

/** How one platform spells paths. It does no I/O, so every platform's rules run anywhere. */
export class PathRules {
  readonly separator: string;
  private readonly api: typeof posix;

  constructor(
    readonly platform: string,
    readonly home: string,
  ) {
    this.api = platform === 'win32' ? win32 : posix;
    this.separator = this.api.sep;
  }

  /** Expands `~` and `file://`. The result may still be relative. */
  expand(input: string): string {
    if (input.length > MAX_PATH_CHARS || input.split(/[\\/]/, MAX_DEPTH + 1).length > MAX_DEPTH) {
      const limits = `${MAX_PATH_CHARS} characters and ${MAX_DEPTH} levels`;
      throw new FileJackError('TOO_LARGE', `The path is too long: the limits are ${limits}.`, 'Use a shorter path.');
    }
    const given = /^file:\//i.test(input) ? this.fromUrl(input) : input;
    const path = this.platform === 'win32' ? plainWindowsPath(given) : given;
    if (path === '') throw invalid('The path is empty.', 'Give a path; "." is the first root.');
    if (path.includes('\0') || !path.isWellFormed()) {
      throw invalid('The path has a NUL or a lone surrogate in it.', 'Remove that character.');
    }
    if (this.platform === 'win32' && WINDOWS_OVERLONG_NAME.test(path)) {
      throw invalid('A name is too long for the file system.', 'Use a shorter name.');
    }
    const fromHome = path === '~' || path.startsWith('~/') || path.startsWith(`~${this.separator}`);
    return fromHome ? this.home + path.slice(1) : path;
  }

  /** On Windows, `\x` and `C:x` depend on process state, so they do not count. */
  isAbsolute(path: string): boolean {
    return this.platform === 'win32' ? /^(?:[a-z]:[\\/]|[\\/]{2})/i.test(path) : path.startsWith('/');
  }

  namesFolder(path: string): boolean {
    return path.endsWith('/') || path.endsWith(this.separator);
  }

  hasParentStep(path: string): boolean {
    return path.split(this.platform === 'win32' ? /[\\/]/ : '/').includes('..');
  }

  /** Normalises, with no trailing separator except on the top of a file system. */
  resolve(base: string, path: string): string {
    return this.api.resolve(base, path);
  }

  join(folder: string, relative: string): string {
    if (relative === '') return folder;
    return folder.endsWith(this.separator) ? folder + relative : folder + this.separator + relative;
  }

  /** What `path` adds to `folder`, or undefined if it lies elsewhere. Both are normalised; whole components match. */
  below(folder: string, path: string): string | undefined {
    const prefix = folder.endsWith(this.separator) ? folder : folder + this.separator;
    if (path.startsWith(prefix)) return path.slice(prefix.length);
    if (path === folder) return '';
    if (this.platform !== 'win32' && this.platform !== 'darwin') return undefined;
    const spelling = (name: string): string => name.normalize('NFC').toLowerCase();
    const outer = prefix.split(this.separator).slice(0, -1);
    const inner = path.split(this.separator);
    const inside = outer.every(
      (name, index) => index < inner.length && spelling(name) === spelling(inner[index] ?? ''),
    );
    return inside ? inner.slice(outer.length).join(this.separator) : undefined;
  }

  /** The form that deny rules compare: folded, with forward slashes. */
  key(path: string): string {
    return fold(this.withSlashes(path));
  }

  withSlashes(path: string): string {
    return this.platform === 'win32' ? path.replaceAll('\\', '/') : path;
  }

  /** On Windows a backslash separates. It escapes only in a glob that has it before a closing bracket, as in `\[id\]`. */
  globWithSlashes(glob: string): string {
    if (this.platform !== 'win32') return glob;
    return glob.replace(/\\[\]})]/.test(glob) ? /\\(?![[\]{}()])/g : /\\/g, '/');
  }

  /** Splits a list as Windows writes one, at each `;` that another path or a glob follows. */
  splitList(text: string): string[] {
    return this.platform === 'win32' ? text.split(/;(?=\s*(?:[a-z]:[\\/]|[\\/*~%]|$))/i) : [text];
  }

  /** Whether Windows may take this for the 8.3 form of a longer name. */
  looksLikeShortName(name: string): boolean {
    return this.platform === 'win32' && WINDOWS_SHORT_NAME.test(name);
  }

  /** Why Windows would take the part of a path below a root for something other than a plain name. */
  nameProblem(relative: string): string | undefined {
    if (this.platform !== 'win32' || relative === '') return undefined;
    for (const name of relative.split('\\')) {
      if (name.includes(':')) return 'names an alternate data stream';
      if (/[<>"|?*\p{Cc}]/u.test(name)) return 'has a character that Windows reserves';
      if (/[. ]$/.test(name)) return 'has a name that ends in a dot or a space';
      if (WINDOWS_DEVICE.test(name)) return 'names a device';
    }
    return undefined;
  }

  private fromUrl(url: string): string {
    try {
      return fileURLToPath(url.replace(/[?#]/g, encodeURIComponent), { windows: this.platform === 'win32' });
    } catch {
      throw invalid(
        `"${url}" is not a file URL for this machine.`,
        'Give a plain path, or a percent-encoded file:/// URL.',
      );
    }
  }
}

/** Takes off what other programs put before a drive or a share. What cannot be meant as it stands is refused. */
function plainWindowsPath(path: string): string {
  const [variable] = /^(?:%\w+%|\$env:\w+)(?=[\\/]|$)/i.exec(path) ?? [];
  if (variable)
    throw invalid(
      `"${path}" starts with ${variable}, and variables are not expanded.`,
      'Write the full path; ~ is the home folder.',
    );
  if (/;\s*[a-z]:[\\/]/i.test(path)) throw invalid(`"${path}" is several paths in one.`, 'Give each path on its own.');
  return path.replace(/^[\\/]{2}\?[\\/]UNC[\\/]/i, '\\\\').replace(/^(?:[\\/]{2}\?)?[\\/]([a-z]:)(?:[\\/]|$)/i, '$1\\');
}
