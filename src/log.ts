const MAX_LINE_CHARS = 2000;
const MAX_BACKLOG_BYTES = 1 << 20;

/** Writes one line to stderr. Quoting keeps users' text from forging lines or driving the terminal. */
export function log(message: string): void {
  // A client that never reads our stderr must not grow our memory.
  if (process.stderr.writableLength > MAX_BACKLOG_BYTES) return;
  process.stderr.write(`filejack: ${escapeControls(message.slice(0, MAX_LINE_CHARS))}\n`);
}

export function traceRoots(message: string): void {
  if (process.env.DEBUG?.split(/[\s,]+/).some((name) => name === 'mcp-roots' || name === '*')) {
    log(`[mcp-roots] ${message}`);
  }
}

/** Spells out control characters, other than tabs, as `\u001b`. */
export function escapeControls(text: string): string {
  return text.replace(/[^\P{Cc}\t]/gu, escapeUnit);
}

/** One UTF-16 code unit as an escape, for people and for regular expressions alike. */
export function escapeUnit(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
