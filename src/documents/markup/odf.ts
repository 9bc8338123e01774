import { damaged } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { mark } from '../marks.js';
import { type LineWriter, oneLine } from '../text-sink.js';
import type { ZipPackage } from '../zip-package.js';
import { mathText } from './math.js';
import { openOdf } from './odf-package.js';
import { OdfStyles } from './odf-styles.js';
import { OdfText } from './odf-text.js';
import {
  allNamed,
  attributeOf,
  childrenNamed,
  type Element,
  linesIn,
  type ParentNode,
  parseXml,
  writeLines,
} from './tree.js';

/** Reads an OpenDocument text or presentation. */
export async function readOdf(source: InputFile, sink: LineWriter): Promise<void> {
  const file = await openOdf(source);
  const content = await xmlOf(file, 'content.xml');
  const shared = file.has('styles.xml') ? await xmlOf(file, 'styles.xml') : parseXml('');
  const styles = new OdfStyles(shared, content);
  const text = new OdfText(styles, await objectsOf(file));
  const [body] = childrenNamed(allNamed(content, 'body')[0], 'text', 'presentation');
  if (!body) throw damaged(source.name);

  const slides = childrenNamed(body, 'page');
  if (slides.length === 0) writeLines(text.contentOf(body), sink);
  for (const [index, slide] of slides.entries()) {
    sink.section(`slide ${index + 1}`);
    if (styles.property('drawing-page', attributeOf(slide, 'style-name'), 'visibility') === 'hidden')
      sink.line('(hidden slide)');
    writeLines(text.contentOf(slide), sink);
    const notes = allNamed(childrenNamed(slide, 'notes')[0], 'frame').filter(
      (frame) => attributeOf(frame, 'class') === 'notes',
    );
    const spoken = oneLine(notes.map((frame) => text.contentOf(frame)).join(''));
    if (spoken) sink.line(`Speaker notes: ${spoken}`);
  }

  const margins = new OdfText(new OdfStyles(shared));
  const marginsNamed = (name: string): string[] =>
    [...allNamed(shared, name, `${name}-left`, `${name}-first`), ...childrenNamed(body, `${name}-decl`)].flatMap(
      (element) => linesIn(margins.contentOf(element)),
    );
  const sections = {
    footnotes: text.footnotes,
    comments: text.comments,
    headers: marginsNamed('header'),
    footers: marginsNamed('footer'),
  };
  for (const [title, lines] of Object.entries(sections)) {
    if (lines.length > 0) sink.section(title);
    for (const line of new Set(lines)) sink.line(line);
  }
}

async function xmlOf(file: ZipPackage, path: string): Promise<ParentNode> {
  return parseXml((await file.read(path)).toString());
}

/** The text of each embedded formula and chart, by its folder. */
async function objectsOf(file: ZipPackage): Promise<Map<string, string>> {
  const objects = new Map<string, string>();
  for (const path of file.paths.filter((each) => each.endsWith('/content.xml'))) {
    const object = await xmlOf(file, path);
    const [formula] = childrenNamed(object, 'math');
    const chart = allNamed(object, 'chart').at(-1);
    const text = formula ? mathText(formula) : chart && chartText(chart);
    if (text) objects.set(path.slice(0, -'/content.xml'.length), text);
  }
  return objects;
}

/** A chart carries a table of its data. */
function chartText(chart: Element): string {
  const text = new OdfText(new OdfStyles());
  const [title, table] = ['title', 'table'].map((name) => text.contentOf(childrenNamed(chart, name)[0]));
  return `\n${mark('chart', title)}\n${table}\n`;
}
