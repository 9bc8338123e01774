import { damaged, NestedTooDeeply } from '../failures.js';
import { isRtf } from '../formats/signatures.js';
import type { InputFile } from '../jobs.js';
import { MAX_MARKUP_DEPTH } from '../limits.js';
import type { LineWriter } from '../text-sink.js';
import { asBuffer } from '../zip.js';
import { convert, SECTION_START } from './anydoc.js';

const NO_EFFECT = '\\expnd0 ';
const PARTS = ['headers', 'footers', 'comments'] as const;
type Part = (typeof PARTS)[number];

/** What is written to a destination goes there until the group that it began in ends. */
interface Diversion {
  output: string[];
  depth: number;
}

export async function readRtf({ bytes, name }: InputFile, sink: LineWriter): Promise<void> {
  if (!isRtf(bytes)) throw damaged(name);
  const text = asBuffer(bytes).toString('latin1');
  const { prepared, isWhole } = prepare(text.slice(text.indexOf('{')));
  convert(Buffer.from(prepared, 'latin1'), 'rtf', name, sink);
  if (!isWhole) sink.note('The file is damaged: it is cut short, so its end is missing.');
}

/** Rewrites the document as the converter needs it; see `SECTION_START`. */
function prepare(rtf: string): { prepared: string; isWhole: boolean } {
  const body: string[] = [];
  const parts: Record<Part, string[]> = { headers: [], footers: [], comments: [] };
  const diversions: Diversion[] = [];
  const write = (text: string): unknown => (diversions.at(-1)?.output ?? body).push(text);
  const tokens = /(\{\s*(?:\\\*\s*)?)?\\([a-zA-Z]+)(-?\d+)? ?|\\[^a-zA-Z]|[{}]/g;
  let [depth, copied] = [0, 0];
  for (let match = tokens.exec(rtf); match; match = tokens.exec(rtf)) {
    const [token, opening = '', word = '', parameter] = match;
    if (token.startsWith('{') && ++depth > MAX_MARKUP_DEPTH) throw new NestedTooDeeply();
    if (word === 'bin') tokens.lastIndex += Math.max(0, Number(parameter ?? 0));
    const part = opening ? partOf(word) : undefined;
    const replacement = replacementOf(word, parameter);
    const ends = token === '}' && (--depth === 0 || depth < (diversions.at(-1)?.depth ?? 0));
    if (!part && !replacement && !ends) continue;

    write(rtf.slice(copied, match.index));
    copied = tokens.lastIndex;
    if (depth === 0) break;
    if (part) diversions.push({ output: parts[part], depth });
    write(part ? '{\\pard\\plain ' : ends ? '\\par}' : opening + replacement);
    if (ends) diversions.pop();
  }
  if (depth > 0) write(rtf.slice(copied) + '}'.repeat(depth - 1));
  const title = (part: Part): string =>
    `\\par\\pard\\plain{\\uc0\\u${SECTION_START.charCodeAt(0) - 0x10000} ${part}}\\par `;
  const sections = PARTS.map((part) => title(part) + parts[part].join(''));
  return { prepared: `${body.join('')}${sections.join('')}}`, isWhole: depth === 0 };
}

function partOf(word: string): Part | undefined {
  if (word === 'annotation') return 'comments';
  return /^header[lrf]?$/.test(word) ? 'headers' : /^footer[lrf]?$/.test(word) ? 'footers' : undefined;
}

function replacementOf(word: string, parameter: string | undefined): string | undefined {
  const state = parameter === '0' ? '0' : '';
  if (word === 'b' || word === 'i') return NO_EFFECT;
  if (word === 'super' || word === 'up') return `\\b${state} `;
  if (word === 'sub' || word === 'dn') return `\\i${state} `;
  if (word === 'nosupersub') return '\\b0\\i0 ';
  return word === 'deleted' ? `\\strike${state} ` : undefined;
}
