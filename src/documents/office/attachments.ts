import { FileJackError } from '../../errors.js';
import { oneLine } from '../text-sink.js';
import { chartLines } from './charts.js';
import { paragraphText } from './drawing-text.js';
import type { OfficePackage } from './package.js';
import { attribute, descendants, type XmlElement } from './xml.js';

/** What a part refers to by id, loaded beforehand so that the part itself can be streamed. */
export class Attachments {
  private constructor(
    private readonly targets: Map<string, string>,
    private readonly roots: Map<string, XmlElement>,
  ) {}

  static async of(file: OfficePackage, part: string): Promise<Attachments> {
    const roots = new Map<string, XmlElement>();
    for (const { id, type, part: attached } of await file.relationships(part)) {
      if (!['chart', 'chartEx', 'diagramData'].includes(type)) continue;
      // A chart that cannot be parsed is marked as such, and does not cost the rest of the document.
      const [root] = await file.elements(attached, 'chartSpace', 'dataModel').catch(unlessRefused);
      if (root) roots.set(id, root);
    }
    return new Attachments(await file.externalTargets(part), roots);
  }

  /** Where a link leads, if that is outside this file. */
  target(link: XmlElement | undefined): string | undefined {
    const target = this.targets.get(attribute(link, 'id') ?? '');
    return target && oneLine(target);
  }

  /** The lines for a picture, chart, diagram or embedded object, and undefined for any other element. */
  linesOf(element: XmlElement, description = ''): string[] | undefined {
    switch (element.name) {
      case 'pic': {
        const media = descendants(element, 'videoFile', 'audioFile')[0]?.name.replace('File', '');
        return [mark(media ?? 'picture', describe(descendants(element, 'cNvPr')[0]) || description)];
      }
      case 'blip':
      case 'imagedata':
        return [mark('picture', description || attribute(element, 'title'))];
      case 'chart': {
        const root = this.roots.get(attribute(element, 'id') ?? '');
        return root ? chartLines(root) : [mark('chart', 'its data cannot be read')];
      }
      case 'relIds': {
        const root = this.roots.get(attribute(element, 'dm') ?? '');
        return [mark('diagram', description), ...(root ? diagramLines(root) : [])];
      }
      case 'oleObj':
      case 'OLEObject':
        return [mark('embedded object', element.attributes.progId ?? element.attributes.ProgID)];
      case 'altChunk':
      case 'subDoc':
        return [mark('embedded document')];
      case 'contentPart':
        return [mark('ink drawing')];
      case 'model3d':
        return [mark('3D model', description)];
      default:
        return undefined;
    }
  }
}

function unlessRefused(error: unknown): XmlElement[] {
  if (error instanceof FileJackError) throw error;
  return [];
}

/** The alternative text among a shape's properties. */
export function describe(properties: XmlElement | undefined): string {
  const { title, descr, alt } = properties?.attributes ?? {};
  return [title, descr, alt].filter(Boolean).join(': ');
}

export function mark(kind: string, detail?: string): string {
  return detail?.trim() ? `[${kind}: ${oneLine(detail)}]` : `[${kind}]`;
}

/** SmartArt as the nested list from which it is drawn. */
function diagramLines(model: XmlElement): string[] {
  const points = new Map(descendants(model, 'pt').map((point) => [point.attributes.modelId, point]));
  const children = new Map<string | undefined, string[]>();
  const links = descendants(model, 'cxn').map(({ attributes }) => attributes);
  for (const { type = 'parOf', srcId, destId = '' } of links.sort((a, b) => Number(a.srcOrd) - Number(b.srcOrd))) {
    if (type === 'parOf') children.set(srcId, [...(children.get(srcId) ?? []), destId]);
  }
  const visit = (id: string | undefined, depth: number): string[] => {
    const point = points.get(id);
    if (!point) return [];
    points.delete(id);
    const text = oneLine(
      descendants(point, 'p')
        .map((paragraph) => paragraphText(paragraph))
        .join(' '),
    );
    const below = (children.get(id) ?? []).flatMap((inner) => visit(inner, text ? depth + 1 : depth));
    return text ? [`${'  '.repeat(depth)}- ${text}`, ...below] : below;
  };
  const top = [...points.values()].find(({ attributes }) => attributes.type === 'doc');
  return [top?.attributes.modelId, ...points.keys()].flatMap((id) => visit(id, 0));
}
