import type { Part } from '../documents/code/part.js';
import type { Job } from '../job.js';
import type { TextFacts } from '../read/text-file.js';
import { atxHeading, type Heading, markdownHeadings, nestHeadings } from './markdown.js';

/** The kinds of part that go by a number. */
export const NUMBERED = ['page', 'slide', 'cell', 'chapter'];
export const SECTION_KINDS = [...NUMBERED, 'sheet', 'section'];

/**
 * The parts of a document's extracted text. A slide or chapter holds its headings. What a heading in a PDF or notebook
 * covers runs on over pages and cells, so there the headings come first, as a tree of their own.
 */
export async function documentParts(
  lines: string[],
  sections: NonNullable<TextFacts['sections']>,
  job: Job,
): Promise<Part[]> {
  const parts = sections.map(({ title, line }, index) =>
    sectionOf(title, line, (sections[index + 1]?.line ?? lines.length + 1) - 1),
  );
  const headingsIn = (from: number, to: number): Heading[] =>
    lines.slice(from, to).flatMap((text, index) => (text[0] === '#' && atxHeading(text, from + index + 1)) || []);
  let flowEnd = (sections[0]?.line ?? lines.length + 1) - 1;
  const flowing = [headingsIn(0, flowEnd)];
  for (const part of parts) {
    if (job.due) await job.pause();
    const { kind, line, endLine, signature } = part;
    if (kind === 'page') flowing.push(headingsIn(line, endLine));
    else if (kind === 'cell' && signature?.includes('markdown'))
      flowing.push(await markdownHeadings(lines, line, endLine, job));
    else if (kind !== 'cell' && kind !== 'sheet') part.children = nestHeadings(headingsIn(line, endLine), endLine);
    if (kind === 'page' || kind === 'cell') flowEnd = endLine;
  }
  const headings = nestHeadings(flowing.flat(), flowEnd);
  const markers = new Set(sections.map(({ line }) => line));
  const endBeforeMarker = (part: Part): void => {
    if (markers.has(part.endLine)) part.endLine--;
    part.children.forEach(endBeforeMarker);
  };
  headings.forEach(endBeforeMarker);
  return [...headings, ...parts];
}

function sectionOf(title: string, line: number, endLine: number): Part {
  const range = { signature: title, line, startLine: line, endLine, children: [] };
  const [name, kind = ''] = /^(\w+) \d+/.exec(title) ?? [];
  if (name && NUMBERED.includes(kind)) return { name, kind, ...range };
  return title.startsWith('sheet:')
    ? { name: title.slice(7), kind: 'sheet', ...range }
    : { name: title, kind: 'section', ...range };
}
