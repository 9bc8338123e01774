import iconv from 'iconv-lite';
import { expect } from 'vitest';
import type { Arguments, Reply, ToolCaller } from '../support/harness.ts';

export const budgetOf = (bytes: number) => ({ env: { FILEJACK_MAX_REPLY_BYTES: String(bytes) } });
export const numbered = (total: number, line: (number: number) => string) =>
  Array.from({ length: total }, (_, index) => `${line(index + 1)}\n`).join('');

/** Outlasts the moment in which the server distrusts a timestamp. */
export const settle = () => new Promise((resolve) => setTimeout(resolve, 120));

/** Each sample has enough ordinary prose for its encoding to be told. */
export const SAMPLES = [
  { encoding: 'utf-8', word: 'Grüße', prose: 'Grüße aus 東京 😀 und Köln' },
  { encoding: 'utf-8', bom: true, word: 'Grüße', prose: 'Grüße aus 東京 😀 und Köln' },
  { encoding: 'utf-16le', bom: true, word: '東京', prose: 'Grüße aus 東京 😀 und ਊ上 Köln' },
  { encoding: 'utf-16be', bom: true, word: '東京', prose: 'Grüße aus 東京 😀 und ਊ上 Köln' },
  { encoding: 'utf-16le', word: 'Müller', prose: 'Dear Mr Müller, the order has been sent today' },
  { encoding: 'utf-16be', word: 'Müller', prose: 'Dear Mr Müller, the order has been sent today' },
  { encoding: 'windows-1252', word: 'brûlée', prose: 'La crème brûlée coûte 12 € au café, déjà payée à l’été' },
  { encoding: 'shift_jis', word: '請求書', prose: 'これは請求書です。東京都の会社に表を送ってください。' },
  { encoding: 'gb18030', word: '发票', prose: '这是我们公司的发票，请在月底之前付款，谢谢您的合作。' },
];

export const encode = (text: string, { encoding, bom }: { encoding: string; bom?: boolean }) =>
  iconv.encode(text, encoding, { addBOM: bom === true });

/** Follows the cursors to the end, and checks each reply against the budget. */
export async function pagesWithin(fj: ToolCaller, budget: number, tool: string, args: Arguments) {
  const pages: Reply[] = [];
  do {
    const page = await fj.ok(tool, { ...args, cursor: pages.at(-1)?.cursor });
    expect(Buffer.byteLength(page.text + page.notes)).toBeLessThanOrEqual(budget);
    if (page.cursor) expect(page.cursor).not.toBe(pages.at(-1)?.cursor);
    pages.push(page);
  } while (pages.at(-1)?.cursor);
  return pages;
}

export const joined = (pages: Reply[]) => pages.map(({ text }) => text).join('');

/** What grep_file should say of `files`, which are `[path, lines]` in walk order. */
export function grepModel(
  files: [string, string[]][],
  regex: RegExp,
  { mode = 'lines', context_lines = 0, max_matches = Infinity },
) {
  const out: string[] = [];
  let left = max_matches;
  for (const [path, lines] of files) {
    const all = lines.flatMap((line, index) => (regex.test(line) ? index : []));
    const hits = all.slice(0, mode === 'files' ? Math.min(left, 1) : left);
    if (hits.length === 0) continue;
    left -= hits.length;
    out.push(mode === 'count' ? `${path}:${hits.length}` : path);
    if (mode !== 'lines') continue;
    for (const [index, line] of lines.slice(0, all[hits.length]).entries()) {
      if (hits.some((hit) => Math.abs(hit - index) <= context_lines))
        out.push(`${index + 1}${hits.includes(index) ? ':' : '-'}${line}`);
    }
  }
  return out.join('\n');
}
