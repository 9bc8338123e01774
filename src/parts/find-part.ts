import type { Part } from '../documents/code/part.js';
import { FileJackError, invalid } from '../errors.js';
import { clip, count, oneLine } from '../text/format.js';
import { nearest } from '../text/names.js';
import { everyPart, isTitled, type Placed } from './names.js';
import { NUMBERED } from './sections.js';

export interface PartRange {
  start_line: number;
  end_line: number;
}

const MAX_CANDIDATES = 12;
const MAX_WANTED_LENGTH = 2000;
const NUMBERS = /^(?:(page|slide|cell|chapter|sheet|p)[sp]?\.? ?)?(\d+)(?: ?(?:-|–|\.\.|to) ?(\d*))?$/i;
const KEYWORD =
  /^(?:(?:async|pub|export|static) )*(class|struct|interface|enum|trait|type|impl|def|fn|func|function|method|const|macro) (?=\S)/;
/** These give way to the definition of the same name. */
const SECONDARY = ['declaration', 'impl'];

/** The lines of the part that `wanted` names. `name@line` picks one of several by a line that it holds. */
export function findPart(parts: readonly Part[], wanted: string, shown: string): PartRange {
  if (parts.length === 0)
    throw new FileJackError(
      'NOT_FOUND',
      `"${shown}" has no parts: no definitions, headings, pages or sheets.`,
      'Leave out part, or use read_lines.',
    );
  const all = [...everyPart(parts)];
  const name = wanted.slice(0, MAX_WANTED_LENGTH).trim().replace(/\s+/g, ' ');
  const isSheetName = parts.some((part) => part.kind === 'sheet' && part.name === name);
  const numbered = isSheetName ? undefined : byNumber(parts, name, shown);
  if (numbered) return numbered;
  const [group, ...others] = groupsFor(all, name);
  if (group && others.length === 0) return rangeOf(group.map(({ part }) => part));
  const asked = oneLine(clip(name, 100));
  if (group) {
    const firsts = [group, ...others].map(([first]) => first as Placed);
    throw invalid(
      `"${asked}" names ${firsts.length} parts of "${shown}".`,
      `Give one of these as part: ${listed(firsts, all, true)}.`,
    );
  }
  const near = nearTo(all, name);
  const advice =
    near.length > 0
      ? `The nearest are ${listed(near, all)}`
      : `It has ${listed(
          all.toSorted((a, b) => a.depth - b.depth),
          all,
        )}`;
  throw new FileJackError(
    'NOT_FOUND',
    `"${shown}" has no part "${asked}".`,
    `${advice}. The outline tool lists them all.`,
  );
}

function rangeOf(parts: Part[]): PartRange {
  return { start_line: parts[0]?.startLine ?? 1, end_line: parts.at(-1)?.endLine ?? 1 };
}

/** A range may run past the last page, as a range of lines may. */
function byNumber(parts: readonly Part[], name: string, shown: string): PartRange | undefined {
  const [, word, first, last = first] = NUMBERS.exec(name) ?? [];
  const asksForSheet = word?.toLowerCase() === 'sheet';
  const units = first ? parts.filter(({ kind }) => (asksForSheet ? kind === 'sheet' : NUMBERED.includes(kind))) : [];
  const kind = units[0]?.kind;
  if (!kind || parts.some((part) => part.kind === 'sheet' && part.name.toLowerCase() === name.toLowerCase()))
    return undefined;
  // "Chapter 2" in a PDF is a heading, and not its second page.
  if (word && !/^p/i.test(word) && word.toLowerCase() !== kind) return undefined;
  const numberOf = (part: Part, index: number): number =>
    asksForSheet ? index + 1 : Number(part.name.slice(kind.length));
  const [from, to] = [Number(first), last === '' ? Number.POSITIVE_INFINITY : Number(last)];
  const chosen = units.filter((part, index) => numberOf(part, index) >= from && numberOf(part, index) <= to);
  if (chosen.length > 0) return rangeOf(chosen);
  const problem = to < from ? `The range ${name} runs backwards.` : `"${shown}" has no ${kind} ${first}.`;
  throw invalid(
    problem,
    `It has ${count(units.length, kind)}, counted from 1. Give a number, or a range such as 1-${units.length}.`,
  );
}

/** What a name may mean. Overloads that stand together are one group. */
function groupsFor(all: Placed[], name: string): Placed[][] {
  const [, bare = '', line] = /^(.*?) ?@(\d+)$/.exec(name) ?? [];
  if (line) {
    const holders = all.filter(({ part }) => part.startLine <= Number(line) && Number(line) <= part.endLine);
    const named = bare ? matching(holders, bare) : holders;
    const starting = named.filter(({ part }) => part.line === Number(line));
    const chosen = starting[0] ?? named.at(-1);
    if (chosen) return [[chosen]];
  }
  const matches = matching(all, name);
  const parts = new Set(matches.map(({ part }) => part));
  const groups: Placed[][] = [];
  for (const placed of matches) {
    // A class stands for its constructors.
    if (placed.parent && parts.has(placed.parent.part) && !isTitled(placed.part)) continue;
    const last = groups.at(-1)?.at(-1);
    const isOverload =
      last && last.part === placed.previous && last.qualifiedName === placed.qualifiedName && !isTitled(placed.part);
    if (isOverload && (last.part.kind === 'impl') === (placed.part.kind === 'impl')) groups.at(-1)?.push(placed);
    else groups.push([placed]);
  }
  const primary = groups.filter((group) => group.some(({ part }) => !SECONDARY.includes(part.kind)));
  return primary.length > 0 ? primary : groups;
}

