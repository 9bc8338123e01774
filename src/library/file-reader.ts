import type { QueryResult, TableSummary } from '../documents/tables/protocol.js';
import { FileJackError, invalid } from '../errors.js';
import { locate } from '../fence/locate.js';
import type { Place } from '../fence/place.js';
import type { RootStatus } from '../fence/workspace.js';
import type { Engine } from '../mcp/engine.js';
import { type Part, partsOf } from '../parts/parts.js';
import { drawPage, type PartOptions, readFileOrPart } from '../parts/read-part.js';
import { collector, type Output } from '../position.js';
import { diffFiles } from '../read/diff-files.js';
import { exists, getMetadata, type Metadata } from '../read/metadata.js';
import { notText, withText } from '../read/open-text.js';
import type { ReadOptions } from '../read/read-file.js';
import { type LineRange, readLines } from '../read/read-lines.js';
import type { TextSink } from '../read/sending.js';
import { findInFolderOrArchive, listFolderOrArchive, readFolderOrArchive } from '../search/archive-listing.js';
import { type Duplicates, findDuplicates } from '../search/duplicates.js';
import type { FindOptions, FoundFile } from '../search/find-files.js';
import { type GrepHit, type GrepOptions, grep, type SentHit } from '../search/grep.js';
import type { ListedEntry, ListOptions } from '../search/list-directory.js';
import { folderMap } from '../search/map/folder-map.js';
import type { DirectoryContents } from '../search/read-directory.js';
import type { SearchSummary } from '../search/summary.js';
import { queryTable } from '../tables/query-table.js';
import { diffFilesTool } from '../tools/reading/diff-files.js';
import { fileExistsTool } from '../tools/reading/file-exists.js';
import { getMetadataTool } from '../tools/reading/get-metadata.js';
import { grepFileTool } from '../tools/reading/grep-file.js';
import { listDirectoryTool } from '../tools/reading/list-directory.js';
import { outlineTool } from '../tools/reading/outline.js';
import { queryTableTool } from '../tools/reading/query-table.js';
import { readDirectoryTool } from '../tools/reading/read-directory.js';
import { MEDIA_BYTES, readFileTool } from '../tools/reading/read-file.js';
import { readLinesTool } from '../tools/reading/read-lines.js';
import { searchFilesTool } from '../tools/reading/search-files.js';
import { type Access, type CallOptions, callOf, engineFor, readyWorkspace } from './files.js';

/** The results of a walk, and what it could not look into. */
export interface Found<T> {
  items: T[];
  skipped: string[];
  /** Whether the caller's limit cut the results short. */
  limited: boolean;
}

const MAX_TEXT_CHARS = 256 << 20;

/** The reading tools as functions. They return whole data, and throw `FileJackError`. */
export class FileReader {
  private readonly engine: Engine;

  constructor(access: Access) {
    this.engine = engineFor(access);
  }

  /** The text of a file or document. With `encoding: 'base64'`, the bytes of any file. */
  async readFile(
    path: string,
    options?: CallOptions & Omit<ReadOptions, 'mediaBytes' | 'line_numbers' | 'hasOutline'> & Pick<PartOptions, 'part'>,
  ): Promise<string> {
    const { args, job } = callOf(readFileTool, { path }, options);
    if (args.as_image) throw invalid('readFile gives text.', 'Use readImage.');
    return this.text(path, async (place, sink) => {
      if ((await readFileOrPart(place, args, sink, job)).binary) throw notText(path);
    });
  }

  /** An image, or one page of a PDF or TIFF, as a model is shown it. */
  async readImage(
    path: string,
    options?: CallOptions & Pick<PartOptions, 'part'>,
  ): Promise<{ data: Uint8Array; mimeType: string }> {
    const { args, job } = callOf(readFileTool, { path }, options);
    const { data, mimeType } = (await drawPage(await this.locate(path), args.part ?? '1', MEDIA_BYTES, job)).binary;
    return { data, mimeType };
  }

  /** One file that fails does not sink the rest. */
  async readFiles(
    paths: readonly string[],
    options?: CallOptions,
  ): Promise<{ path: string; text?: string; error?: FileJackError }[]> {
    if (!Array.isArray(paths)) throw invalid('paths must be a list.', 'Pass a list of paths, or use readFile.');
    const results = [];
    for (const path of paths) {
      try {
        results.push({ path, text: await this.readFile(path, options) });
      } catch (error) {
        if (!(error instanceof FileJackError) || error.code === 'CANCELLED') throw error;
        results.push({ path, error });
      }
    }
    return results;
  }

  async readLines(path: string, options?: LineRange & CallOptions): Promise<string[]> {
    const { args, job } = callOf(readLinesTool, { path }, options);
    let isEmpty = true;
    const text = await this.text(path, async (place, sink) => {
      await readLines(place, args, sink, job);
      isEmpty = sink.parts.length === 0;
    });
    return isEmpty ? [] : text.split('\n');
  }

