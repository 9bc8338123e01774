import { FileJackError, hasCode } from '../../errors.js';
import { isUnmodified } from '../../fence/entry.js';
import type { Place } from '../../fence/place.js';
import type { Job } from '../../job.js';
import type { TextFile } from '../../read/text-file.js';
import type { Candidate } from '../../search/candidate.js';
import { findCandidates, type Scope } from '../../search/candidates.js';
import { describeIgnored } from '../../search/ignored.js';
import { checkQuery, matchSpans } from '../../search/matches.js';
import { Query } from '../../search/query.js';
import { Skipped } from '../../search/skipped.js';
import { openGroups, type Subject } from '../../search/text-groups.js';
import { type Bytes, inMemory } from '../../text/encoding.js';
import { count, someOf } from '../../text/format.js';
import { replaceSpans, type Span, toTemplate } from '../../text/replacements.js';
import { changedMeanwhile, fromBuffer, toBuffer } from '../content.js';
import type { Plan } from '../plan.js';
import { checkEditableSize } from './edit.js';
import { replaceInSources } from './embedded.js';

export interface ReplaceOptions extends Scope {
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
/** New contents stay in memory up to this total. Those of later files are made again whenever they are needed. */
const MAX_HELD_BYTES = 48 << 20;

/** A replacement across files. The search for candidates comes first, so that only they need be locked. */
export class Replacement {
  readonly skipped = new Skipped(true);
  readonly candidates: Candidate[] = [];
  private readonly query: Query;
  private readonly template: string | undefined;
  private heldBytes = 0;

  constructor(
    private readonly place: Place,
    private readonly options: ReplaceOptions,
  ) {
    this.query = new Query(options.find, { ...options, literal: !options.regex });
    this.template =
      options.regex && /[$\\]/.test(options.replace) ? toTemplate(options.replace, options.find) : undefined;
  }

  /** Looks from the path `from` on, and stops once it has `enough`. Gives where it stopped, if it did. */
  async findCandidates(job: Job, from?: string, enough = Number.POSITIVE_INFINITY): Promise<string | undefined> {
    if (this.options.regex) await checkQuery(this.query, job);
    for await (const { files } of findCandidates(
      this.place,
      this.query,
      { ...this.options, from, skipsHistory: true },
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

  /** Says what ignore rules left out, and which globs in `exclude` left out nothing. */
  async scopeNotes(job: Job): Promise<string[]> {
    const { place, query, skipped } = this;
    const idle = [...skipped.idleExcludes].map((glob) => JSON.stringify(glob));
    return [
      ...(await describeIgnored(place, query, skipped, job)),
      ...(idle.length > 0 ? [`nothing matches ${someOf(idle)} in exclude`] : []),
    ];
  }

  async plan(plan: Plan): Promise<ReplacedFile[]> {
    const replaced: ReplacedFile[] = [];
    let total = 0;
    this.heldBytes = 0;
    const { spansLines, maxBytes } = this.query;
    const options = { purpose: 'change', terminates: this.options.regex && !spansLines, maxBytes } as const;
    for await (const group of openGroups(this.place, this.candidates, options, this.skipped, plan.job)) {
      const found = new Map<Subject, Span[]>();
      for await (const [subject, spans] of matchSpans(group, this.query, this.template, plan.job)) {
        const { shown, source } = subject.text;
        if (!found.has(subject))
          await blaming(shown, () => checkEditableSize({ ...this.place, shown }, source.entry.size));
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
        const replacements = await blaming(text.shown, () => this.planFile(plan, candidate.path, text, spans));
        if (replacements > 0) replaced.push({ path: candidate.path, relative: candidate.relative, replacements });
        plan.job.report(`planned ${replaced.length} files`);
        if (plan.job.due) await plan.job.pause();
      }
    }
    return replaced;
  }

  /** Gives the number of replacements, or 0 if the file stays as it is. */
  private async planFile(plan: Plan, path: string, text: TextFile, spans: Span[]): Promise<number> {
    const place = plan.locateKnown(path);
    if (place.path !== path || !isUnmodified(text.source.entry, place.entry)) throw changedMeanwhile(text.shown);
    // The search opened this very file through the fence, so its content has passed the policy.
    const file = await plan.file(place);
    plan.expectWritable(place);
    const { find, replace, regex } = this.options;
    const how = {
      literal: replace,
      namesReturn:
        (regex ? /\r|(?<!\\)(?:\\\\)*\\r/ : /\r/).test(find) ||
        (regex === true && this.template?.includes('\r') === true),
    };
    const before = text.source.file?.read(0, file.content.size) ?? toBuffer(file.content);
    // All that stands before the text is kept as a byte order mark is.
    const encoding = { ...text.encoding, bom: Buffer.from(before.subarray(0, text.start)) };
    const embed = text.format?.embedded;
    const replaced = (bytes: Buffer): [Buffer, number] => {
      const embedded = embed?.(bytes);
      return embedded ? replaceInSources(embedded, spans, how) : replaceSpans(bytes, encoding, spans, how);
    };
    const madeAgain = (): Bytes => inMemory(replaced(toBuffer(file.content))[0]);
    const [after, replacements] = replaced(before);
    if (after.equals(before)) return 0;
    this.heldBytes += after.length;
    const content = this.heldBytes <= MAX_HELD_BYTES ? fromBuffer(after) : { size: after.length, open: madeAgain };
    plan.rewrite(place, file, content, { remark: count(replacements, 'replacement') });
    return replacements;
  }
}

async function blaming<T>(shown: string, action: () => T | Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (!hasCode(error, 'PERMISSION_DENIED', 'INVALID_PARAMS', 'TOO_LARGE', 'UNSUPPORTED')) throw error;
    const message = `Nothing was replaced, because of "${shown}". ${error.message}`;
    throw new FileJackError(error.code, message, 'Leave that file out with exclude.');
  }
}
