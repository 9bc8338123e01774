import type { Numbering } from './docx-numbering.js';
import { type Look, scriptOf } from './spans.js';
import { attribute, child, isOn, setting, type XmlElement } from './xml.js';

/** Ends a cycle of styles based on each other. */
const MAX_INHERITANCE = 16;
const OUTLINE_LEVELS = 9;
const MARKDOWN_LEVELS = 6;
/** In half points. */
const LEAST_SHIFT = 4;
const SHORT_SCRIPT = /^[-−+]?(?:\d{1,2}|\p{L})$/u;

/** What the styles of a Word document say about its paragraphs and runs. */
export class Styles {
  readonly #byId: Map<string | undefined, XmlElement>;

  constructor(
    styles: XmlElement[],
    private readonly numbering: Numbering,
  ) {
    this.#byId = new Map(styles.map((style) => [attribute(style, 'styleId') ?? '', style]));
  }

  /** Marks a heading or list item as Markdown does. Call once for each paragraph, in order: it advances the counters. */
  prefix(properties: XmlElement | undefined): string {
    const styles = this.#lineage(setting(properties, 'pStyle'));
    const layers = [properties, ...styles.map((style) => child(style, 'pPr'))];
    const inherited = (...path: string[]) => layers.map((layer) => setting(layer, ...path)).find(Boolean);

    const listLevel = Number(inherited('numPr', 'ilvl') ?? 0);
    const label = this.numbering.next(inherited('numPr', 'numId'), listLevel);
    const outline = Number(inherited('outlineLvl') ?? styles.map(builtInOutline).find((level) => level !== undefined));
    if (outline >= 0 && outline < OUTLINE_LEVELS)
      return `${'#'.repeat(Math.min(outline + 1, MARKDOWN_LEVELS))} ${label && `${label} `}`;
    return label && `${'  '.repeat(listLevel)}${label} `;
  }

  /** How a run looks, given the properties of its paragraph. */
  look(element: XmlElement, paragraph: XmlElement | undefined): Look & { font: string | undefined } {
    const run = child(element, 'rPr');
    const styles = [...this.#lineage(setting(run, 'rStyle')), ...this.#lineage(setting(paragraph, 'pStyle'))];
    const layers = [run, ...styles.map((style) => child(style, 'rPr'))];
    const nearest = (name: string) => layers.map((layer) => child(layer, name)).find(Boolean);
    return {
      script:
        scriptOf(attribute(nearest('vertAlign'), 'val')) ??
        shifted(child(element, 't')?.text ?? '', Number(attribute(nearest('position'), 'val') ?? 0)),
      isStruck: isOn(nearest('strike')) || isOn(nearest('dstrike')),
      isHidden: isOn(nearest('vanish')),
      font: attribute(nearest('rFonts'), 'ascii'),
    };
  }

  #lineage(id: string | undefined): XmlElement[] {
    const styles: XmlElement[] = [];
    let style = this.#byId.get(id);
    while (style && styles.length < MAX_INHERITANCE) {
      styles.push(style);
      style = this.#byId.get(setting(style, 'basedOn'));
    }
    return styles;
  }
}

/**
 * Text that is moved up or down by a distance, which is how LibreOffice saves some raised text. Layout moves text too,
 * but then by less, or whole words of it.
 */
export function shifted(text: string, halfPoints: number): Look['script'] {
  if (!(Math.abs(halfPoints) >= LEAST_SHIFT) || !SHORT_SCRIPT.test(text)) return undefined;
  return halfPoints > 0 ? 'super' : 'sub';
}

/** Built-in styles keep their English names in every language, unlike their ids. */
function builtInOutline(style: XmlElement): number | undefined {
  const match = /^(?:title|heading (\d))$/i.exec(setting(style, 'name') ?? '');
  return match ? Number(match[1] ?? 1) - 1 : undefined;
}
