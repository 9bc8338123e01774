import { FileJackError, hasCode, invalid } from '../../errors.js';
import { isUnmodified } from '../../fence/entry.js';
import type { Place } from '../../fence/place.js';
import type { Job } from '../../job.js';
import type { TextFile } from '../../read/text-file.js';
import { type Candidate, findCandidates, type Scope } from '../../search/candidates.js';
import { checkQuery, matchSpans, type Span } from '../../search/matches.js';
import { Query } from '../../search/query.js';
import { Skipped } from '../../search/skipped.js';
import { openGroups, type Subject } from '../../search/text-groups.js';
import { UTF8 } from '../../text/codec.js';
import { checkGrowth } from '../../text/edits.js';
import { type Encoding, inMemory } from '../../text/encoding.js';
import { adoptEndings, endingFinder } from '../../text/endings.js';
import { count } from '../../text/format.js';
import { changedMeanwhile, toBuffer } from '../content.js';
import type { Plan } from '../plan.js';
import { checkEditableSize } from './edit.js';
import { writableFile } from './write.js';

export interface ReplaceOptions extends Omit<Scope, 'include_ignored'> {
  find: string;
  replace: string;
  regex?: boolean | undefined;
  ignore_case?: boolean | undefined;
  whole_word?: boolean | undefined;
}

export interface ReplacedFile {
  /** Absolute. */
  path: string;
  /** Relative to the searched folder. */
  relative: string;
  replacements: number;
}

const MAX_REPLACEMENTS = 2_000_000;

/** A replacement across files. The search for candidates comes first, so that only they need be locked. */
export class Replacement {
  readonly skipped = new Skipped(true);
  readonly candidates: Candidate[] = [];
  private readonly query: Query;
  private readonly template: string | undefined;

  constructor(
    private readonly place: Place,
    private readonly options: ReplaceOptions,
  ) {
    this.query = new Query(options.find, { ...options, literal: !options.regex, multiline: true });
    this.template =
      options.regex && options.replace.includes('$') ? toTemplate(options.replace, options.find) : undefined;
  }

  /** Looks from the path `from` on, and stops once it has `enough`. Gives where it stopped, if it did. */
  async findCandidates(job: Job, from?: string, enough = Number.POSITIVE_INFINITY): Promise<string | undefined> {
    if (this.options.regex) await checkQuery(this.query, job);
    for await (const { files } of findCandidates(
      this.place,
      this.query,
      { ...this.options, from },
      this.skipped,
      job,
    )) {
      for (const file of files) {
        if (this.candidates.length >= enough) return file.relative;
        this.candidates.push(file);
      }
    }
    return undefined;
  }

  async plan(plan: Plan): Promise<ReplacedFile[]> {
    const replaced: ReplacedFile[] = [];
    let total = 0;
    for await (const group of openGroups(this.place, this.candidates, { documents: 'none' }, this.skipped, plan.job)) {
      const found = new Map<Subject, Span[]>();
      for await (const [subject, spans] of matchSpans(group, this.query, this.template, plan.job)) {
        total += spans.length;
        if (total > MAX_REPLACEMENTS)
          throw new FileJackError(
            'TOO_LARGE',
            `There are more than ${MAX_REPLACEMENTS} matches.`,
            'Narrow the path or glob.',
          );
        const all = found.get(subject) ?? [];
        for (const span of spans) all.push(span);
        found.set(subject, all);
      }
      for (const [{ candidate, text }, spans] of found) {
        const changed = await this.planFile(plan, candidate.path, text, spans);
        if (changed) replaced.push({ path: candidate.path, relative: candidate.relative, replacements: spans.length });
        plan.job.report(`planned ${replaced.length} files`);
        if (plan.job.due) await plan.job.pause();
      }
    }
    return replaced;
  }

