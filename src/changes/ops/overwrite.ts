import { hasCode } from '../../errors.js';
import type { Place } from '../../fence/place.js';
import { type Bytes, detectEncoding } from '../../text/encoding.js';
import { count } from '../../text/format.js';
import { countUnits } from '../../text/lines.js';
import { type Content, using } from '../content.js';
import type { Plan } from '../plan.js';

const MAX_COUNTED_BYTES = 64 << 20;
const ENDING_SAMPLE_BYTES = 64 << 10;
const ENDINGS: Record<string, string> = { '\n': 'LF', '\r\n': 'CRLF', '\r': 'CR' };

/**
 * Notes how a file that is about to be replaced whole compares with what replaces it, so that a caller which sent
 * only a part finds out. `bytes` are set if the caller gave them; a file that it has proved to know is not checked.
 */
export async function announceOverwrite(
  plan: Plan,
  place: Place,
  next: Content | undefined,
  { bytes, isKnown = false }: { bytes?: Buffer; isKnown?: boolean } = {},
): Promise<void> {
  const source = plan.view.sourceOf(place.path);
  if (source !== undefined && !isKnown) plan.overwrites.push({ shown: place.shown, source, bytes });
  if (!next) return;
  const old = plan.view.contentOf(place.path);
  const [before, after] = [await shapeOf(plan, old), await shapeOf(plan, next)];
  const isText = before && after;
  const sizes = isText
    ? `${count(before.lines, 'line')} became ${after.lines}`
    : `${count(old.size, 'byte')} became ${next.size}`;
  const changesEndings = isText && before.endings && after.endings && before.endings !== after.endings;
  plan.notes.add(
    `${place.shown}: ${sizes}${changesEndings ? `, and the line endings changed from ${before.endings} to ${after.endings}` : ''}`,
  );
}

/** Undefined for what is not text, is huge, or may not be read. */
async function shapeOf({ workspace }: Plan, content: Content): Promise<{ lines: number; endings: string } | undefined> {
  if (content.size > Math.min(MAX_COUNTED_BYTES, workspace.policy.options.max_file_size || MAX_COUNTED_BYTES))
    return undefined;
  const measure = async (bytes: Bytes): Promise<{ lines: number; endings: string } | undefined> => {
    const encoding = await detectEncoding(bytes);
    if (!encoding) return undefined;
    const { codec, bom, lineEnd } = encoding;
    const [text, newline] = [bytes.read(bom.length, bytes.size), codec.encode(lineEnd)];
    const isLastLineOpen = text.length > 0 && !text.subarray(-newline.length).equals(newline);
    const sample = codec.decode(text.subarray(0, ENDING_SAMPLE_BYTES));
    const endings = new Set(sample.match(lineEnd === '\r' ? /\r/g : /\r?\n/g));
    return {
      lines: countUnits(text, newline) + Number(isLastLineOpen),
      endings: Array.from(endings, (ending) => ENDINGS[ending])
        .sort()
        .join(' and '),
    };
  };
  return using(content, measure).catch((error: unknown) =>
    hasCode(error, 'PERMISSION_DENIED') ? undefined : Promise.reject(error),
  );
}
