import type { IncomingMessage, ServerResponse } from 'node:http';
import { SESSION_HEADER } from './session-id.js';

/** Lets a page at an admitted origin read the reply. True if this answered a preflight, which never has a token. */
export function shareWithOrigin({ method, headers }: IncomingMessage, response: ServerResponse): boolean {
  if (!headers.origin) return false;
  response.setHeader('Access-Control-Allow-Origin', headers.origin).setHeader('Vary', 'Origin');
  response.setHeader('Access-Control-Expose-Headers', SESSION_HEADER);
  if (method !== 'OPTIONS') return false;
  const allowed = headers['access-control-request-headers'] ?? '';
  response
    .writeHead(204, { 'Access-Control-Allow-Methods': 'GET, POST, DELETE', 'Access-Control-Allow-Headers': allowed })
    .end();
  return true;
}
