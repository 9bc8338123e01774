import { count, oneLine, showName } from '../../text/format.js';
import type { Branch } from './tree.js';

/** A file or folder that may go on the map. */
export interface Item {
  /** For a folder that holds only one other, the path through both. */
  readonly name: string;
  /** Unset for a file. */
  readonly branch?: Branch;
  readonly children: Item[];
  /** A file's main names, or its title and first words. */
  readonly highlights: string[];
  readonly isSource?: boolean;
}

const MAX_NAME_LENGTH = 120;
const MIN_TYPE_SHARE = 0.1;

/** An item with children or highlights gets a line. The rest share one. */
export function mapText(root: Item): string {
  const { branch } = root;
  const lines = [`${quoted(root.name)}/ ${branch ? countsOf(branch, 8) : ''}`];
  addLines(root, '', lines);
  return lines.join('\n');
}

function addLines({ children, branch }: Item, indent: string, lines: string[]): void {
  const sorted = children.toSorted((a, b) => Number(!!a.branch) - Number(!!b.branch) || (a.name < b.name ? -1 : 1));
  const [files, folders] = [sorted.filter((item) => !item.branch), sorted.filter((item) => item.branch)];
  for (const { name, highlights, isSource } of files)
    if (highlights.length > 0)
      lines.push(`${indent}${quoted(name)}: ${oneLine(isSource ? grouped(highlights) : highlights.join(' | '))}`);
  const more = (amount: number, kind: string): string[] => (amount > 0 ? [`+${count(amount, kind)}`] : []);
  const rest = [
    ...files.filter(({ highlights }) => highlights.length === 0).map(({ name }) => quoted(name)),
    ...more((branch?.files.length ?? 0) - files.length, 'file'),
    ...folders.flatMap(({ name, branch, children }) =>
      branch && children.length === 0 ? `${quoted(name)}/ (${branch.total}${branch.isComplete ? '' : '+'})` : [],
    ),
    ...more((branch?.branches.length ?? 0) - folders.length, 'folder'),
  ];
  if (rest.length > 0) lines.push(indent + rest.join(', '));
  for (const folder of folders) {
    if (!folder.branch || folder.children.length === 0) continue;
    lines.push(`${indent}${quoted(folder.name)}/ ${countsOf(folder.branch, 0)}`);
    addLines(folder, `${indent}  `, lines);
  }
}

/** `Server`, `Server.Start` and `Server.Close` as `Server{Start, Close}`. */
function grouped(names: string[]): string {
  const members = new Map<string, string[]>();
  for (const name of names) {
    const [owner = '', ...path] = name.split('.');
    members.set(owner, [...(members.get(owner) ?? []), ...(path.length > 0 ? [path.join('.')] : [])]);
  }
  return [...members].map(([owner, own]) => (own.length > 0 ? `${owner}{${own.join(', ')}}` : owner)).join(', ');
}

/** With no `amount` of types to count, it names the two commonest. */
function countsOf({ total, types, isComplete }: Branch, amount: number): string {
  const common = [...types]
    .filter(([type, files]) => type && files > 0)
    .sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
  const named = amount
    ? common.slice(0, amount).map(([type, files]) => `${files} ${type}`)
    : common.slice(0, 2).flatMap(([type, files]) => (files >= total * MIN_TYPE_SHARE && total > 3 ? type : []));
  return `(${isComplete ? '' : 'at least '}${count(total, 'file')}${named.length > 0 ? ': ' : ''}${named.join(', ')})`;
}

/** A name that could pass for more than a name is quoted. */
function quoted(name: string): string {
  const short = name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH).toWellFormed()}…` : name;
  return /, |: |^[\s+]/.test(short) ? oneLine(JSON.stringify(short)) : showName(short);
}
