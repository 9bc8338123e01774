import { styleText } from 'node:util';
import { escapeControls } from '../log.js';

type Style = 'bold' | 'dim' | 'red' | 'green' | 'cyan' | 'yellow';

const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red', '@': 'cyan', '\\': 'dim' };

/** A file's text must not drive the terminal. */
export function harmless(text: string): string {
  return text.split(/\r?\n/).map(escapeControls).join('\n');
}

export function paint(style: Style, text: string): string {
  const { FORCE_COLOR: forced } = process.env;
  const hasColours = forced === undefined ? process.stdout.isTTY && process.stdout.hasColors() : forced !== '0';
  return hasColours ? styleText(style, text) : text;
}

export function paintDiff(diff: string): string {
  const styled = (line: string): string => {
    const style = /^(?:---|\+\+\+) |^[a-z]/.test(line) ? 'bold' : DIFF_STYLES[line[0] ?? ''];
    return style ? paint(style, line) : line;
  };
  return harmless(diff).split('\n').map(styled).join('\n');
}

export function print(text: string): void {
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

export function warn(text: string): void {
  process.stderr.write(`${harmless(text)}\n`);
}

/** Pads each column but the last. */
export function table(rows: string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows
    .map((row) => `  ${row.map((cell, column) => cell.padEnd(width(column))).join('  ')}`.trimEnd())
    .join('\n');
}

export function isInteractive(): boolean {
  return process.stdin.isTTY === true && process.stdout.isTTY === true;
}

/** Anything but a yes, the end of input included, is a no. */
export async function confirm(question: string): Promise<boolean> {
  const { createInterface } = await import('node:readline');
  const lines = createInterface({ input: process.stdin });
  process.stdout.write(`${question} [y/N] `);
  const { value } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^\s*y(?:es)?\s*$/i.test(value ?? '');
}
