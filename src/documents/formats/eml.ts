import type { Format } from './format.js';
import { isMail } from './signatures.js';

export const eml: Format = {
  name: 'eml',
  extensions: ['eml'],
  isText: true,
  hasSignature: isMail,
  loadReader: async () => (await import('../mail/eml.js')).readEml,
};
