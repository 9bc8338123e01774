import { invalid } from '../errors.js';
import { oneLine } from '../text/format.js';
import { findTool } from '../tools/catalog.js';
import { type Command, misuse, startFrom } from './command.js';
import { harmless, paintDiff, warn } from './terminal.js';

const PROGRESS_MS = 200;

export const call: Command = {
  name: 'call',
  operands: 'TOOL [key=value...]',
  summary: 'Run one tool, by default in the working directory',
  async run([name, ...pairs], flags) {
    if (name === undefined) throw misuse(call);
    const tool = findTool(name);
    const args = Object.fromEntries(pairs.map(splitPair));
    const { engine, workspace } = startFrom(flags);
    await engine.recover();
    const cancel = new AbortController();
    process.once('SIGINT', () => cancel.abort());
    const progress = statusLine();
    const result = await engine.dispatcher.call({
      tool,
      args,
      workspace,
      signal: cancel.signal,
      onProgress: progress.show,
      caller: { client: 'filejack call' },
      quiet: true,
    });
    progress.clear();
    if (result.error) {
      const { code, message, resolution } = result.error;
      // A name can hold a line feed, and what follows it must not pass for a line of ours.
      warn(`${code}: ${message.replaceAll('\n', '\n  ')}\n${oneLine(resolution)}`);
      return 1;
    }
    const [payload, notes] = result.content;
    if (payload?.type === 'text') write(payload.text, tool.name);
    else if (payload)
      write(`[${payload.type}: ${payload.mimeType}, ${Buffer.byteLength(payload.data, 'base64')} bytes]`, tool.name);
    if (notes?.type === 'text') warn(notes.text);
    return 0;
  },
};

function splitPair(pair: string): [string, string] {
  const cut = pair.indexOf('=');
  if (cut < 1) throw invalid(`"${pair}" is not key=value.`, 'For example: filejack call read_file path=README.md');
  return [pair.slice(0, cut), pair.slice(cut + 1)];
}

/** In a pipe, a file's text and a diff of it stay exact. */
function write(text: string, tool: string): void {
  const { isTTY } = process.stdout;
  const isFileText = /^read_(?:files?|lines)$/.test(tool);
  const isDiff = !isFileText && /^@@ /m.test(text);
  const shown = !isTTY && (isFileText || isDiff) ? text : isDiff ? paintDiff(text) : harmless(text);
  process.stdout.write(text.endsWith('\n') || (!isTTY && tool === 'read_file') ? shown : `${shown}\n`);
}

/** One line on a terminal that is rewritten while work lasts. Quick work shows none. */
function statusLine(): { show(status: string): void; clear(): void } {
  const { stderr } = process;
  let status = '';
  const draw = (text: string): unknown =>
    stderr.isTTY &&
    stderr.write(
      `\r\x1b[K${harmless(text)
        .replaceAll('\n', ' ')
        .slice(0, (stderr.columns || 80) - 1)}`,
    );
  const timer = setInterval(() => draw(status), PROGRESS_MS);
  const clear = (): void => {
    clearInterval(timer);
    if (status !== '') draw('');
  };
  return { show: (text) => (status = text), clear };
}
