import { distance } from 'fastest-levenshtein';
import { escapeUnit } from '../log.js';
import { count } from './format.js';

/** Where a text that was not found was probably meant to be. */
export interface NearMiss {
  /** Counted from 0. */
  line: number;
  /** As the file has it, cut to a window where a line is long. */
  text: string;
  /** The first difference, if it is one that is hard to see. */
  difference: string | undefined;
}

const MAX = { lines: 30, lineChars: 160, searchedLines: 100_000, patternChars: 4000 };
const QUOTES = '"\'`´‘’‚‛“”„‟′″«»';
const DASHES = '-‐‑‒–—−';
const INVISIBLE = '\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff';
const NAMES: Record<string, string> = {
  ' ': 'a space',
  '\t': 'a tab',
  '\n': 'a line break',
  '\u00a0': 'a no-break space',
  '\u202f': 'a narrow no-break space',
  '\u200b': 'a zero-width space',
  '\u00ad': 'a soft hyphen',
  '\ufeff': 'a byte order mark',
};

/** Text that differs only in spacing or in look-alike characters comes before text that is merely similar. */
export function nearMiss(text: string, wanted: string): NearMiss | undefined {
  const match = wanted.trim() && wanted.length <= MAX.patternChars ? lookAlikePattern(wanted.trim()).exec(text) : null;
  if (!match) return similarLines(text.split('\n', MAX.searchedLines), wanted.split('\n', MAX.lines));
  const lineStart = text.lastIndexOf('\n', match.index) + 1;
  const end = match.index + match[0].length;
  const [indent = '', trail = ''] = [
    /[^\S\n]*$/.exec(text.slice(Math.max(lineStart, match.index - MAX.lineChars), match.index))?.[0],
    /^[^\S\n]*\n?/.exec(text.slice(end, end + MAX.lineChars))?.[0],
  ];
  const [lead = ''] = /^\s*/.exec(wanted) ?? [];
  const found = (lead ? indent : '') + match[0] + (/\s$/.test(wanted) ? trail : '');
  const from = Math.max(lineStart, match.index - MAX.lineChars);
  const to = Math.min((text.indexOf('\n', end) + 1 || text.length + 1) - 1, end + MAX.lineChars);
  return {
    line: text.slice(0, lineStart).split('\n').length - 1,
    text: (from > lineStart ? '…' : '') + text.slice(from, to),
    difference: describeDifference(found, wanted.slice(lead.lastIndexOf('\n') + 1)),
  };
}

function lookAlikePattern(wanted: string): RegExp {
  const classOf = (chars: string): string => `[${chars.replace(/./gs, escapeUnit)}]`;
  const tokens = wanted.replace(new RegExp(classOf(INVISIBLE), 'g'), '').match(/\s+|\.\.\.|\P{M}\p{M}*/gu) ?? [];
  const parts = tokens.map((token) => {
    if (/^\s/.test(token)) return '\\s+';
    const group = [QUOTES, DASHES].find((chars) => chars.includes(token));
    const forms =
      token === '...' || token === '…'
        ? ['...', '…']
        : new Set([token, token.normalize('NFC'), token.normalize('NFD')]);
    return group ? classOf(group) : `(?:${Array.from(forms, (form) => form.replace(/./gs, escapeUnit)).join('|')})`;
  });
  return new RegExp(parts.join(`${classOf(INVISIBLE)}?`));
}

/** The run of lines most like `wanted`, if any is much like it. */
function similarLines(lines: string[], wanted: string[]): NearMiss | undefined {
  const essence = (line = ''): string => line.trim().slice(0, MAX.lineChars);
  const goal = wanted.map(essence);
  const key = goal.reduce((longest, line, index) => (line.length > (goal[longest]?.length ?? 0) ? index : longest), 0);
  const keyText = goal[key] ?? '';
  // Only the first line can be the end of a longer one, and only the last the start of one.
  const costOf = (index: number, line: string): number => {
    const text = goal[index] ?? '';
    const isPart = (index === 0 && line.endsWith(text)) || (index === goal.length - 1 && line.startsWith(text));
    return isPart
      ? 0
      : Math.min(distance(text, line), line.includes(text) ? 1 + text.length / 8 : text.length + line.length);
  };
  let best: number | undefined;
  let bestCost = goal.join('').length / 2;
  for (let start = 0; start + key < lines.length && bestCost > 0; start++) {
    const line = essence(lines[start + key]);
    const isFar = (): boolean =>
      Math.abs(line.length - keyText.length) > bestCost || distance(line, keyText) > keyText.length / 2;
    if (!line.includes(keyText) && isFar()) continue;
    const cost = goal.reduce((sum, _, index) => sum + costOf(index, essence(lines[start + index])), 0);
    if (cost < bestCost) [best, bestCost] = [start, cost];
  }
  if (best === undefined) return undefined;
  const shown = lines
    .slice(best, best + wanted.length)
    .map((line) => (line.length > 4 * MAX.lineChars ? `${line.slice(0, 4 * MAX.lineChars)}…` : line));
  return { line: best, text: shown.join('\n'), difference: undefined };
}

function describeDifference(found: string, wanted: string): string {
  let at = 0;
  while (at < wanted.length && found[at] === wanted[at]) at++;
  const lineStart = at === 0 ? 0 : wanted.lastIndexOf('\n', at - 1) + 1;
  const [theirs = '', ours = ''] = [found, wanted].map((text) => /^[ \t]*/.exec(text.slice(lineStart))?.[0]);
  const isPlainSpace = (char = '\n'): boolean => !/[^\0-\x7f]/.test(char);
  if (theirs !== ours && at <= lineStart + ours.length && isPlainSpace(found[at]) && isPlainSpace(wanted[at]))
    return `The file indents with ${describeIndent(theirs)} where the text sent has ${describeIndent(ours)}`;
  const [inFile, sent] = [found, wanted].map((text) => text.slice(at).match(/^\P{M}?\p{M}*/u)?.[0] ?? '');
  return `The file has ${describeCharacter(inFile)} where the text sent has ${describeCharacter(sent)}`;
}

function describeIndent(indent: string): string {
  const tabs = indent.split('\t').length - 1;
  const parts = [tabs > 0 && count(tabs, 'tab'), indent.length > tabs && count(indent.length - tabs, 'space')];
  return parts.filter(Boolean).join(' and ') || 'nothing';
}

function describeCharacter(char = ''): string {
  if (char === '') return 'nothing';
  const codes = Array.from(char, (each) => `U+${each.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`);
  return /^[ \t\n]$/.test(char) ? (NAMES[char] ?? '') : `${NAMES[char] ?? char} (${codes.join(' ')})`;
}
