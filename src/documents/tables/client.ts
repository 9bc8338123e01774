import type { Signal } from '../../job.js';
import { documentMemoryBytes, MIB } from '../limits.js';
import { JobQueue } from '../queue.js';
import { outOfMemory, queryTimedOut } from './failures.js';
import { KEEP_TABLES_MS, LOAD_MS_PER_MIB, QUERY_TIMEOUT_MS } from './limits.js';
import type { TableAnswer, TableJob } from './protocol.js';

/** Tables have a worker to themselves: a slow query holds up no document, and a bad document costs no loaded table. */
const queue = new JobQueue({ small: KEEP_TABLES_MS, large: KEEP_TABLES_MS });

/** The job's bytes are handed over, so they must have a buffer to themselves. `fileBytes` sets the memory allowed. */
export function askTables(job: TableJob, fileBytes: number, signal?: Signal): Promise<TableAnswer> {
  const timeoutMs = QUERY_TIMEOUT_MS + (LOAD_MS_PER_MIB * job.bytes.length) / MIB;
  return queue.run(job, documentMemoryBytes(2 * fileBytes), signal, {
    timeoutMs,
    timedOut: () => queryTimedOut(job.name, timeoutMs),
    outOfMemory: () => outOfMemory(job.name),
    isSpent: (_, error) => error !== undefined && error.code !== 'INVALID_PARAMS' && error.code !== 'TOO_LARGE',
    takesBytes: true,
  });
}
