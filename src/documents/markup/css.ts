import { scripted, struck } from '../marks.js';
import type { Element } from './tree.js';

const RAISED = /vertical-align:\s*(?:super|[\d.]*[1-9])|position:\s*relative[^}]*(?<![\w-])top:\s*-/;
const LOWERED = /vertical-align:\s*(?:sub|-[\d.]*[1-9])|position:\s*relative[^}]*(?<![\w-])top:\s*[\d.]*[1-9]/;
const MAX_DECLARATIONS = 2000;

/** What style sheets say about each class, as far as it changes what text means. */
export class ClassStyles {
  readonly #byClass = new Map<string, string>();

  add(css: string): void {
    for (const rule of css.split('}')) {
      const [selectors = '', body = ''] = rule.split('{').slice(-2);
      const declarations = body.slice(0, MAX_DECLARATIONS);
      if (!RAISED.test(declarations) && !LOWERED.test(declarations) && !declarations.includes('line-through')) continue;
      for (const selector of selectors.split(',')) {
        const name = /(?:^|[\n/])\s?\w*\.([\w-]+)$/.exec(selector.trim().slice(-200))?.[1];
        if (name) this.#byClass.set(name, declarations);
      }
    }
  }

  apply({ name, attribs }: Element, content: string): string {
    const classes = (attribs.class ?? '').split(/\s+/).map((each) => this.#byClass.get(each) ?? '');
    const style = [attribs.style?.slice(0, MAX_DECLARATIONS), ...classes].join('}');
    const isInline = name === 'span' || name === 'a' || name === 'font';
    if (name === 'sup' || (isInline && RAISED.test(style))) return scripted(content, 'super');
    if (name === 'sub' || (isInline && LOWERED.test(style))) return scripted(content, 'sub');
    return ['s', 'del', 'strike'].includes(name) || style.includes('line-through') ? struck(content) : content;
  }
}
