import { MAX_MAIL_DEPTH } from '../limits.js';
import { bodyText, mark } from '../marks.js';
import { htmlText } from '../markup/html.js';
import { type LineWriter, oneLine } from '../text-sink.js';

export interface Message {
  headers: Record<string, string | undefined>;
  text: string | undefined;
  html: string | undefined;
  attachments: Attachment[];
}

interface Attachment {
  name: string | undefined;
  mediaType?: string | undefined;
  bytes?: number | undefined;
  /** If it is a message itself. */
  open?: (() => Promise<Message>) | undefined;
}

export async function writeMessage(
  { headers, text, html, attachments }: Message,
  sink: LineWriter,
  depth = 0,
): Promise<void> {
  for (const [name, value] of Object.entries(headers)) if (value?.trim()) sink.line(`${name}: ${oneLine(value)}`);
  const body = bodyOf(
    bodyText(text?.replace(/\r\n?/g, '\n').replaceAll('\0', '').trimEnd() ?? ''),
    html ? htmlText(html) : '',
  );
  if (body) sink.line(`\n${body}`);
  for (const { name, mediaType, bytes } of attachments)
    sink.line(
      mark('attachment', [name, mediaType, bytes !== undefined && `${bytes} bytes`].filter(Boolean).join(', ')),
    );
  for (const { open } of attachments) {
    if (!open) continue;
    sink.section('attached message');
    if (depth < MAX_MAIL_DEPTH) await writeMessage(await open(), sink, depth + 1);
    else sink.line(mark('nested too deeply to be read'));
  }
}

/** The two versions should say the same. Where the plain one only points to the other, or lacks its figures, both are given. */
function bodyOf(plain: string, fromHtml: string): string {
  if (!plain.trim()) return fromHtml;
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const known = new Set(wordsOf(plain));
  const words = wordsOf(fromHtml.replace(/\]\([^)\s]*\)|\[(?:picture|link)[^\]\n]*\]|^ *\w+\. /gm, ' '));
  const missing = words.filter((word) => !known.has(word));
  const differs = missing.length > 0.2 * words.length || missing.some((word) => /\p{N}/u.test(word));
  return differs ? `${plain}\n${mark('the HTML version differs')}\n${fromHtml}` : plain;
}
