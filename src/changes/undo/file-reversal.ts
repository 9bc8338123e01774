import { binaryFormatOf } from '../../documents/recognition.js';
import { FileJackError, hasCode } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import { detectEncoding, inMemory } from '../../text/encoding.js';
import { someOf } from '../../text/format.js';
import { differingLines, type LineSpan, mergeText, movedLines } from '../../text/merge.js';
import { isSameContent } from '../compare.js';
import { type Content, concat, fromBuffer, pump, slice, toBuffer } from '../content.js';
import { MAX_EDIT_BYTES } from '../ops/edit.js';
import type { Plan } from '../plan.js';
import type { FileItem, Patch } from '../steps.js';

const MAX_HELD_TAIL_BYTES = 1 << 20;

export function changedSince(shown: string, lines: LineSpan[] = []): FileJackError {
  const spans = new Set(lines.map(([from, to]) => (to - from > 1 ? `${from + 1}-${to}` : String(from + 1))));
  const isOneLine = spans.size === 1 && ![...spans].join().includes('-');
  const where = spans.size > 0 ? `, on the same ${isOneLine ? 'line' : 'lines'} ${someOf([...spans])}` : '';
  return new FileJackError(
    'CONFLICT',
    `"${shown}" has changed since${where}, so undoing would lose something. Nothing was changed.`,
    'Undo the later changes to it too, with since. If the edit is not yours, read this change with list_changes and reverse it by editing.',
  );
}

/** Undoes any number of changes to one file, latest first, without touching the disk. `save` plans the one write. */
export class FileReversal {
  content: Content;
  mode: number | undefined;
  /**
   * The first byte that differs from the file on disk, so that even a huge file can be mended in place from there.
   * Undefined once the whole content has been replaced.
   */
  private changedFrom: number | undefined;
  /** Set if the bytes that the undo replaces are only a copy of another file, so that the store need not keep them. */
  private isSpare = false;

  constructor(
    private readonly plan: Plan,
    readonly place: Place,
    private readonly file: FileItem,
  ) {
    this.content = file.content;
    this.mode = file.mode;
    this.changedFrom = file.content.size;
  }

  /** Goes from `after` back to `before`. Edits made since are kept by a three-way merge, or with `isForced` dropped. */
  async revert(before: Content, after: Content, { isForced = false, isCopy = false } = {}): Promise<void> {
    const isAsLeft = isForced || (await isSameContent(this.content, after, this.plan.job));
    this.isSpare ||= isAsLeft && isCopy && this.content === this.file.content;
    this.content = isAsLeft ? before : await this.merged(after, before);
    this.changedFrom = undefined;
  }

  async revertPatch({ at, removed, added }: Patch, isForced: boolean): Promise<void> {
    const { content, plan } = this;
    await pump(removed, plan.job);
    const end = at + added.size;
    const isInPlace = content.size >= end && (await isSameContent(slice(content, at, end), added, plan.job));
    if (isInPlace && content.size === end) return this.replaceFrom(at, removed);
    if (at === 0 && removed.size > 0) return this.revert(removed, added, { isForced });
    if (removed.size === 0) return this.cut(added, isInPlace ? at : undefined, isForced);
    // The journal has only the end of the file, so the present bytes before that stand in for the old ones.
    const head = slice(content, 0, Math.min(at, content.size));
    return this.revert(concat(head, removed), concat(head, added), { isForced });
  }

  /** Refuses unless the file is as `after` left it. */
  async expect(after: Content): Promise<void> {
    if (await isSameContent(this.content, after, this.plan.job)) return;
    const texts = await this.texts(after);
    throw texts
      ? this.conflict(differingLines(texts.others[0] as Buffer, texts.current, texts.newline), texts)
      : this.conflict();
  }

  revertMode(before: number | undefined, after: number | undefined): void {
    if (this.mode === after) this.mode = before ?? this.mode;
  }

  /** Adds the step, unless the file has come back to where it stands. */
  async save(): Promise<void> {
    const { plan, file, content, mode, changedFrom } = this;
    const start = Math.min(changedFrom ?? 0, content.size);
    const tailOf = (whole: Content): Content => (start === 0 ? whole : slice(whole, start, whole.size));
    if (mode === file.mode && (await isSameContent(tailOf(file.content), tailOf(content), plan.job))) return;
    plan.rewrite(this.place, file, tailOf(content), {
      ...(start > 0 && { at: start }),
      mode,
      role: this.isSpare ? 'spare' : undefined,
    });
  }

