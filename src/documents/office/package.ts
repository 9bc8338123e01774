import { posix } from 'node:path';
import type { Entry, ZipFile } from 'yauzl';
import { damaged, encrypted, legacyOffice, overExpanding } from '../failures.js';
import { isOleContainer } from '../formats/signatures.js';
import type { InputFile } from '../jobs.js';
import { maxInflatedBytes } from '../limits.js';
import { asBuffer, entryName, openZip } from '../zip.js';
import { eachElement, type XmlElement } from './xml.js';

const APPLICATION_FOLDERS = ['word', 'xl', 'ppt'] as const;

export interface Relationship {
  id: string;
  /** The last segment of the type's URI, such as `styles`. */
  type: string;
  part: string;
}

/** The parts of an Office file. All reads share one budget of inflated bytes. */
export class OfficePackage {
  #inflated = 0;
  #lastLinks: { list: string; links: Record<string, string>[] } | undefined;

  private constructor(
    private readonly source: InputFile,
    private readonly zip: ZipFile,
    private readonly entries: Map<string, Entry>,
  ) {}

  static async open(source: InputFile): Promise<OfficePackage> {
    if (isOleContainer(source.bytes)) {
      const isEncrypted = asBuffer(source.bytes).includes(Buffer.from('EncryptedPackage', 'utf16le'));
      throw isEncrypted ? encrypted(source.name) : legacyOffice(source.name);
    }
    const zip = await openZip(source.bytes);
    const entries = new Map<string, Entry>();
    for await (const entry of zip.eachEntry()) entries.set(partKey(entryName(entry)), entry);
    return new OfficePackage(source, zip, entries);
  }

  /** Refuses a file of another application, such as a workbook renamed to .docx. */
  async mainPart(folder: (typeof APPLICATION_FOLDERS)[number]): Promise<string> {
    const part = partOfType(await this.relationships(''), 'officeDocument');
    const isForeign = APPLICATION_FOLDERS.some((other) => other !== folder && part?.startsWith(`${other}/`));
    if (!part || !this.has(part) || isForeign) throw damaged(this.source.name);
    return part;
  }

  /** Links to other parts of this file; external targets are left out. */
  async relationships(from: string): Promise<Relationship[]> {
    const folder = posix.dirname(from);
    return (await this.#links(from)).flatMap(({ Id, Type, Target, TargetMode }) => {
      if (!Id || !Type || !Target || TargetMode === 'External') return [];
      const part = partKey(Target.startsWith('/') ? Target : posix.join(folder, Target));
      return { id: Id, type: posix.basename(Type), part };
    });
  }

  /** The addresses outside this file that a part links to, by id. They are only ever shown. */
  async externalTargets(from: string): Promise<Map<string, string>> {
    const external = (await this.#links(from)).filter(({ TargetMode }) => TargetMode === 'External');
    return new Map(external.map(({ Id = '', Target = '' }) => [Id, Target]));
  }

  async #links(from: string): Promise<Record<string, string>[]> {
    const list = partKey(posix.join(posix.dirname(from), '_rels', `${posix.basename(from)}.rels`));
    if (this.#lastLinks?.list !== list) {
      const links = (await this.elements(list, 'Relationship')).map(({ attributes }) => attributes);
      this.#lastLinks = { list, links };
    }
    return this.#lastLinks.links;
  }

  has(part: string): boolean {
    return this.entries.has(part);
  }

  /** For small, optional parts: one that is absent has no elements. */
  async elements(part: string | undefined, ...names: string[]): Promise<XmlElement[]> {
    const elements: XmlElement[] = [];
    if (part && this.has(part)) await this.each(part, names, (element) => elements.push(element));
    return elements;
  }

  async each(part: string, names: readonly string[], visit: (element: XmlElement) => void): Promise<void> {
    const { name, bytes } = this.source;
    const entry = this.entries.get(part);
    if (!entry) throw damaged(name);
    if (entry.isEncrypted()) throw encrypted(name);
    const limit = maxInflatedBytes(bytes.length);
    this.#inflated += entry.uncompressedSize;
    if (this.#inflated > limit) throw overExpanding(name, limit);
    await eachElement(await this.zip.openReadStreamPromise(entry), names, visit);
  }
}

export function partOfType(relationships: Relationship[], type: string): string | undefined {
  return relationships.find((relationship) => relationship.type === type)?.part;
}

/** Part names ignore letter case. */
function partKey(path: string): string {
  return posix.join('/', path).slice(1).toLowerCase();
}
