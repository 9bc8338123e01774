import { comment, linked, mark } from '../marks.js';
import { oneLine } from '../text-sink.js';
import type { Engine } from './engine.js';

const ANNOTATION = { link: 2, strikeOut: 12, stamp: 13, ink: 15, popup: 16, attachment: 17, widget: 20 };
const MARKED_TEXT = new Map([
  [9, 'highlighted'],
  [10, 'underlined'],
  [11, 'underlined'],
  [ANNOTATION.strikeOut, 'struck out'],
  [28, 'marked for redaction'],
]);
const TEXT_OBJECT = 1;
const IMAGE_OBJECT = 3;
const FORM_OBJECT = 5;
const MAX_BOOKMARKS = 20_000;

export interface Page {
  document: number;
  form: number;
  page: number;
  textPage: number;
}

export interface Bookmark {
  title: string;
  level: number;
}

/** A line for each link and comment. What was typed into a form is added to `fields`. */
export function annotationsOf(engine: Engine, page: Page, fields: Set<string>): string[] {
  const { api } = engine;
  const lines = new Set<string>();
  for (let index = 0, count = api.FPDFPage_GetAnnotCount(page.page); index < count; index++) {
    const annotation = api.FPDFPage_GetAnnot(page.page, index);
    const type = api.FPDFAnnot_GetSubtype(annotation);
    if (type === ANNOTATION.widget) {
      const name = engine.string((to, size) => api.FPDFAnnot_GetFormFieldName(page.form, annotation, to, size));
      const value = engine.string((to, size) => api.FPDFAnnot_GetFormFieldValue(page.form, annotation, to, size));
      if (value.trim() && value !== 'Off') fields.add(oneLine(`${name}: ${value}`));
    } else if (type === ANNOTATION.link) lines.add(describeLink(engine, page, annotation));
    else if (type !== ANNOTATION.popup) lines.add(describeNote(engine, page, annotation, type));
    api.FPDFPage_CloseAnnot(annotation);
  }
  return [...lines].filter(Boolean);
}

function describeLink(engine: Engine, page: Page, annotation: number): string {
  const { api } = engine;
  const action = api.FPDFLink_GetAction(api.FPDFAnnot_GetLink(annotation));
  const target =
    engine.string((to, size) => api.FPDFAction_GetURIPath(page.document, action, to, size), 'utf8') ||
    engine.string((to, size) => api.FPDFAction_GetFilePath(action, to, size), 'utf8');
  const text = target && textUnder(engine, page, annotation);
  const line = linked(text, target);
  return line === text ? '' : line.trim();
}

function describeNote(engine: Engine, page: Page, annotation: number, type: number): string {
  const value = (key: string): string =>
    engine.string((to, size) => engine.api.FPDFAnnot_GetStringValue(annotation, key, to, size));
  const [marked, contents] = [MARKED_TEXT.get(type), value('Contents')];
  const parts = [
    marked && mark(marked, textUnder(engine, page, annotation)),
    type === ANNOTATION.stamp && mark('stamp', value('Name')),
    type === ANNOTATION.ink && mark('drawing'),
    type === ANNOTATION.attachment && attachmentMark(engine, engine.api.FPDFAnnot_GetFileAttachment(annotation)),
    contents.trim() && comment(value('T'), contents),
  ];
  return parts.filter(Boolean).join(' ');
}

/** An annotation over several lines has a quadrilateral for each; its rectangle would take in other words too. */
function textUnder(engine: Engine, { textPage }: Page, annotation: number): string {
  const { api, scratch } = engine;
  const within = (xs: number[], ys: number[]): string => {
    const [x, y] = [xs.map((at) => engine.float(at)), ys.map((at) => engine.float(at))];
    // PDFium takes every glyph that the area touches, so its edges are kept clear of the neighbours.
    const inset = (Math.max(...y) - Math.min(...y)) / 4;
    const area = [Math.min(...x) + 1, Math.max(...y) - inset, Math.max(...x) - 1, Math.min(...y) + inset] as const;
    return engine.string((to, size) => 2 * api.FPDFText_GetBoundedText(textPage, ...area, to, size / 2));
  };
  const parts = Array.from({ length: api.FPDFAnnot_CountAttachmentPoints(annotation) }, (_, index) =>
    api.FPDFAnnot_GetAttachmentPoints(annotation, index, scratch) ? within([0, 2, 4, 6], [1, 3, 5, 7]) : '',
  );
  if (parts.length === 0 && api.FPDFAnnot_GetRect(annotation, scratch)) parts.push(within([0, 2], [1, 3]));
  return oneLine(parts.join(' ')).replace(/\p{Cc}/gu, '');
}

function attachmentMark(engine: Engine, attachment: number): string {
  const name = engine.string((to, size) => engine.api.FPDFAttachment_GetName(attachment, to, size));
  return mark('attachment', name);
}

export function attachmentsOf(engine: Engine, document: number): string[] {
  return Array.from({ length: engine.api.FPDFDoc_GetAttachmentCount(document) }, (_, index) =>
    attachmentMark(engine, engine.api.FPDFDoc_GetAttachment(document, index)),
  );
}

/** How many pictures a page has, and the place of each of its texts in the order of drawing. */
export function objectsOf({ direct: api }: Engine, page: number): { pictures: number; drawn: Map<number, number> } {
  const found = { pictures: 0, drawn: new Map<number, number>() };
  const visit = (length: number, objectAt: (index: number) => number): void => {
    for (let index = 0; index < length; index++) {
      const object = objectAt(index);
      const type = api.FPDFPageObj_GetType(object);
      if (type === TEXT_OBJECT) found.drawn.set(object, found.drawn.size);
      if (type === IMAGE_OBJECT) found.pictures++;
      if (type === FORM_OBJECT)
        visit(api.FPDFFormObj_CountObjects(object), (at) => api.FPDFFormObj_GetObject(object, at));
    }
  };
  visit(api.FPDFPage_CountObjects(page), (index) => api.FPDFPage_GetObject(page, index));
  return found;
}

/** By the index of the page that they point to. */
export function bookmarksOf(engine: Engine, document: number): Map<number, Bookmark[]> {
  const { api } = engine;
  const byPage = new Map<number, Bookmark[]>();
  // In a damaged file they can form a loop.
  const seen = new Set<number>();
  const visit = (parent: number, level: number): void => {
    let item = api.FPDFBookmark_GetFirstChild(document, parent);
    for (
      ;
      item && !seen.has(item) && seen.size < MAX_BOOKMARKS;
      item = api.FPDFBookmark_GetNextSibling(document, item)
    ) {
      seen.add(item);
      const page = api.FPDFDest_GetDestPageIndex(document, api.FPDFBookmark_GetDest(document, item));
      const title = engine.string((to, size) => api.FPDFBookmark_GetTitle(item, to, size));
      if (!byPage.get(page)?.push({ title, level })) byPage.set(page, [{ title, level }]);
      if (level < 6) visit(item, level + 1);
    }
  };
  visit(0, 1);
  return byPage;
}
