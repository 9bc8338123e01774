import { oneLine, tableRow } from '../text-sink.js';
import { paragraphText } from './drawing-text.js';
import { numberText, styleOf } from './xlsx-numbers.js';
import { child, descendants, isOn, type XmlElement } from './xml.js';

/** The text of each point, by its index. */
type Points = Map<number, string>;

interface Series {
  name: string;
  labels: Points;
  columns: [heading: string, points: Points][];
}

/** A chart's kind and titles, and the values that it was last drawn from, as tables. */
export function chartLines(space: XmlElement): string[] {
  const chart = child(space, 'chart') ?? space;
  const area = child(chart, 'plotArea') ?? chart;
  const is1904 = isOn(child(space, 'date1904')) === true;
  const plots = area.children.filter(({ name }) => name.endsWith('Chart'));
  // The kinds that Office 2016 added, such as waterfalls, keep their data apart from their series.
  const newer = descendants(area, 'series');
  const kinds = [...plots.map(({ name }) => name.slice(0, -5)), ...newer.map(({ attributes }) => attributes.layoutId)];
  const data = new Map(descendants(child(space, 'chartData') ?? area, 'data').map((set) => [set.attributes.id, set]));
  const series = [...descendants(area, 'ser'), ...newer].map((element, index) => {
    const source = data.get(child(element, 'dataId')?.attributes.val) ?? element;
    return seriesOf(textOf(child(element, 'tx')) || `series ${index + 1}`, source, is1904);
  });
  const title = textOf(child(chart, 'title'));
  const axes = descendants(area, 'title').map(textOf).filter(Boolean);
  const heading = [[...new Set(kinds), 'chart'].join(' '), title].filter(Boolean).join(': ');
  return [`[${heading}${axes.length > 0 ? `; axes: ${axes.join(', ')}` : ''}]`, ...tables(series)];
}

function textOf(element: XmlElement | undefined): string {
  if (!element) return '';
  const pieces = descendants(child(element, 'tx') ?? element, 'p', 'v');
  return oneLine(pieces.map((piece) => (piece.name === 'v' ? piece.text : paragraphText(piece))).join(' '));
}

function seriesOf(name: string, source: XmlElement, is1904: boolean): Series {
  const isLabel = (element: XmlElement): boolean =>
    ['cat', 'xVal'].includes(element.name) || element.attributes.type === 'cat';
  const dimensions = source.children.filter((element) => /^(?:cat|val|[xy]Val|bubbleSize|\w+Dim)$/.test(element.name));
  const labels = dimensions.find(isLabel);
  return {
    name,
    labels: labels ? pointsOf(labels, is1904) : new Map(),
    columns: dimensions
      .filter((element) => element !== labels)
      .map((element) => [element.name === 'bubbleSize' ? `${name} size` : name, pointsOf(element, is1904)]),
  };
}

function pointsOf(dimension: XmlElement, is1904: boolean): Points {
  const levels = descendants(dimension, 'lvl');
  const isNumeric = dimension.name === 'numDim' || descendants(dimension, 'numCache', 'numLit').length > 0;
  const style = styleOf(descendants(dimension, 'formatCode')[0]?.text ?? levels[0]?.attributes.formatCode ?? '');
  const points: Points = new Map();
  // The innermost level of categories comes first.
  for (const level of levels.length > 0 ? levels : [dimension]) {
    for (const point of descendants(level, 'pt')) {
      const index = Number(point.attributes.idx) || 0;
      const stored = child(point, 'v')?.text ?? point.text;
      const text = isNumeric && stored.trim() ? numberText(stored, style, is1904) : stored;
      points.set(index, points.has(index) ? `${text} / ${points.get(index)}` : text);
    }
  }
  // Programs that write workbooks often store only where the values are.
  const range = descendants(dimension, 'f')[0]?.text;
  return points.size === 0 && range ? points.set(0, `=${range}`) : points;
}

/** Series with the same categories share a table. */
function tables(all: Series[]): string[] {
  const shared = new Map<string, Series>();
  for (const series of all) {
    const key = JSON.stringify([...series.labels]);
    const first = shared.get(key);
    if (first) first.columns.push(...series.columns);
    else shared.set(key, series);
  }
  return [...shared.values()].flatMap(({ labels, columns }) => {
    const points = [labels, ...columns.map(([, values]) => values)];
    const indexes = [...new Set(points.flatMap((values) => [...values.keys()]))].sort((a, b) => a - b);
    const rows = indexes.map((index) => points.map((values) => values.get(index) ?? ''));
    return [['', ...columns.map(([heading]) => heading)], ...rows].map(tableRow);
  });
}
