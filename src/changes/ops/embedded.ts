import { type Embedded, sourcesOnly, sourcesWithin, splitSources } from '../../documents/containers/embedded.js';
import { hasCode, invalid } from '../../errors.js';
import { Draft } from '../../text/draft.js';
import { PLAIN } from '../../text/encoding.js';
import { type Replacing, replaceSpans, type Span } from '../../text/replacements.js';

// Changes to a file that holds its editable text within a structure, as a notebook does.

const ONLY_SOURCES =
  'Only the sources of cells can be edited, as read_file shows them, and no edit spans two cells. To add or remove cells, read and edit the JSON with encoding "utf-8".';

/** Gives the file's new bytes. */
export async function editSources(embedded: Embedded, change: (draft: Draft) => void | Promise<void>): Promise<Buffer> {
  const text = sourcesOnly(embedded);
  const draft = new Draft(Buffer.from(text), PLAIN);
  try {
    await change(draft);
  } catch (error) {
    if (!hasCode(error, 'INVALID_PARAMS')) throw error;
    throw invalid(error.message.replace(/[\ufdd0\ufdd1]/g, '…'), `${error.resolution} ${ONLY_SOURCES}`);
  }
  // A source that no edit touched stays as it is stored, even if it does not survive the trip through UTF-8.
  const untouched = splitSources(text.toWellFormed());
  const sources = splitSources(draft.bytes().toString());
  return embedded.withSources(sources.map((each, i) => (each === untouched[i] && embedded.sources[i]?.text) || each));
}

/** As `editSources`, for a patch, whose context may run into the headings and outputs around a source. */
export async function patchSources(
  embedded: Embedded,
  change: (draft: Draft) => void | Promise<void>,
): Promise<Buffer> {
  const draft = new Draft(Buffer.from(embedded.text), PLAIN);
  await change(draft);
  const sources = sourcesWithin(embedded, draft.bytes());
  if (!sources) throw invalid('The patch changes more than the sources of cells. Nothing was changed.', ONLY_SOURCES);
  return embedded.withSources(sources);
}

/** `spans` lie in the readable text, in order. Those outside the sources are dropped. Gives the bytes and the count. */
export function replaceInSources(embedded: Embedded, spans: Span[], how: Replacing): [Buffer, number] {
  let [next, total] = [0, 0];
  const sources = embedded.sources.map(({ text, offset }) => {
    const bytes = Buffer.from(text);
    const end = offset + bytes.length;
    // The line feed that ends a source in the readable text is not a part of it, nor is an empty line before that.
    const lastStart = text === '' || text.endsWith('\n') ? end - 1 : end;
    const own: Span[] = [];
    for (let span = spans[next]; span && span.start <= end; span = spans[++next])
      if (span.start >= offset && span.start <= lastStart && span.end <= end)
        own.push({ ...span, start: span.start - offset, end: span.end - offset });
    if (own.length === 0) return text;
    const [after, replacements] = replaceSpans(bytes, PLAIN, own, how);
    total += replacements;
    return after.toString();
  });
  return [embedded.withSources(sources), total];
}
