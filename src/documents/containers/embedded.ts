/** A stretch of a file's readable text that can be edited. */
export interface EditableSource {
  readonly text: string;
  /** Where it starts in the readable text: a byte offset in UTF-8, and a 1-based line. */
  readonly offset: number;
  readonly line: number;
}

/** A file that holds pieces of editable text within a structure, as a notebook holds the sources of its cells. */
export interface Embedded {
  /** How the whole reads. Each source starts a line, comes after at least one other line, and is followed by a line feed. */
  readonly text: string;
  readonly sections: { title: string; line: number }[];
  readonly sources: readonly EditableSource[];
  /** The file with these sources, and with every other byte as it was. */
  withSources(sources: readonly string[]): Buffer;
}

// Unicode sets these characters aside for a program's own use, so no edit has a reason to hold them.
const BEFORE_SOURCE = '\ufdd0\n';
const OTHER_LINE = '\ufdd1\n';

/** The text with only its sources left to match, each on the lines that it had. */
export function sourcesOnly({ sources }: Embedded): string {
  let nextLine = 1;
  return sources
    .map(({ text, line }) => {
      const others = OTHER_LINE.repeat(line - nextLine - 1);
      nextLine = line + text.split('\n').length;
      return `${others}${BEFORE_SOURCE}${text}\n`;
    })
    .join('');
}

/** The reverse of `sourcesOnly`. */
export function splitSources(text: string): string[] {
  const [, ...sources] = text.replace(/\ufdd1\r?\n/g, '').split(/\ufdd0\r?\n/);
  return sources.map((source) => source.replace(/\n$/, ''));
}

/** The sources in an edited copy of the readable text. Undefined unless all that lay around them is still there, once. */
export function sourcesWithin({ text, sources }: Embedded, edited: Buffer): string[] | undefined {
  const original = Buffer.from(text);
  const found: string[] = [];
  let at = sources[0]?.offset ?? original.length;
  if (!edited.subarray(0, at).equals(original.subarray(0, at))) return undefined;
  for (const [index, source] of sources.entries()) {
    const next = sources[index + 1];
    const following = original.subarray(source.offset + Buffer.byteLength(source.text), next?.offset);
    // A source that has lost all its lines has lost its closing line feed too.
    const end = next ? edited.indexOf(following, at - 1) : edited.length - following.length;
    const isIntact = end >= at - 1 && following.equals(edited.subarray(end, end + following.length));
    if (!isIntact || (next && edited.includes(following, end + 1))) return undefined;
    found.push(edited.toString('utf8', at, end));
    at = end + following.length;
  }
  return found;
}
