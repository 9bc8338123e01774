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
