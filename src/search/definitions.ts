import { FileJackError } from '../errors.js';
import type { Place } from '../fence/place.js';
import { Ripgrep } from '../fence/ripgrep.js';
import type { Job } from '../job.js';
import { definitionsOf, isCode, partsOf } from '../parts/parts.js';
import type { Fields, Output } from '../position.js';
import type { GrepHit, GrepOptions } from './grep-types.js';
import { checkQuery, countLines } from './matches.js';
import { OrderedSkips } from './ordered-skips.js';
import { Query } from './query.js';
import { searchablesAt } from './searchables.js';
import type { Skipped } from './skipped.js';
import type { SearchSummary } from './summary.js';
import { openGroups, type Subject } from './text-groups.js';

/** What a model writes before a name, out of the habit of searching for text. */
const KEYWORDS =
  /^(?:(?:export|pub|async|def|fn|func|function|class|struct|enum|interface|trait|type|const)(?: +|\\s[+*]?))+(?=\S)/;
const QUALIFIED = /^([\w$]+(?:(?:\\?\.|::|#)[\w$]+)*)(?:\\?\.|::|#)(~?[\w$]+)$/;

/** `path` is relative to the searched folder. `found` counts the results before it, for `max_matches`. */
const DEFINITION_POSITION = { path: 'string', found: 'number', line: 'number?' } as const satisfies Fields;

/**
 * Sends the definitions whose whole name the pattern matches, in walk order. A first page counts the rest too. Only
 * files that hold such a word are parsed.
 */
export async function findDefinitions(
  place: Place,
  options: GrepOptions,
  output: Output<GrepHit>,
  job: Job,
): Promise<SearchSummary> {
  const wanted = options.pattern
    .trim()
    .replace(/^\^|(?:\\?\(\\?\)?|\$)$/g, '')
    .replace(KEYWORDS, '');
  const [, owner = '', name = wanted] = QUALIFIED.exec(wanted) ?? [];
  const literal = options.literal || /^[\w$]+$/.test(name);
  const query = new Query(name, { ...options, literal, whole_word: true });
  const fold = (text: string): string => (options.ignore_case ? text.toLowerCase() : text);
  const ownerEnding = fold(`.${owner.replace(/\\\.|::|#/g, '.')}.`);
  const summary = { found: 0, files: 0, skipped: new OrderedSkips() };
  const ending = (more: Partial<SearchSummary>, stoppedAt?: string): SearchSummary => {
    summary.skipped.noteUpTo(place.entry?.kind === 'dir' && stoppedAt ? place.workspace.display(stoppedAt) : undefined);
    return { ...summary, ...more };
  };
  const sink = output.open(DEFINITION_POSITION);
  const { from } = sink;
  const total = (): number => (from?.found ?? 0) + summary.found;
  const outOfTime = (path: string): SearchSummary => {
    sink.stopAt({ path, found: total() });
    return ending({ timedOut: true });
  };
  let hasRoom = true;
  await checkQuery(query, job);
  for await (const batch of searchablesAt(place, query, { ...options, from: from?.path }, summary.skipped, job)) {
    const files = batch.files.filter(({ path }) => path === place.path || isCode(path));
    for await (const group of openGroups(place, files, { purpose: 'search', joins: true }, summary.skipped, job)) {
      const hits: (GrepHit & { name: string; relative: string })[] = [];
      let late: string | undefined;
      for (const [index, [subject]] of (await countLines(group, query, { justOne: true }, job)).entries()) {
        const { path, relative } = subject.candidate;
        if (index > 0 && job.expired) late = relative;
        if (late) break;
        for (const { part, qualifiedName } of await definitionsIn(subject, summary.skipped, job)) {
          const isSent = relative === from?.path && part.line < (from.line ?? 0);
          if (isSent || (owner && !fold(`.${qualifiedName.slice(0, -part.name.length)}`).endsWith(ownerEnding)))
            continue;
          hits.push({
            path,
            relative,
            name: part.name,
            line: part.line,
            endLine: part.endLine,
            part: qualifiedName,
            text: part.signature ?? part.kind,
          });
        }
      }
      let lastPath: string | undefined;
      for (const { name: _, relative, ...hit } of await withMatchingName(hits, name, { ...options, literal }, job)) {
        if (total() === options.max_matches) return ending({ limited: true }, hit.path);
        hasRoom &&= sink.add(hit, { path: relative, found: total(), line: hit.line });
        if (!hasRoom && from) return ending({}, hit.path);
        summary.found++;
        if (relative !== lastPath) summary.files++;
        lastPath = relative;
      }
      if (late) return outOfTime(late);
    }
    if (job.expired && batch.next !== undefined) return outOfTime(batch.next);
  }
  return ending({});
}

async function definitionsIn({ text }: Subject, skipped: Skipped, job: Job): Promise<ReturnType<typeof definitionsOf>> {
  try {
    return definitionsOf(await partsOf(text, job));
  } catch (error) {
    if (!(error instanceof FileJackError)) throw error;
    skipped.failed(text.shown, error);
    return [];
  }
}

/** Ripgrep judges a regex here too, so that a pattern means the same in every mode. */
async function withMatchingName<T extends { name: string }>(
  named: T[],
  pattern: string,
  { literal, ignore_case }: GrepOptions,
  job: Job,
): Promise<T[]> {
  if (named.length === 0 || (literal && !ignore_case))
    return named.filter(({ name }) => name.replace(/^#/, '') === pattern.replace(/^#/, ''));
  const options = ['--line-number', '--line-regexp', ...new Query(pattern, { literal, ignore_case }).exact];
  const names = Buffer.from(named.map(({ name }) => `${name.replaceAll('\n', ' ')}\n`).join(''));
  const matching: T[] = [];
  for await (const records of new Ripgrep(options, { stream: [names] }, job).records('\n'))
    for (const record of records) matching.push(named[Number.parseInt(record, 10) - 1] as T);
  return matching;
}