  /** The parts of a file, or the map of a folder. */
  async outline(
    path: string,
    options?: CallOptions & { include_ignored?: boolean },
  ): Promise<{ parts: Part[] } | { map: string; notes: string[] }> {
    const { args, job } = callOf(outlineTool, { path }, options);
    const place = await this.locate(args.path);
    if (place.entry?.kind === 'dir') return folderMap(place, args, job);
    return { parts: structuredClone(await withText(place, {}, job, (text) => partsOf(text, job))) };
  }

  async listDirectory(path: string, options?: ListOptions & CallOptions): Promise<Found<ListedEntry>> {
    const { args, job } = callOf(listDirectoryTool, { path }, options);
    return this.gather(args.path, (place, output) => listFolderOrArchive(place, args, output, job));
  }

  async readDirectory(path: string): Promise<DirectoryContents> {
    const { args, job } = callOf(readDirectoryTool, { path }, {});
    return readFolderOrArchive(await this.locate(args.path), job);
  }

  async getMetadata(path: string, options?: CallOptions & { hash?: boolean }): Promise<Metadata> {
    const { args, job } = callOf(getMetadataTool, { path }, options);
    return (await getMetadata(await readyWorkspace(this.engine), path, args.hash ?? false, job)).metadata;
  }

  async fileExists(path: string): Promise<boolean> {
    const { args, job } = callOf(fileExistsTool, { path }, {});
    return exists(await this.locate(args.path), job);
  }

  /** Absolute paths. */
  async searchFiles(
    path: string,
    pattern: string,
    options?: Omit<FindOptions, 'pattern'> & CallOptions,
  ): Promise<Found<string>> {
    const { args, job } = callOf(searchFilesTool, { path, pattern }, options);
    if (args.duplicates) throw invalid('searchFiles gives paths, and not sets of them.', 'Use findDuplicates.');
    const found = await this.gather<FoundFile>(args.path, (place, output) =>
      findInFolderOrArchive(place, args, output, job),
    );
    return { ...found, items: found.items.map((file) => file.path) };
  }

  /** Sets of files with the same content, the most wasted space first. */
  async findDuplicates(path: string, options?: Partial<FindOptions> & CallOptions): Promise<Found<Duplicates>> {
    const { args, job } = callOf(searchFilesTool, { path }, options);
    return this.gather(args.path, (place, output) => findDuplicates(place, args, output, job));
  }

  async grepFile(
    path: string,
    pattern: string,
    options?: Omit<GrepOptions, 'pattern'> & CallOptions,
  ): Promise<Found<GrepHit>> {
    const { args, job } = callOf(grepFileTool, { path, pattern }, options);
    const found = await this.gather<SentHit>(args.path, (place, output) => grep(place, args, output, job));
    return { ...found, items: found.items.map(({ continuesFile: _, ...hit }) => hit) };
  }

  /** The rows of one SELECT. With no `sql`, what tables the file has. */
  queryTable(path: string, sql: string, options?: CallOptions & { hints?: string }): Promise<QueryResult>;
  queryTable(path: string, sql?: undefined, options?: CallOptions & { hints?: string }): Promise<TableSummary[]>;
  async queryTable(path: string, sql?: string, options?: CallOptions): Promise<QueryResult | TableSummary[]> {
    const { args, job } = callOf(queryTableTool, { path, sql }, options);
    if (sql !== undefined && !args.sql?.trim()) throw invalid('sql is empty.', 'Pass a SELECT, or leave it out.');
    const answer = await queryTable(await this.locate(args.path), args, job);
    return answer.kind === 'tables'
      ? answer.tables
      : { columns: answer.columns, rows: answer.rows, notes: answer.notes };
  }

  /** A unified diff, which is empty if the texts are the same. `verdict` says why there is none. */
  async diffFiles(
    from: string,
    to: string,
    options?: CallOptions & { context_lines?: number },
  ): Promise<{ diff: string; verdict?: string }> {
    const { args, job } = callOf(diffFilesTool, { from, to }, options);
    return diffFiles(await this.locate(from), await this.locate(to), args.context_lines, job);
  }

  async rootsList(): Promise<RootStatus[]> {
    return (await readyWorkspace(this.engine)).status();
  }

  private async locate(path: string): Promise<Place> {
    return locate(await readyWorkspace(this.engine), path);
  }

  private async text(
    path: string,
    read: (place: Place, sink: TextSink & { parts: string[] }) => Promise<void>,
  ): Promise<string> {
    const parts: string[] = [];
    let length = 0;
    const add = (part: string): boolean => {
      length += part.length;
      if (length > MAX_TEXT_CHARS)
        throw new FileJackError(
          'TOO_LARGE',
          `The text of "${path}" is too large for one string.`,
          'Read it in parts with readLines.',
        );
      return parts.push(part) > 0;
    };
    await read(await this.locate(path), { from: undefined, blockBytes: 512 << 10, add, parts });
    return parts.join('');
  }

  private async gather<T>(
    path: string,
    search: (place: Place, output: Output<T>) => Promise<SearchSummary>,
  ): Promise<Found<T>> {
    const items: T[] = [];
    const { skipped, limited = false } = await search(
      await this.locate(path),
      collector((item) => items.push(item)),
    );
    return { items, skipped: skipped.notes(), limited };
  }
}
