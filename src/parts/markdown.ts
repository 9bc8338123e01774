import { MAX_NESTING, type Part } from '../documents/code/part.js';
import type { Job } from '../job.js';

export interface Heading {
  level: number;
  name: string;
  line: number;
  hasOverline?: boolean;
}

const MAX_NAME_LENGTH = 200;
const ATX = /^ {0,3}(#{1,6})(?:[ \t]|$)/;
const UNDERLINE = /^ {0,3}(?:=+|-+)[ \t]*$/;
/** A fence may open on the first line of a list item. */
const FENCE = /^(\s*(?:(?:[-+*]|\d{1,9}[.)])\s+)?)(`{3,}(?!.*`)|~{3,})/;
const NOT_A_PARAGRAPH = /^ {0,3}(?:[>|<]|[-+*](?:\s|$)|\d{1,9}[.)](?:\s|$)|(?:[*_] *){3,}$|\[[^\]]+\]:)/;
const RAW_HTML = /^ {0,3}<(?:!--|(pre|script|style|textarea)(?:[\s>]|$))/i;

/** The heading that a line such as `## Title ##` spells. */
export function atxHeading(text: string, line: number): Heading | undefined {
  const marks = ATX.exec(text);
  if (!marks?.[1]) return undefined;
  const name = nameOf(text.slice(marks[0].length, 4 * MAX_NAME_LENGTH).replace(/(?:^|\s)#+\s*$/, ''));
  return name ? { level: marks[1].length, name, line } : undefined;
}

/** The headings among `lines[from]` to `lines[to - 1]`, but for those in code, comments and front matter. */
export async function markdownHeadings(lines: string[], from: number, to: number, job: Job): Promise<Heading[]> {
  const headings: Heading[] = [];
  let closes: ((text: string) => boolean) | undefined;
  /** Where the paragraph began. `other` stands for a list, quote or table, which no underline makes a heading. */
  let paragraph: number | 'other' | undefined;
  for (let index = from === 0 ? frontMatterLength(lines) : from; index < to; index++) {
    if (job.dueAt(index)) await job.pause();
    const text = lines[index] ?? '';
    if (closes) {
      if (closes(text)) closes = undefined;
      continue;
    }
    closes = closerOf(text);
    if (closes || text.trim() === '' || ATX.test(text)) {
      const heading = atxHeading(text, index + 1);
      if (heading) headings.push(heading);
      paragraph = undefined;
    } else if (UNDERLINE.test(text)) {
      if (typeof paragraph === 'number') {
        const name = nameOf(lines.slice(paragraph, index).join(' '));
        headings.push({ level: text.includes('=') ? 1 : 2, name, line: paragraph + 1 });
      }
      paragraph = undefined;
    } else if (NOT_A_PARAGRAPH.test(text.slice(0, 1000))) paragraph = 'other';
    else paragraph ??= /^(?: {4}|\t)/.test(text) ? undefined : index;
  }
  return headings;
}

/** Each heading lasts until the next of its level or above, or to `lastLine`. */
export function nestHeadings(headings: Heading[], lastLine: number): Part[] {
  const top: Part[] = [];
  const open: { level: number; part: Part }[] = [];
  for (const { level, name, line, hasOverline } of headings) {
    const startLine = hasOverline ? line - 1 : line;
    for (let last = open.at(-1); last && (last.level >= level || open.length >= MAX_NESTING); last = open.at(-1)) {
      last.part.endLine = startLine - 1;
      open.pop();
    }
    const signature = `${'#'.repeat(level)} ${name}`;
    const part = { name, kind: 'heading', signature, line, startLine, endLine: lastLine, children: [] };
    (open.at(-1)?.part.children ?? top).push(part);
    open.push({ level, part });
  }
  return top;
}

export function nameOf(text: string): string {
  return text
    .slice(0, 4 * MAX_NAME_LENGTH)
    .replace(/\s+/g, ' ')
    .trim()
    .slice(0, MAX_NAME_LENGTH)
    .toWellFormed();
}

function frontMatterLength(lines: string[]): number {
  const mark = lines[0]?.trimEnd();
  // A rule at the top of a page has a blank line after it, or nothing that looks like a setting.
  if ((mark !== '---' && mark !== '+++') || !/^(?:#|---|\[|["']?[\w$-][^:=]*[:=])/.test(lines[1] ?? '')) return 0;
  return lines.findIndex((text, index) => index > 0 && [mark, '...'].includes(text.trimEnd())) + 1;
}

/** If the line opens a block of raw text, what tells its last line. */
function closerOf(text: string): ((text: string) => boolean) | undefined {
  const [, indent = '', fence] = FENCE.exec(text.slice(0, 1000)) ?? [];
  if (fence) {
    const closing = new RegExp(`^\\s{0,${indent.length + 3}}${fence}${fence[0]}*\\s*$`);
    return (later) => closing.test(later);
  }
  const html = RAW_HTML.exec(text);
  const end = html?.[1] ? `</${html[1].toLowerCase()}>` : '-->';
  const closes = (later: string): boolean => later.toLowerCase().includes(end);
  return html && !closes(text) ? closes : undefined;
}
