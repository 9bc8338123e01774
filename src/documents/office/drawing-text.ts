import { mathText } from './math.js';
import { type Span, spansText } from './spans.js';
import { inFont } from './symbols.js';
import { child, content, type XmlElement } from './xml.js';

type TargetOf = (link: XmlElement | undefined) => string | undefined;

/** The text of a DrawingML paragraph, as slides, shapes, charts and diagrams have. */
export function paragraphText(paragraph: XmlElement, targetOf?: TargetOf): string {
  return spansText(spansOf(paragraph, targetOf)).trim();
}

function spansOf(element: XmlElement, targetOf: TargetOf | undefined): Span[] {
  if (element.name === 'br') return [{ text: '\n' }];
  if (element.name === 'oMath' || element.name === 'oMathPara') return [{ text: mathText(element), isFormula: true }];
  const text = child(element, 't')?.text;
  if (text === undefined) return content(element).flatMap((inner) => spansOf(inner, targetOf));

  const properties = child(element, 'rPr');
  const font = (kind: string): string | undefined => child(properties, kind)?.attributes.typeface;
  const { baseline = '0', strike = 'noStrike' } = properties?.attributes ?? {};
  const rise = Number.parseFloat(baseline);
  const shown = text.replace(/[\uf020-\uf0ff]+|[^\uf020-\uf0ff]+/g, (run) =>
    inFont(run, /^[\uf020-\uf0ff]/.test(run) ? (font('sym') ?? font('latin')) : font('latin')),
  );
  return [
    {
      text: shown,
      script: rise > 0 ? 'super' : rise < 0 ? 'sub' : undefined,
      isStruck: strike !== 'noStrike',
      link: targetOf?.(child(properties, 'hlinkClick')),
    },
  ];
}
