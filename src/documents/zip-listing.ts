import { escapeUnit } from '../log.js';
import type { Source } from './jobs.js';
import type { TextSink } from './text-sink.js';
import { entryName, openZip } from './zip.js';

/** Reads only the central directory, so sizes are the declared ones. */
export async function listZip({ bytes }: Source, sink: TextSink): Promise<void> {
  const zip = await openZip(bytes);
  sink.section(`zip archive: ${zip.entryCount} ${zip.entryCount === 1 ? 'entry' : 'entries'}`);
  for await (const entry of zip.eachEntry()) {
    const name = escapeControls(entryName(entry));
    const details = `${entry.uncompressedSize} bytes${entry.isEncrypted() ? ', encrypted' : ''}`;
    sink.line(name.endsWith('/') ? name : `${name} (${details})`);
  }
}

/** A name can neither forge a line of the listing nor reorder the text around it. */
function escapeControls(name: string): string {
  return name.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, escapeUnit);
}
