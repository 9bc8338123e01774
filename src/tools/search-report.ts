import { namesLineEnd } from '../search/query.js';
import type { Skipped } from '../search/skipped.js';
import type { SearchSummary } from '../search/summary.js';
import type { Page } from './page.js';

interface Wording {
  /** What an empty result says, such as "No matches". */
  none: string;
  /** The count of what was found, such as "12 matches in 3 files". */
  total?: string;
  /** The argument that limits the results. */
  limit?: string;
  /** A likely reason for an empty result. */
  hint?: string | undefined;
}

export function globHint({ unmatchedGlob: glob }: Skipped): string | undefined {
  const forms =
    'A glob matches whole names, as in *name* or *.{c,h}, or whole paths below the folder, as in src/**/*.c';
  return glob === undefined ? undefined : `nothing matches the glob ${JSON.stringify(glob)}. ${forms}`;
}

/** Mixing up regular expressions and plain text is the commonest reason for finding nothing. */
export function patternHint(pattern: string, isRegex: boolean, flag: string): string | undefined {
  if (isRegex && pattern.includes('\\|')) return 'in this regex syntax "|" means "or", and "\\|" is a plain bar';
  if (isRegex && /\\s[*+]|\.[*+]\?|\[\^/.test(pattern) && !namesLineEnd(pattern))
    return 'a match stays within one line unless the pattern has \\n or [\\s\\S]; start it with (?s) to let any part span lines';
  if (isRegex && /\\[^\s]|^\(\?/.test(pattern)) return undefined;
  const looksLikeTheOther = isRegex ? /\w[([]|\$\w|\+\+/.test(pattern) : /\\[(.[wsdb]|\.[*+]/.test(pattern);
  return looksLikeTheOther
    ? `the pattern was taken as ${isRegex ? 'a regular expression' : 'plain text'}; ${flag} changes that`
    : undefined;
}

/** Says how a search ended. What makes it incomplete comes first, and an empty result never hides that. */
export function reportSearch(
  page: Page,
  { found, limited, timedOut, skipped }: SearchSummary,
  { none, total, limit, hint }: Wording,
): void {
  if (timedOut && !page.isFull) page.note('the search ran out of time and is incomplete; continue with the cursor');
  page.note(...skipped.notes());
  if (limited) page.note(`there are more than ${limit} allows`);
  else if (total && found > 0 && page.isFirst) page.note(timedOut ? `at least ${total}` : total);
  if (page.isEmpty && !page.isFirst && !timedOut && !limited) page.note('the search has ended and found nothing more');
  if (!page.isEmpty || !page.isFirst) return;
  if (timedOut) page.answer(`The search is incomplete: it ran out of time. ${none} so far.\n`);
  else if (skipped.any) page.answer(`The search skipped some entries (see the notes). ${none} in the rest.`);
  else page.answer(`${none}.`);
  if (!timedOut) page.note(globHint(skipped) ?? hint);
  if (skipped.anyIgnored) page.note('.gitignore rules left entries out; set include_ignored to take them in');
}
