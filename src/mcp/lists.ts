import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';

/** Every list comes whole, so no cursor can be one of ours. An empty one is how some clients ask for the start. */
export function expectNoCursor({ params }: { params?: { cursor?: string | undefined } | undefined }): void {
  if (params?.cursor)
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'Invalid cursor: this list has one page. Leave it out.');
}
