import { type Attachments, describe, mark } from './attachments.js';
import type { Styles } from './docx-styles.js';
import { paragraphText } from './drawing-text.js';
import { mathText } from './math.js';
import type { Look, Span } from './spans.js';
import { inFont } from './symbols.js';
import { attribute, child, content, descendants, isOn, setting, type XmlElement } from './xml.js';

const CHARACTERS = new Map(Object.entries({ tab: '\t', ptab: '\t', br: '\n', cr: '\n', noBreakHyphen: '-' }));

interface Context extends Look {
  font?: string | undefined;
  /** The alternative text of the drawing that is being read. */
  description?: string | undefined;
}

interface Field {
  code: string;
  hasResult: boolean;
}

/** What one Word paragraph holds, tracked changes included. */
export class Inline {
  readonly spans: Span[] = [];
  /** Text boxes, and the lines of charts and diagrams, which come after the paragraph. */
  readonly floating: (XmlElement | string)[] = [];
  readonly editors = new Set<string>();
  readonly #fields: Field[] = [];

  constructor(
    private readonly paragraph: XmlElement,
    private readonly styles: Styles,
    private readonly attached: Attachments,
  ) {
    this.#read(paragraph, {});
  }

  #add(text: string, context: Context, isFormula = false): void {
    const unfinished = this.#fields.findLast(({ hasResult }) => !hasResult);
    // What a field yields inside the code of another is part of that code.
    if (unfinished) unfinished.code += text;
    else {
      const link = context.link ?? this.#fields.map(({ code }) => fieldTarget(code)).findLast(Boolean);
      this.spans.push({ ...context, link, text, isFormula });
    }
  }

  /** Word raises its references, which says nothing about the marks that stand for them. */
  #addMark(text: string, context: Context): void {
    this.#add(text, { ...context, script: undefined });
  }

  #read(element: XmlElement, context: Context): void {
    const character = CHARACTERS.get(element.name);
    const lines = this.attached.linesOf(element, context.description);
    if (character) this.#add(character, context);
    else if (lines?.length === 1) this.#addMark(lines.join(''), context);
    else if (lines && context.change !== 'deleted') for (const line of lines) this.floating.push(line);
    else if (!lines && !this.#readLeaf(element, context)) {
      const inner = this.#within(element, context);
      for (const next of content(element)) this.#read(next, inner);
    }
  }

  /** Gives false for an element that only holds others. */
  #readLeaf(element: XmlElement, context: Context): boolean {
    switch (element.name) {
      case 't':
      case 'delText':
        this.#add(inFont(element.text, context.font), context);
        return true;
      case 'sym': {
        const char = String.fromCharCode(Number.parseInt(attribute(element, 'char') ?? '', 16) || 0xfffd);
        this.#add(inFont(char, attribute(element, 'font')), context);
        return true;
      }
      case 'oMath':
      case 'oMathPara':
        this.#add(mathText(element), context, true);
        return true;
      case 'footnoteReference':
      case 'endnoteReference':
      case 'commentReference':
        this.#addMark(`[${element.name.replace('Reference', '')} ${attribute(element, 'id')}]`, context);
        return true;
      case 'txbxContent':
        if (context.change !== 'deleted') this.floating.push(element);
        return true;
      case 'txBody':
        for (const paragraph of descendants(element, 'p')) this.#add(`${paragraphText(paragraph)} `, context);
        return true;
      case 'textpath':
        if (element.attributes.string) this.#addMark(mark('WordArt', element.attributes.string), context);
        return true;
      case 'object':
        // Its picture is only a preview.
        this.#addMark(mark('embedded object', descendants(element, 'OLEObject')[0]?.attributes.ProgID), context);
        return true;
      case 'ruby':
        for (const base of descendants(element, 'rubyBase')) this.#read(base, context);
        this.#add(
          `(${descendants(child(element, 'rt') ?? element, 't').reduce((all, { text }) => all + text, '')})`,
          context,
        );
        return true;
      case 'instrText':
      case 'delInstrText': {
        const field = this.#fields.at(-1);
        if (field) field.code += element.text;
        return true;
      }
      case 'fldChar':
        this.#stepField(element, context);
        return true;
      default:
        return ['pPr', 'rPr', 'sdtPr'].includes(element.name);
    }
  }

  #within(element: XmlElement, context: Context): Context {
    switch (element.name) {
      case 'r':
        return { ...context, ...this.styles.look(element, child(this.paragraph, 'pPr')) };
      case 'ins':
      case 'moveTo':
      case 'del':
      case 'moveFrom':
        this.editors.add(attribute(element, 'author') ?? '');
        return { ...context, change: ['ins', 'moveTo'].includes(element.name) ? 'inserted' : 'deleted' };
      case 'hyperlink':
        return { ...context, link: withAnchor(this.attached.target(element), attribute(element, 'anchor')) };
      case 'fldSimple':
        return { ...context, link: fieldTarget(attribute(element, 'instr') ?? '') ?? context.link };
      case 'inline':
      case 'anchor': {
        const link = this.attached.target(child(element, 'docPr', 'hlinkClick')) ?? context.link;
        return { ...context, link, description: describe(child(element, 'docPr')) };
      }
      case 'shape':
        return { ...context, description: describe(element) };
      default:
        return context;
    }
  }

  #stepField(step: XmlElement, context: Context): void {
    const type = attribute(step, 'fldCharType');
    if (type === 'begin') {
      this.#add(formValue(child(step, 'ffData')), context);
      this.#fields.push({ code: '', hasResult: false });
      return;
    }
    const field = type === 'end' ? this.#fields.pop() : this.#fields.at(-1);
    if (field && type === 'separate') field.hasResult = true;
    // Word draws these from their code alone.
    else if (field && !field.hasResult && /^\s*(?:EQ|SYMBOL|MACROBUTTON)\b/i.test(field.code))
      this.#addMark(mark('field', field.code), context);
  }
}

/** The state of a check box or a drop-down list, which no run of text holds. */
function formValue(form: XmlElement | undefined): string {
  const [box, list] = [child(form, 'checkBox'), child(form, 'ddList')];
  if (box) return isOn(child(box, 'checked') ?? child(box, 'default')) ? '☒' : '☐';
  const chosen = Number(setting(list, 'result') ?? setting(list, 'default') ?? 0);
  return (list && attribute(descendants(list, 'listEntry')[chosen], 'val')) ?? '';
}

function fieldTarget(code: string): string | undefined {
  if (!/^\s*HYPERLINK\s/i.test(code)) return undefined;
  const [, quoted, bare] = /^\s*HYPERLINK\s+(?:"([^"]*)"|([^\s\\]\S*))/i.exec(code) ?? [];
  return withAnchor((quoted ?? bare)?.replaceAll('\\\\', '\\'), /\\l\s+"([^"]*)"/.exec(code)?.[1]);
}

/** The bookmarks that Word makes for itself, as for a table of contents, start with an underscore. */
function withAnchor(target: string | undefined, anchor: string | undefined): string | undefined {
  return anchor && (target || !anchor.startsWith('_')) ? `${target ?? ''}#${anchor}` : target;
}
