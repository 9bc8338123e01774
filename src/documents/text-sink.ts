import type { ExtractedText } from './jobs.js';
import { MAX_TEXT_LENGTH } from './limits.js';

export interface LineWriter {
  /** Throws once the text is full, which ends the reader. */
  line(text: string): void;
  /** Starts a page, sheet, slide or other part with a marker line. */
  section(title: string): void;
  note(text: string): void;
}

class TextFull extends Error {}

export async function collectText(read: (sink: LineWriter) => Promise<void>): Promise<ExtractedText> {
  const lines: string[] = [];
  const notes: string[] = [];
  const sections: ExtractedText['sections'] = [];
  let room = MAX_TEXT_LENGTH;
  let lineCount = 0;

  const line = (text: string) => {
    if (room > 0) lines.push(text.slice(0, room));
    room -= text.length + 1;
    lineCount++;
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lineCount++;
    if (room < 0) throw new TextFull();
  };

  try {
    await read({
      line,
      section: (title) => {
        line(`--- ${oneLine(title)} ---`);
        sections.push({ title: oneLine(title).toWellFormed(), line: lineCount });
      },
      note: (text) => notes.push(text),
    });
  } catch (error) {
    if (!(error instanceof TextFull)) throw error;
    notes.push(`Only the first ${MAX_TEXT_LENGTH} characters were extracted; split the file to read the rest.`);
  }
  if (lines.length === 0) return { text: '', sections, notes: [...notes, 'The document contains no text.'] };
  return { text: `${lines.join('\n')}\n`.toWellFormed(), sections, notes };
}

export function oneLine(text: string): string {
  return text.replace(/[\r\n\u2028\u2029]+/g, ' ').trim();
}

export function tableCell(text: string): string {
  return oneLine(text).replaceAll('|', '\\|');
}

export function tableRow(cells: string[]): string {
  return `| ${cells.map(tableCell).join(' | ')} |`;
}
