/** The formatting that changes what text means. */
export interface Look {
  script?: 'super' | 'sub' | undefined;
  isStruck?: boolean | undefined;
  isHidden?: boolean | undefined;
  link?: string | undefined;
  change?: 'inserted' | 'deleted' | undefined;
}

export interface Span extends Look {
  text: string;
  isFormula?: boolean;
}

const SCRIPTABLE = '0123456789+-−=()';
const SCRIPTS = { super: '⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾', sub: '₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎' };
/** Raising these changes nothing. */
const RAISED_BY_CUSTOM = /^(?:[®™©°*†‡′″']+)$/;
const ORDINAL_ENDING = /^(?:st|nd|rd|th|er|re|ème)$/;

/** Unicode's own raised or lowered characters where it has them all, and `^(…)` or `_(…)` otherwise. */
export function scripted(text: string, script: 'super' | 'sub'): string {
  if (script === 'super' && RAISED_BY_CUSTOM.test(text)) return text;
  const chars = [...text].map((char) => SCRIPTS[script][SCRIPTABLE.indexOf(char)]);
  return chars.every(Boolean) ? chars.join('') : `${script === 'super' ? '^' : '_'}(${text})`;
}

/** From the vertical alignment of Word and Excel. */
export function scriptOf(alignment: string | undefined): Look['script'] {
  return alignment === 'superscript' ? 'super' : alignment === 'subscript' ? 'sub' : undefined;
}

export function linked(text: string, target: string): string {
  return [text, `${text}/`, `mailto:${text}`].includes(target) ? text : `[${text}](${target})`;
}

type Layer = [key: keyof Look, mark: (text: string, span: Span, before: string) => string];

/** From the outermost mark to the innermost. */
const LAYERS: Layer[] = [
  ['change', (text, { change }) => `[${change}: ${text}]`],
  ['isHidden', (text) => `[hidden: ${text}]`],
  ['link', (text, { link = '' }) => linked(text, link)],
  ['isStruck', (text) => `~~${text}~~`],
  [
    'script',
    (text, { script = 'super' }, before) =>
      script === 'super' && /\d/.test(before) && ORDINAL_ENDING.test(text) ? text : scripted(text, script),
  ],
];

/** Editors split text into runs anywhere, so neighbours that look alike get one mark. */
export function spansText(spans: Span[]): string {
  const filled = spans.filter(({ text }) => text);
  return marked(filled.map(setApart), 0);
}

/** A 3 before the fraction 1/2 must not read as 31/2. */
function setApart(span: Span, index: number, spans: Span[]): Span {
  const before = spans[index - 1];
  const touches = (span.isFormula || before?.isFormula) && /\w\w/.test(`${before?.text.at(-1) ?? ''}${span.text[0]}`);
  return touches ? { ...span, text: ` ${span.text}` } : span;
}

function marked(spans: Span[], depth: number): string {
  const layer = LAYERS[depth];
  if (!layer) return spans.map(({ text }) => text).join('');
  const [key, mark] = layer;
  let result = '';
  let start = 0;
  for (const [index, span] of spans.entries()) {
    const next = spans[index + 1];
    if (next && (next[key] || '') === (span[key] || '')) continue;
    const text = marked(spans.slice(start, index + 1), depth + 1);
    const core = text.trim();
    const before = spans[start - 1]?.text.at(-1) ?? '';
    result += span[key] && core ? text.replace(core, () => mark(core, span, before)) : text;
    start = index + 1;
  }
  return result;
}

/** Only headings may start a line as Markdown's headings do. */
export function bodyText(text: string): string {
  return text.replace(/^(?=#{1,6} )/gm, '\\');
}
