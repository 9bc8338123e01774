import { type Script, scripted, struck } from '../marks.js';
import { ordinal } from '../ordinal.js';
import { allNamed, attributeOf, childrenNamed, type Element, isTag, nameOf, type ParentNode } from './tree.js';

const MAX_ANCESTORS = 16;

/** The styles of an OpenDocument file, as far as they change what its text means. */
export class OdfStyles {
  readonly #styles = new Map<string, Element>();
  readonly #lists = new Map<string | undefined, Element>();

  /** Where two parts have a style of one name, the later part's counts. */
  constructor(...parts: ParentNode[]) {
    for (const style of parts.flatMap((part) => allNamed(part, 'style', 'list-style', 'outline-style'))) {
      const name = attributeOf(style, 'name');
      if (nameOf(style) === 'style') this.#styles.set(`${attributeOf(style, 'family')}/${name}`, style);
      else this.#lists.set(nameOf(style) === 'outline-style' ? '' : name, style);
    }
  }

  /** The nearest value among the style and those that it inherits from. */
  property(family: string, name: string | undefined, property: string): string | undefined {
    let style = this.#styles.get(`${family}/${name}`);
    for (let depth = 0; style && depth < MAX_ANCESTORS; depth++) {
      for (const holder of [style, ...style.children.filter(isTag)]) {
        const value = attributeOf(holder, property);
        if (value !== undefined) return value;
      }
      style = this.#styles.get(`${family}/${attributeOf(style, 'parent-style-name')}`);
    }
    return undefined;
  }

  apply(family: string, name: string | undefined, text: string): string {
    const position = this.property(family, name, 'text-position') ?? '0';
    const rise = position.startsWith('super') ? 1 : position.startsWith('sub') ? -1 : Number.parseFloat(position);
    const script: Script | undefined = rise > 0 ? 'super' : rise < 0 ? 'sub' : undefined;
    const isStruck = (this.property(family, name, 'text-line-through-style') ?? 'none') !== 'none';
    return isStruck ? struck(scripted(text, script)) : scripted(text, script);
  }

  /** Counts one more item at `level`, from 1, and gives its label. The list with no name numbers the headings. */
  nextLabel(list: string | undefined, counts: number[], level: number, restartAt?: string): string {
    const levels = childrenNamed(this.#lists.get(list), 'list-level-style-number', 'outline-level-style');
    const styleAt = (depth: number): Element | undefined =>
      levels.find((each) => attributeOf(each, 'level') === `${depth}`);
    const startAt = (depth: number): number => Number(attributeOf(styleAt(depth), 'start-value') ?? 1);
    counts.length = level;
    counts[level - 1] = Number(restartAt ?? (counts[level - 1] ?? startAt(level) - 1) + 1);
    const style = styleAt(level);
    if (!style) return list === '' ? '' : '-';
    if (!attributeOf(style, 'num-format')) return '';
    const shown = Math.min(Number(attributeOf(style, 'display-levels') ?? 1), level);
    const numbers = Array.from({ length: shown }, (_, at) => level - shown + 1 + at).map((depth) =>
      ordinal(counts[depth - 1] ?? startAt(depth), attributeOf(styleAt(depth), 'num-format')),
    );
    return `${attributeOf(style, 'num-prefix') ?? ''}${numbers.join('.')}${attributeOf(style, 'num-suffix') ?? ''}`;
  }
}