/** The matches of the strictest reading that has any. */
function matching(all: Placed[], name: string): Placed[] {
  const keyword = KEYWORD.exec(name);
  const path = identifierPath(name.slice(keyword?.[0].length ?? 0));
  const title = titlePath(name);
  const level = /^#+(?= )/.exec(name)?.[0];
  const code = all.filter(({ part }) => !isTitled(part) && (keyword?.[1] !== 'impl' || part.kind === 'impl'));
  const titled = all.filter(({ part }) => isTitled(part));
  const endsWith = (whole: string, end: string, joint: string): boolean => whole === end || whole.endsWith(joint + end);
  const readings: (() => Placed[])[] = [
    () => code.filter(({ qualifiedName }) => qualifiedName === name || qualifiedName === path),
    () => code.filter(({ qualifiedName }) => [name, path].some((end) => endsWith(qualifiedName, end, '.'))),
    () => titled.filter(({ part }) => part.kind === 'sheet' && part.name === name),
    () => titled.filter(({ part }) => part.signature === name),
    () => titled.filter(({ qualifiedName }) => !level && endsWith(qualifiedName, name, ' > ')),
    () => titled.filter(({ qualifiedName }) => title && endsWith(titlePath(qualifiedName), title, '>')),
    () =>
      titled.filter(
        ({ part }) => title && [part.signature ?? '', unnumbered(part.name)].map(titlePath).includes(title),
      ),
    () => titled.filter(({ part }) => part.kind === 'heading' && leadingNumber(part.name) === name.replace(/^v/, '')),
    () => code.filter(({ qualifiedName }) => endsWith(qualifiedName.toLowerCase(), path.toLowerCase(), '.')),
  ];
  for (const reading of readings) {
    const matches = reading();
    if (matches.length > 0) return matches;
  }
  return [];
}

/** `Server::close()`, `Server#close` and `(*Server).close` as `Server.close`. */
function identifierPath(name: string): string {
  return name
    .replace(/^\((?:\w+ )?\*?(\w+)\)[. ]/, '$1.')
    .replace(/(?<!operator)\([^()]*\)$/, '')
    .replace(/(?<!operator)(?:::|->|\\|\.prototype\.|(?<=\w)#)/g, '.');
}

/** Titles without their letter case, markup and punctuation. */
function titlePath(name: string): string {
  const words = (title: string): string =>
    title.replace(/\]\([^)]*\)|\{#[^}]*\}/g, '').replace(/^#+|[^\p{L}\p{N}\p{M}+#]/gu, '');
  return name.normalize('NFKC').toLowerCase().split(' > ').map(words).join('>');
}

/** The number of a section, or the version in a changelog's `[1.2.0] - 2024-01-31` or `v1.2.0 (…)`. */
function leadingNumber(title: string): string | undefined {
  return /^\[?v?(\d[^\s\]]*?)\.?(?:[\s\]]|$)/.exec(title)?.[1];
}

function unnumbered(title: string): string {
  return title.replace(/^(?:\d+|[A-Z](?=\.))[\d.]*\)? /, '');
}

function nearTo(all: Placed[], name: string): Placed[] {
  const last = (identifierPath(name).split('.').at(-1) ?? '').replace(/^#+ /, '').toLowerCase();
  const close = new Set(nearest(last, new Set(all.map(({ part }) => part.name.toLowerCase()))));
  const isClose = ({ part }: Placed): boolean => close.has(part.name.toLowerCase());
  const holds = ({ part }: Placed): boolean => last.length > 2 && part.name.toLowerCase().includes(last);
  return [...new Set([...all.filter(isClose), ...all.filter(holds)])];
}

/** Each in the shortest spelling that leads to it alone. */
function listed(candidates: Placed[], all: Placed[], withLines = false): string {
  const spellings = candidates.slice(0, MAX_CANDIDATES).map(({ part, qualifiedName }) => {
    const leadsToIt = (spelling: string): boolean => {
      const groups = NUMBERS.test(spelling) && part.kind === 'heading' ? [] : groupsFor(all, spelling);
      return spelling.length <= 200 && groups.length === 1 && groups.flat().some((each) => each.part === part);
    };
    const spelling = (isTitled(part) ? [part.name, qualifiedName] : [qualifiedName]).find(leadsToIt);
    const lines = withLines ? ` (lines ${part.startLine}-${part.endLine})` : '';
    return oneLine(JSON.stringify(spelling ?? `${part.name}@${part.line}`)) + lines;
  });
  const more = candidates.length - spellings.length;
  return [...new Set(spellings)].join(', ') + (more > 0 ? ` and ${more} more` : '');
}