  private replaceFrom(offset: number, tail: Content): void {
    const content = concat(slice(this.content, 0, offset), tail);
    if (this.changedFrom === undefined) {
      this.content = content.size <= MAX_HELD_TAIL_BYTES ? fromBuffer(toBuffer(content)) : content;
      return;
    }
    // Each `concat` wraps the last. Copying a short tail into memory keeps thousands of undone appends from nesting.
    this.changedFrom = Math.min(this.changedFrom, offset);
    const rest = slice(content, this.changedFrom, content.size);
    this.content = concat(
      slice(this.file.content, 0, this.changedFrom),
      rest.size <= MAX_HELD_TAIL_BYTES ? fromBuffer(toBuffer(rest)) : rest,
    );
  }

  /** Undoes an append that is no longer at the end of the file, or that an edit above it has shifted. */
  private async cut(added: Content, knownAt: number | undefined, isForced: boolean): Promise<void> {
    const { content } = this;
    const texts = knownAt === undefined ? await this.texts(added) : undefined;
    const [needle] = texts?.others ?? [];
    const found = texts && needle ? texts.current.lastIndexOf(needle) : -1;
    const isCertain =
      texts &&
      needle &&
      found >= 0 &&
      (found + needle.length === content.size || texts.current.indexOf(needle) === found);
    const at = knownAt ?? (isCertain ? found : undefined);
    const rest = at === undefined ? undefined : slice(content, at + added.size, content.size);
    const edges = (part: Content, from: number): string =>
      toBuffer(slice(part, Math.max(0, from), Math.min(part.size, from + 2))).toString('latin1');
    // If later text continues our last line, cutting ours out would leave half a line, so that is a conflict.
    const isOwnLine =
      rest && (rest.size === 0 || /[\r\n]\0?$/.test(edges(added, added.size - 2)) || /^\0?[\r\n]/.test(edges(rest, 0)));
    if (at !== undefined && rest && (isOwnLine || isForced)) return this.replaceFrom(at, rest);
    const whole = texts ?? (await this.texts());
    const line = whole?.current.toString('latin1', 0, at ?? whole.current.length - 1).split('\n').length;
    throw line ? this.conflict([[line - 1, line]], whole) : this.conflict();
  }

  private async merged(base: Content, target: Content): Promise<Content> {
    const texts = await this.texts(base, target);
    if (!texts) throw this.conflict();
    const [from, to] = texts.others as [Buffer, Buffer];
    const merged = mergeText(from, texts.current, to, texts.newline);
    if (Array.isArray(merged)) throw this.conflict(merged, texts);
    // All that the change did has been taken back already.
    if (merged.equals(texts.current)) return this.content;
    this.plan.notes.add(`kept the later edits to "${this.place.shown}"`);
    return fromBuffer(merged);
  }

  /**
   * The present content and `others`, for a merge. Undefined unless all are text, may be read, and are still stored.
   */
  private async texts(...others: Content[]): Promise<Texts | undefined> {
    const { workspace, job } = this.plan;
    if ([this.content, ...others].some(({ size }) => size > MAX_EDIT_BYTES)) return undefined;
    try {
      for (const other of others) await pump(other, job);
      const [current, ...rest] = [this.content, ...others].map(toBuffer) as [Buffer, ...Buffer[]];
      for (const text of [current, ...rest])
        workspace.policy.checkContent(this.place.path, inMemory(text), this.place.shown);
      const encoding = binaryFormatOf(this.place.path, inMemory(current))
        ? undefined
        : await detectEncoding(inMemory(current));
      return encoding && { current, others: rest, newline: encoding.codec.encode(encoding.lineEnd) };
    } catch (error) {
      if (hasCode(error, 'NOT_FOUND', 'PERMISSION_DENIED', 'TOO_LARGE')) return undefined;
      throw error;
    }
  }

  /** `lines` count in the content as undone so far. The error gives them as they are numbered in the file on disk. */
  private conflict(lines: LineSpan[] = [], texts?: Texts): FileJackError {
    const isRewound = texts && this.content !== this.file.content && this.file.content.size <= MAX_EDIT_BYTES;
    return changedSince(
      this.place.shown,
      isRewound ? movedLines(lines, texts.current, toBuffer(this.file.content), texts.newline) : lines,
    );
  }
}

interface Texts {
  current: Buffer;
  others: Buffer[];
  newline: Buffer;
}
