import { MIB } from '../limits.js';

export const MAX_TABLE_BYTES = 512 * MIB;
/** SQLite's own limit. */
export const MAX_COLUMNS = 2000;
export const MAX_RESULT_BYTES = 32 * MIB;

export const QUERY_TIMEOUT_MS = 30_000;
/** The time allowed for loading, on top of the query's. */
export const LOAD_MS_PER_MIB = 1000;

/** Long enough for a model to think, or its user to answer, between two queries. */
export const KEEP_TABLES_MS = 180_000;
export const MAX_KEPT_FILES = 8;
/** Older files make room once those kept come to more than this. The newest always stays. */
export const MAX_KEPT_BYTES = 64 * MIB;
