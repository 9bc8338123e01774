import { ordinal } from '../ordinal.js';
import { attribute, child, descendants, setting, type XmlElement } from './xml.js';

const LEVELS = 9;

interface List {
  levels: (XmlElement | undefined)[];
  /** Shared by the lists of one definition, which continue each other. */
  counters: (number | undefined)[];
  restarts: Map<number, number>;
}

/** Works out the labels of list items, which the file does not store: clauses are cited by them. */
export class Numbering {
  readonly #lists = new Map<string | undefined, List>();

  constructor(elements: XmlElement[]) {
    const definitions = new Map<string | undefined, Pick<List, 'levels' | 'counters'>>();
    for (const definition of elements.filter(({ name }) => name === 'abstractNum')) {
      definitions.set(attribute(definition, 'abstractNumId'), { levels: levelsOf(definition), counters: [] });
    }
    for (const list of elements.filter(({ name }) => name === 'num')) {
      const definition = definitions.get(setting(list, 'abstractNumId'));
      if (!definition) continue;
      const restarts = descendants(list, 'lvlOverride')
        .filter((override) => child(override, 'startOverride'))
        .map((override) => [Number(attribute(override, 'ilvl')), Number(setting(override, 'startOverride'))] as const);
      this.#lists.set(attribute(list, 'numId') ?? '', {
        levels: levelsOf(list).map((level, depth) => level ?? definition.levels[depth]),
        counters: definition.counters,
        restarts: new Map(restarts),
      });
    }
  }

  /** The label of the next item, or '' outside a list. */
  next(listId: string | undefined, depth: number): string {
    const list = this.#lists.get(listId);
    const level = list?.levels[depth];
    if (!list || !level) return '';
    if (setting(level, 'numFmt') === 'bullet') return '-';

    const { levels, counters, restarts } = list;
    const start = (at: number) => Number(setting(levels[at], 'start') ?? 1);
    counters[depth] = restarts.get(depth) ?? (counters[depth] ?? start(depth) - 1) + 1;
    counters.length = depth + 1;
    restarts.delete(depth);
    return (setting(level, 'lvlText') ?? '').replace(/%([1-9])/g, (_, digit: string) => {
      const at = Number(digit) - 1;
      counters[at] ??= start(at);
      return spell(counters[at], child(level, 'isLgl') ? 'decimal' : setting(levels[at], 'numFmt'));
    });
  }
}

function levelsOf(element: XmlElement): (XmlElement | undefined)[] {
  const levels = descendants(element, 'lvl');
  return Array.from({ length: LEVELS }, (_, depth) => levels.find((level) => attribute(level, 'ilvl') === `${depth}`));
}

export function spell(count: number, format = 'decimal'): string {
  if (format === 'none') return '';
  if (!/^(lower|upper)/.test(format) || Number.isNaN(count)) return `${count}`;
  const first = format.endsWith('Roman') ? 'i' : 'a';
  return ordinal(count, format.startsWith('upper') ? first.toUpperCase() : first);
}
