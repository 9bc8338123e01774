const MAX_CHARS = 100;

/** The name in a client's description of itself, which nothing has checked yet. */
export function clientName(clientInfo: unknown): string | undefined {
  const name = (clientInfo as { name?: unknown } | null | undefined)?.name;
  return typeof name === 'string' ? name.slice(0, MAX_CHARS) : undefined;
}
