import { type Element, isTag, nameOf, plainText } from './tree.js';

/** A MathML formula on one line, in which neighbouring numbers stay apart. */
export function mathText(element: Element): string {
  const name = nameOf(element);
  const parts = element.children.filter(isTag).map(mathText);
  const [first = '', second = '', third = ''] = parts.map((part) =>
    /^[\p{L}\d.]+$|^.$/u.test(part) ? part : `(${part})`,
  );
  switch (name) {
    case 'annotation':
    case 'annotation-xml':
      return '';
    case 'mfrac':
      return `(${first}/${second})`;
    case 'msqrt':
      return `√(${parts.join(' ')})`;
    case 'mroot':
      return `${first}^(1/${second})`;
    case 'msup':
    case 'mover':
      return `${first}^${second}`;
    case 'msub':
    case 'munder':
      return `${first}_${second}`;
    case 'msubsup':
    case 'munderover':
      return `${first}_${second}^${third}`;
    case 'mtable':
      return `[${parts.join('; ')}]`;
    case 'mfenced':
      return `(${parts.join(', ')})`;
    default:
      return (parts.length > 0 ? parts.join(name === 'mtr' ? ', ' : ' ') : plainText(element)).trim();
  }
}
