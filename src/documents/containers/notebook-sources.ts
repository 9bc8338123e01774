import { type JSONPath, type Node, parseTree, visit } from 'jsonc-parser';
import { FileJackError } from '../../errors.js';

interface Range {
  start: number;
  end: number;
}

const SOURCE_PATH = /^(?:worksheets\/\d+\/)?cells\/\d+\/(?:source|input)$/;
const CELL_PATH = /^(?:worksheets(?:\/\d+)?|(?:worksheets\/\d+\/)?cells(?:\/\d+)?|)$/;

/** A notebook's JSON with the cells' sources changed from `before` to `after`. Lines that stay keep their spelling. */
export function replaceSources(json: string, before: readonly string[], after: readonly string[]): Buffer {
  const ranges = sourceRanges(json);
  if (ranges.length !== before.length || after.length !== before.length) {
    const message = 'The cells of this notebook cannot be told apart for editing.';
    throw new FileJackError('UNSUPPORTED', message, 'Read its JSON with encoding "utf-8", and use write_file.');
  }
  let [result, kept] = ['', 0];
  for (const [index, { start, end }] of ranges.entries()) {
    if (after[index] === before[index]) continue;
    const indent = /\r?\n[ \t]*(?="\w+"\s*:\s*$)/.exec(json.slice(Math.max(0, start - 200), start))?.[0] ?? '';
    result += json.slice(kept, start) + respelled(json.slice(start, end), after[index] ?? '', indent);
    kept = end;
  }
  return Buffer.from(result + json.slice(kept));
}

function sourceRanges(json: string): Range[] {
  const ranges: Range[] = [];
  const open: (Range | undefined)[] = [];
  const isSource = (path: () => JSONPath): boolean => SOURCE_PATH.test(path().join('/'));
  // Returning false passes over what a value holds, so outputs cost only their scanning.
  const begin = (start: number, _length: number, _line: number, _column: number, path: () => JSONPath): boolean => {
    open.push(isSource(path) ? { start, end: start } : undefined);
    return CELL_PATH.test(path().join('/'));
  };
  const end = (offset: number): void => {
    const range = open.pop();
    if (range) ranges.push({ ...range, end: offset + 1 });
  };
  visit(json.replace(/^\ufeff/, ' '), {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: end,
    onArrayEnd: end,
    onLiteralValue: (_value, start, length, _line, _column, path) => {
      if (isSource(path)) ranges.push({ start, end: start + length });
    },
  });
  return ranges;
}

/** `text` as JSON, laid out as `old` is. `indent` is the line ending and indentation before the value's key. */
function respelled(old: string, text: string, indent: string): string {
  if (!old.startsWith('[')) return JSON.stringify(text);
  if (text === '') return '[]';
  const items = parseTree(old)?.children ?? [];
  const endOf = ({ offset, length }: Node): number => offset + length;
  const spellings = new Map(items.map((item) => [item.value as string, old.slice(item.offset, endOf(item))]));
  const [first, second, last] = [items[0], items[1], items.at(-1)];
  const opening = first ? old.slice(1, first.offset) : indent && `${indent} `;
  const between = first && second ? old.slice(endOf(first), second.offset) : `,${opening}`;
  const lines = text.split(/(?<=\n)/).map((line) => spellings.get(line) ?? JSON.stringify(line));
  return `[${opening}${lines.join(between)}${last ? old.slice(endOf(last), -1) : indent}]`;
}
