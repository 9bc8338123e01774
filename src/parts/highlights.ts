import { basename } from 'node:path';
import type { Part } from '../documents/code/part.js';
import type { Job } from '../job.js';
import type { TextFile } from '../read/text-file.js';
import { count } from '../text/format.js';
import { everyPart } from './names.js';
import { isCode, partsOf } from './parts.js';
import { NUMBERED } from './sections.js';

const MAX_HIGHLIGHTS = 24;
const MAX_TITLE_LENGTH = 90;
const MAX_OPENING_LENGTH = 160;
const HEAD_BYTES = 16 << 10;
/** What a line of each kind is worth, where a function's is worth 1. */
const WORTH: Record<string, number> = {
  ...{ class: 2, struct: 2, interface: 3, trait: 3, record: 2, module: 2, enum: 1.5, type: 1.5 },
  ...{ declaration: 2, constant: 0.4, variable: 0.2, macro: 0.3, property: 0.3, constructor: 0, test: 0, impl: 0 },
};
const HIDDEN = /^(?:private|static(?! [\w<[\]]+ [A-Z]))\b/;
const PUBLIC = /^(?:export|pub|public)\b/;

/** What a file is about, in a few names or phrases. The most telling come first. */
export async function highlightsOf(text: TextFile, job: Job): Promise<string[]> {
  const parts = await partsOf(text, job);
  const found = isCode(text.source.path)
    ? mainNames(parts, basename(text.source.path))
    : mainPhrases(parts, text.decodeLines(await text.read(text.start, HEAD_BYTES, job)).split('\n'));
  return [...new Set(found)].slice(0, MAX_HIGHLIGHTS);
}

/** Public and long definitions first. A type counts with its methods, wherever they are written. */
function mainNames(parts: Part[], file: string): string[] {
  const stem = file.replace(/\..*/, '');
  const scores = new Map<string, number>();
  const add = (name: string, score: number): unknown => scores.set(name, (scores.get(name) ?? 0) + score);
  const visit = (level: Part[], type: string | undefined): void => {
    for (const part of level) {
      const { name, kind, children, signature = '' } = part;
      const owner = part.owner ?? type;
      const isMereScope =
        kind === 'namespace' || (kind === 'module' && children.every((child) => child.kind !== 'method'));
      if (isMereScope) {
        if (name !== 'tests') visit(children, undefined);
        continue;
      }
      const isHidden =
        /^[_#~]/.test(name) || HIDDEN.test(signature) || (file.endsWith('.go') && !/^\p{Lu}/u.test(name));
      const size = Math.sqrt(part.endLine - part.line + 1) * (isHidden ? 0.2 : PUBLIC.test(signature) ? 3 : 1);
      const worth = Object.hasOwn(WORTH, kind) ? (WORTH[kind] ?? 0) : 1;
      // The file's name already gives that of its one class, whose methods then say more.
      if (owner === stem && name !== stem) add(name, size * worth);
      else if (owner) add(`${owner}.${name}`, (size * worth) / 5);
      else if (!['default', '_'].includes(name) && !(name === stem && children.length > 0 && worth > 1))
        add(name, size * worth);
      if (part.owner && scores.has(part.owner)) add(part.owner, size / 2);
      if (kind === 'impl' && scores.has(name)) add(name, size);
      if (!type && (kind === 'impl' || worth > 1)) visit(children, name);
    }
  };
  visit(parts, undefined);
  return [...scores]
    .filter(([, score]) => score > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([name]) => name);
}

/** The title, the first words of the text, and then the main headings. */
function mainPhrases(parts: Part[], head: string[]): string[] {
  const sheets = parts.filter(({ kind }) => kind === 'sheet');
  const units = parts.filter(({ kind }) => NUMBERED.includes(kind));
  const markers = new Set(parts.filter(({ kind }) => kind !== 'heading').map(({ line }) => line - 1));
  const headings = [...everyPart(parts)].filter(({ part }) => part.kind === 'heading');
  const lines = readable(head, markers);
  if (sheets.length > 0) {
    const names = shortened(
      `${sheets.length === 1 ? 'sheet' : `${sheets.length} sheets`} ${sheets.map(({ name }) => name).join(', ')}`,
      MAX_TITLE_LENGTH,
    );
    return [names, ...lines.slice(0, 2).map(({ words }) => shortened(words.replace(/^\d+: /, ''), MAX_TITLE_LENGTH))];
  }
  const first = headings[0]?.part;
  const stated = head
    .slice(0, 30)
    .flatMap((line) => /^(?:title|subject): *["']?(.*[^\s"'])/i.exec(line.slice(0, 500))?.[1] ?? [])[0];
  // A heading further down names a section, and what stands above it is the title.
  const isAtTop =
    first &&
    first.line <= (lines[first.signature?.startsWith('# ') && units[0]?.kind !== 'page' ? 3 : 0]?.line ?? first.line);
  const title = stated ?? ((isAtTop && plain(first.name)) || lines[0]?.words);
  const size = units[0] && count(units.length, units[0].kind);
  if (!title) return size ? [size] : [];
  const names = headings
    .toSorted((a, b) => a.depth - b.depth)
    .slice(0, MAX_HIGHLIGHTS)
    .map(({ part }) => plain(part.name));
  const rest = lines
    .filter(({ words }) => words.replace(/^(?:title|subject): /i, '') !== title && !names.includes(words))
    .slice(0, 12);
  const opening = shortened(rest.map(({ words }) => words).join(' '), MAX_OPENING_LENGTH);
  const others = names.filter((name) => name !== title).map((name) => shortened(name, 50));
  return [shortened(title, MAX_TITLE_LENGTH) + (size ? ` (${size})` : ''), opening, ...others].filter(Boolean);
}

/** The lines that have words, less settings, markup and marks such as `[2 pictures]`. */
function readable(head: string[], markers: Set<number>): { line: number; words: string }[] {
  const settingsEnd = head[0] === '---' ? head.indexOf('---', 1) : -1;
  return head.flatMap((text, index) => {
    if (
      index <= settingsEnd ||
      markers.has(index) ||
      /^\s*(?:\.\. |<(?!h[12]|p\b)[a-z/!]|:\w[\w-]*:|```|\[[^\]]*\](?:$|:))/.test(text)
    )
      return [];
    const words = plain(text);
    return /\p{L}.*\p{L}/u.test(words) ? [{ line: index + 1, words }] : [];
  });
}

function plain(text: string): string {
  return text
    .slice(0, 600)
    .replace(/!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])|<\/?[a-z!][^>]*>?|\{#[^}]*\}|&nbsp;/g, ' ')
    .replace(/\[([^\]]*)\](?:\([^)]*\)|\[[^\]]*\])/g, '$1')
    .replace(/^[\s#>|*-]+|\*\*|:[a-z]+:(?=`)|`|[\s|]+$/g, '')
    .replace(/[\s\p{Cc}]+/gu, ' ');
}

function shortened(text: string, length: number): string {
  return text.length <= length
    ? text
    : `${text
        .slice(0, length)
        .replace(/ \S{0,20}$/, '')
        .toWellFormed()}…`;
}
