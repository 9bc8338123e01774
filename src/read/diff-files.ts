import { FileJackError } from '../errors.js';
import type { Entry } from '../fence/entry.js';
import { closing } from '../fence/open-file.js';
import type { Place } from '../fence/place.js';
import { type CacheSlot, provesUnchanged } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import { diffHunks } from '../text/diff.js';
import { describeEncoding } from '../text/encoding.js';
import { formatSize, showName } from '../text/format.js';
import { digest } from './digest.js';
import { textOf } from './open-text.js';

const MAX_DIFF_BYTES = 32 << 20;
/** Kept so that each page of a long diff does not compute it again. */
const DIFFS: CacheSlot<{ against: Entry; contextLines: number | undefined; hunks: string }> = {
  capacity: 32 << 20,
  weigh: ({ hunks }) => hunks.length,
};

export interface FileDiff {
  /** A unified diff, or empty if the texts are the same or cannot be compared. */
  diff: string;
  /** Says why there is no diff. */
  verdict?: string;
}

export function diffFiles(from: Place, to: Place, contextLines: number | undefined, job: Job): Promise<FileDiff> {
  return closing(from.open(), (oldFile) =>
    closing(to.open(), async (newFile) => {
      const header = `--- ${showName(from.shown)}\n+++ ${showName(to.shown)}\n`;
      const cache = from.workspace.cache(DIFFS);
      const known = cache.get(from.path, oldFile.entry);
      if (known?.hunks && known.contextLines === contextLines && provesUnchanged(known.against, newFile.entry))
        return { diff: header + known.hunks };
      const old = await textOf(from.workspace, oldFile, from.shown, {}, job);
      const next = await textOf(to.workspace, newFile, to.shown, {}, job);
      if (!old || !next || Math.max(old.bytes.size, next.bytes.size) > MAX_DIFF_BYTES) {
        const same = oldFile.size === newFile.size && (await digest(oldFile, job)) === (await digest(newFile, job));
        if (same || !old || !next)
          return { diff: '', verdict: same ? 'The files are identical.' : 'The binary files differ.' };
        const message = `The files differ, but a diff is made only of texts up to ${formatSize(MAX_DIFF_BYTES)}.`;
        throw new FileJackError('TOO_LARGE', message, 'Compare parts of them with read_lines or grep_file.');
      }
      const [before = '', after = ''] = [old, next].map((text) =>
        text.decode(text.bytes.read(text.start, text.bytes.size)),
      );
      const hunks = await diffHunks(before, after, job, contextLines);
      cache.set(from.path, oldFile.entry, { against: newFile.entry, contextLines, hunks });
      if (hunks !== '') return { diff: header + hunks };
      const encodings = new Set([old, next].map((text) => describeEncoding(text.encoding)));
      if (encodings.size > 1)
        return {
          diff: '',
          verdict: `The text is identical, but the encodings differ: ${[...encodings].join(' and ')}.`,
        };
      return { diff: '', verdict: old.facts.extracted ? 'The text is identical.' : 'The files are identical.' };
    }),
  );
}