  private async planFile(plan: Plan, path: string, text: TextFile, spans: Span[]): Promise<boolean> {
    try {
      const place = plan.locate(text.shown, { follow: false, exactName: true });
      if (place.path !== path || !isUnmodified(text.file.entry, place.entry)) throw changedMeanwhile(text.shown);
      const file = await writableFile(plan, place);
      checkEditableSize(place, file.content.size);
      const { encoding, shown } = text;
      const rewritten = (before: Buffer): Buffer => splice(before, encoding, spans, this.options.replace, shown);
      const before = toBuffer(file.content);
      const after = rewritten(before);
      if (after.equals(before)) return false;
      // The new bytes are made again when they are staged, so that thousands of files are never in memory at once.
      const content = { size: after.length, open: () => inMemory(rewritten(toBuffer(file.content))) };
      plan.rewrite(place, file, content, { remark: count(spans.length, 'replacement') });
      return true;
    } catch (error) {
      if (!hasCode(error, 'PERMISSION_DENIED', 'INVALID_PARAMS', 'TOO_LARGE', 'UNSUPPORTED')) throw error;
      throw new FileJackError(
        error.code,
        `Nothing was replaced, because of "${text.shown}". ${error.message}`,
        'Leave that file out with exclude.',
      );
    }
  }
}

/** Spans count bytes of UTF-8, so other encodings go through it, provided that they come back byte for byte. */
function splice(before: Buffer, { codec, bom }: Encoding, spans: Span[], literal: string, shown: string): Buffer {
  const stored = before.subarray(bom.length);
  const text = codec === UTF8 ? undefined : codec.decode(stored);
  if (text !== undefined && (text.includes('\ufffd') || !codec.encode(text).equals(stored))) {
    throw new FileJackError(
      'UNSUPPORTED',
      `"${shown}" has bytes that are not plain ${codec.name}; edit_file can change it.`,
      '',
    );
  }
  const utf8 = text === undefined ? stored : Buffer.from(text);
  checkGrowth(spans.length * literal.length - utf8.length);
  let endingAt: ReturnType<typeof endingFinder> | undefined;
  const parts: Buffer[] = [];
  let kept = 0;
  for (const { start, end, replacement = literal } of spans) {
    const around = (): string | undefined => (endingAt ??= endingFinder(utf8.toString('latin1')))(start);
    parts.push(
      utf8.subarray(kept, start),
      UTF8.encode(adoptEndings(utf8.toString('utf8', start, end), replacement, around)),
    );
    kept = end;
  }
  parts.push(utf8.subarray(kept));
  return Buffer.concat(text === undefined ? [bom, ...parts] : [bom, codec.encode(Buffer.concat(parts).toString())]);
}

/**
 * Takes `$1`, `${1}`, `$<name>`, `${name}`, `$&` and `$$`. Ripgrep would read `$1_new` as one name, and put nothing
 * for a group that does not exist.
 */
function toTemplate(replace: string, pattern: string): string {
  const groups = [...pattern.replace(/\\.|\[(?:\\.|[^\]\\[])*\]/gs, '').matchAll(/\((?:\?P?<(\w+)>|(?!\?))/g)].map(
    (group) => group[1],
  );
  if (replace.includes('\0'))
    throw invalid('With regex, replace cannot hold a NUL.', 'Leave it out, or use edit_file.');
  return replace.replace(
    /\$(?:(\d+|&|\$)|\{(\w+)\}|<(\w+)>|(?=(\w*)))/g,
    (token, short?: string, braced?: string, angled?: string, bare?: string) => {
      if (bare && groups.includes(bare)) return token;
      const name = short === '&' ? '0' : (short ?? braced ?? angled ?? '$');
      if (name === '$') return '$$';
      if (groups.includes(name) || Number(name) <= groups.length) return `\${${name}}`;
      throw invalid(
        `replace uses ${token}, but the pattern has no such group.`,
        'Add the group, or write $$ for a dollar sign.',
      );
    },
  );
}
