/** How much text one reply may hold. */
export interface ReplyLimit {
  readonly bytes: number;
  readonly lines?: number;
  /** True if the client counts the text after escaping it as JSON. */
  readonly isEscaped?: boolean;
}

/**
 * The clients that would cut a page of the usual size, by the name that they give. Claude Code and Gemini CLI were run
 * too, and show such a page whole. docs/configuration.md has the versions.
 */
const CLIENTS: readonly (ReplyLimit & { name: RegExp })[] = [
  // Run: it keeps about 12,000 bytes for a model outside its catalogue, and drops the cursor with the rest.
  { name: /^codex/i, bytes: 10_000, isEscaped: true },
  // Run: it keeps 2,000 lines or 51,200 bytes.
  { name: /^opencode/i, bytes: 32_768, lines: 1950 },
  // Read in its source: a block of more than 8,192 characters is written to a file instead.
  { name: /^(?:Visual Studio Code|Code - OSS|VSCodium)/i, bytes: 8000 },
];

export function limitOf(client: string | undefined): ReplyLimit | undefined {
  return CLIENTS.find(({ name }) => name.test(client ?? ''));
}

/**
 * How much of the limit a text uses up. The sizes of two texts add up to that of both. A line feed takes its share
 * of the bytes, so that one number keeps to both limits.
 */
export function sizeWithin({ bytes, lines, isEscaped }: ReplyLimit, text: string): number {
  const size = isEscaped ? Buffer.byteLength(JSON.stringify(text)) - 2 : Buffer.byteLength(text);
  return lines === undefined ? size : size + (text.split('\n').length - 1) * Math.ceil(bytes / lines);
}
