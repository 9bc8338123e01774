import { FileJackError } from '../errors.js';
import type { Entry } from '../fence/entry.js';
import type { Place } from '../fence/place.js';
import { type CacheSlot, provesUnchanged } from '../fence/stamp-cache.js';
import type { Job } from '../job.js';
import { diffHunks } from '../text/diff.js';
import { describeEncoding } from '../text/encoding.js';
import { formatSize, showName } from '../text/format.js';
import { withStoredSource } from './archive.js';
import { digestOfSource } from './digest.js';
import { textOf } from './open-text.js';
import type { TextFile } from './text-file.js';

const MAX_DIFF_BYTES = 32 << 20;
/** Kept so that each page of a long diff does not compute it again. */
const DIFFS: CacheSlot<{ against: Entry; againstKey: string; contextLines: number | undefined; hunks: string }> = {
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
  return withStoredSource(from, job, (oldFile) =>
    withStoredSource(to, job, async (newFile) => {
      const header = `--- ${showName(from.shown)}\n+++ ${showName(to.shown)}\n`;
      const cache = from.workspace.cache(DIFFS);
      const known = cache.get(oldFile.key, oldFile.entry);
      if (
        known?.hunks &&
        known.againstKey === newFile.key &&
        known.contextLines === contextLines &&
        provesUnchanged(known.against, newFile.entry)
      )
        return { diff: header + known.hunks };
      const old = await textOf(oldFile, from.shown, {}, job);
      const next = await textOf(newFile, to.shown, {}, job);
      const isHuge = async (text: TextFile): Promise<boolean> => (await text.read(MAX_DIFF_BYTES, 1, job)).length > 0;
      if (!old || !next || (await isHuge(old)) || (await isHuge(next))) {
        const same =
          oldFile.bytes.size === newFile.bytes.size &&
          (await digestOfSource(oldFile, job)) === (await digestOfSource(newFile, job));
        if (same || !old || !next)
          return { diff: '', verdict: same ? 'The files are identical.' : 'The binary files differ.' };
        const message = `The files differ, but a diff is made only of texts up to ${formatSize(MAX_DIFF_BYTES)}.`;
        throw new FileJackError('TOO_LARGE', message, 'Compare parts of them with read_lines or grep_file.');
      }
      const [before, after] = [await old.whole(job), await next.whole(job)];
      const hunks = await diffHunks(before, after, job, contextLines);
      cache.set(oldFile.key, oldFile.entry, { againstKey: newFile.key, against: newFile.entry, contextLines, hunks });
      if (hunks !== '') return { diff: header + hunks };
      const encodings = new Set([old, next].map((text) => describeEncoding(text.encoding)));
      if (encodings.size > 1)
        return {
          diff: '',
          verdict: `The text is identical, but the encodings differ: ${[...encodings].join(' and ')}.`,
        };
      return {
        diff: '',
        verdict:
          old.facts.extracted || old.source !== oldFile || next.source !== newFile
            ? 'The text is identical.'
            : 'The files are identical.',
      };
    }),
  );
}
