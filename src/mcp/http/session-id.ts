import { randomUUID } from 'node:crypto';
import { clientName } from '../client-name.js';

// A legacy client names itself only in its handshake, but must repeat the session id that it is given in every later
// request. So the id carries the name, and any replica can read it. The id grants nothing, and so needs no signature.

export const SESSION_HEADER = 'Mcp-Session-Id';

/** The id that answers an `initialize` with these parameters. The protocol wants it unique, and in visible ASCII. */
export function sessionIdFor(params: unknown): string | undefined {
  const name = clientName((params as { clientInfo?: unknown } | null | undefined)?.clientInfo);
  return name && `${randomUUID()}.${Buffer.from(name).toString('base64url')}`;
}

/** Undefined if the request has no session id of our making. */
export function clientNameIn(request: Request | undefined): string | undefined {
  const encoded = /^[\da-f-]{36}\.([\w-]+)$/.exec(request?.headers.get(SESSION_HEADER) ?? '')?.[1];
  return encoded && clientName({ name: Buffer.from(encoded, 'base64url').toString() });
}
