import {
  type Block,
  type Document,
  type Inline,
  initSync,
  type List,
  type Table,
  toDocument,
} from '@firecrawl/anydoc-wasm';
import wasm from '@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm';
import { encrypted, tooComplex } from '../failures.js';
import { bodyText, heading, linked, mark, scripted, struck } from '../marks.js';
import { linesIn, listItem } from '../markup/tree.js';
import { ordinal } from '../ordinal.js';
import { type LineWriter, oneLine, tableRow } from '../text-sink.js';

/**
 * The converter reads only the body, and keeps no raised or lowered text. So the bytes are prepared for it: bold
 * stands for superscript and italic for subscript, and what lies outside the body follows it, each part under a
 * paragraph that starts with this private-use character and names it.
 */
export const SECTION_START = '\uf8f0';

const NUMBER_STYLES = { decimal: '1', lowerAlpha: 'a', upperAlpha: 'A', lowerRoman: 'i', upperRoman: 'I' };

initSync({ module: wasm });

/** Tells how many pictures it marked, as the converter passes over some kinds. */
export function convert(
  prepared: Uint8Array,
  format: 'doc' | 'rtf',
  name: string,
  sink: LineWriter,
): { pictures: number } {
  const { blocks, notes } = parse(prepared, format, name);
  const labels = new Map<string, string>();
  const counts = { footnote: 0, endnote: 0 };
  for (const { id, kind } of notes) labels.set(id, mark(`${kind} ${++counts[kind]}`));
  const renderer = new Renderer(labels);
  const [body = '', ...parts] = renderer.blocks(blocks).split(SECTION_START);
  const footnotes = notes.map(({ id, blocks }) => `${labels.get(id)} ${oneLine(renderer.blocks(blocks))}`);

  for (const line of linesIn(body)) sink.line(line);
  for (const [title = '', ...lines] of [['footnotes', ...footnotes], ...parts.map(linesIn)]) {
    if (lines.length > 0) sink.section(title);
    // Each section of a document repeats its header.
    for (const line of /^(?:head|foot)ers/.test(title) ? new Set(lines) : lines) sink.line(line);
  }
  return { pictures: renderer.pictures };
}

function parse(bytes: Uint8Array, format: 'doc' | 'rtf', name: string): Document {
  try {
    return toDocument(bytes, format);
  } catch (error) {
    const { code } = error as { code?: string };
    throw code === 'encrypted' ? encrypted(name) : code === 'resourceLimit' ? tooComplex(name) : error;
  }
}

class Renderer {
  pictures = 0;

  constructor(private readonly noteLabels: Map<string, string>) {}

  blocks(blocks: Block[] = []): string {
    return blocks.map((block) => `${this.#block(block)}\n`).join('');
  }

  #block({ kind, level = 1, content, list, table, blocks, text }: Block): string {
    if (list) return this.#list(list);
    if (table) return this.#table(table);
    if (kind === 'heading') return heading(level, this.#inlines(content));
    return bodyText(text ?? this.#inlines(content)) + this.blocks(blocks);
  }

  #list({ marker, start, items }: List): string {
    const label = (index: number): string =>
      marker === 'bullet' ? '-' : `${ordinal(start + index, NUMBER_STYLES[marker])}.`;
    return items.map((item, index) => listItem(item.markerLabel ?? label(index), this.blocks(item.blocks))).join('');
  }

  #table({ grid }: Table): string {
    return grid.map((row) => tableRow(row.map(({ cell }) => this.blocks(cell?.blocks)))).join('\n');
  }

  #inlines(inlines: Inline[] = []): string {
    return inlines.map((inline) => this.#inline(inline)).join('');
  }

  #inline({ kind, text = '', style, content, target, alt, noteId = '', checked }: Inline): string {
    switch (kind) {
      case 'link':
        return linked(this.#inlines(content), target?.kind === 'anchor' ? undefined : target?.value);
      case 'image':
        this.pictures++;
        return mark('picture', alt);
      case 'noteRef':
        return this.noteLabels.get(noteId) ?? '';
      case 'lineBreak':
        return '\n';
      case 'checkbox':
        return checked ? '☒' : '☐';
      default: {
        const shown = scripted(text, style?.bold ? 'super' : style?.italic ? 'sub' : undefined);
        return style?.strike ? struck(shown) : shown;
      }
    }
  }
}
