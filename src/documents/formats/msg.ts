import type { Format } from './format.js';
import { isOleContainer } from './signatures.js';

export const msg: Format = {
  name: 'msg',
  extensions: ['msg'],
  sharedExtensions: ['msg'],
  hasSignature: isOleContainer,
  loadReader: async () => (await import('../mail/msg.js')).readMsg,
};
