import type { Skipped } from './skipped.js';

/** How a search ended. */
export interface SearchSummary {
  /** Results found by this call. With no cursor, limit or time-out, that is the total. */
  found: number;
  /** Files with a match, for a search of content. */
  files?: number;
  /** How many groups the lines of a summary fall into. */
  groups?: number;
  /** Set when the caller's limit cut the results short. */
  limited?: boolean;
  /** Set when time ran out before the search ended. */
  timedOut?: boolean;
  skipped: Skipped;
}
