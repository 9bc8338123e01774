import { scripted } from './spans.js';
import { attribute, child, content, descendants, isOn, setting, type XmlElement } from './xml.js';

const ROOTS: Record<string, string> = { '': '√', 2: '√', 3: '∛', 4: '∜' };
const ENDS_OPERAND = /[\p{L}\p{N})\]/]$/u;
const STARTS_OPERAND = /^[\p{L}\p{N}([√∛∜!]/u;

/** An equation of Office Math (ECMA-376, 22.1) on one line, with the brackets that its layout made needless. */
export function mathText(element: XmlElement | undefined): string {
  if (!element) return '';
  const part = (name: string): string => mathText(child(element, name));
  const option = (name: string): string | undefined => setting(element, `${element.name}Pr`, name);
  const flag = (name: string): boolean => isOn(child(element, `${element.name}Pr`, name)) === true;
  const all = (name: string): string[] => descendants(element, name).map(mathText);
  const scripts = (): string => script(part('sub'), 'sub') + script(part('sup'), 'super');

  switch (element.name) {
    case 't':
      return element.text;
    case 'del':
    case 'moveFrom':
      return '';
    case 'oMathPara':
      return all('oMath').join('\n');
    case 'f':
      if (option('type') === 'noBar') return `${grouped(part('num'))}¦${grouped(part('den'))}`;
      return `${grouped(part('num'))}/${grouped(part('den'))}`;
    case 'sSub':
    case 'sSup':
    case 'sSubSup':
      return base(part('e')) + scripts();
    case 'sPre':
      return ` ${scripts()}${grouped(part('e'))}`;
    case 'rad': {
      const degree = flag('degHide') ? '' : part('deg');
      const root = Object.hasOwn(ROOTS, degree) && ROOTS[degree];
      return root ? root + grouped(part('e')) : `root(${degree}, ${part('e')})`;
    }
    case 'nary':
      return `${option('chr') ?? '∫'}${scripts()} ${/[+−-]/.test(part('e')) ? grouped(part('e')) : part('e')}`;
    case 'd':
      return (option('begChr') ?? '(') + all('e').join(option('sepChr') ?? '|') + (option('endChr') ?? ')');
    case 'func':
      return part('fName') + bracketed(part('e'));
    case 'limLow':
      return base(part('e')) + script(part('lim'), 'sub');
    case 'limUpp':
      return base(part('e')) + script(part('lim'), 'super');
    case 'acc':
      return grouped(part('e')) + (option('chr') ?? '\u0302');
    case 'bar':
      return `${option('pos') === 'top' ? 'overline' : 'underline'}(${part('e')})`;
    case 'groupChr':
      return (option('chr') ?? '⏟') + bracketed(part('e'));
    case 'borderBox':
      return ['strikeH', 'strikeV', 'strikeBLTR', 'strikeTLBR'].some(flag) ? `~~${part('e')}~~` : part('e');
    case 'phant':
      return isOn(child(element, 'phantPr', 'show')) === false ? '' : part('e');
    case 'm':
      // A slide wraps each equation in an element of the matrix's name.
      return child(element, 'mr') ? `[${all('mr').join('; ')}]` : sequence(element);
    case 'mr':
      return all('e').join(', ');
    case 'eqArr':
      return all('e').join('; ').replaceAll('&', '');
    case 'r': {
      const isStruck = descendants(element, 'strike', 'dstrike').some(isOn);
      const isStruckOnSlide = /^(?:sng|dbl)/.test(attribute(child(element, 'rPr'), 'strike') ?? '');
      return isStruck || isStruckOnSlide ? `~~${sequence(element)}~~` : sequence(element);
    }
    default:
      return sequence(element);
  }
}

/** Keeps a fraction or a root from running into its neighbours. */
function sequence(element: XmlElement): string {
  const items = content(element)
    .map((inner) => ({ name: inner.name, text: mathText(inner) }))
    .filter(({ text }) => text);
  const texts = items.map(({ name, text }, index) => {
    const [before = '', after = ''] = [items[index - 1]?.text.slice(-2), items[index + 1]?.text];
    const isFollowed = STARTS_OPERAND.test(after);
    if (name === 'rad' || name === 'nary') return isFollowed ? `${text} ` : text;
    if (name === 'func') return ENDS_OPERAND.test(before) ? ` ${text}` : text;
    if (name !== 'f') return text;
    if (/\d$/.test(before) && /^\d+\/\d+$/.test(text) && items[index - 1]?.name === 'r')
      return isFollowed ? ` ${text} ` : ` ${text}`;
    return isFollowed || ENDS_OPERAND.test(before) ? `(${text})` : text;
  });
  return texts.join('');
}

function script(text: string, position: 'super' | 'sub'): string {
  return text && scripted(text, position);
}

/** A name such as "log" takes a script as it is. Anything with a sign or a script of its own needs brackets. */
function base(text: string): string {
  return /^[\p{L}\p{M}]*$|^\[[^[]*\]$|^\|[^|]*\|$/u.test(text) ? text : grouped(text);
}

function grouped(text: string): string {
  return /^(?:\d+(?:[.,]\d+)?|.\p{M}*)$/u.test(text) ? text : bracketed(text);
}

function bracketed(text: string): string {
  let depth = 0;
  const closesEarly = [...text].slice(0, -1).some((char) => {
    depth += Number(char === '(') - Number(char === ')');
    return depth === 0;
  });
  return text.startsWith('(') && text.endsWith(')') && !closesEarly ? text : `(${text})`;
}
