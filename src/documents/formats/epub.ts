import type { Format } from './format.js';
import { isZip } from './signatures.js';

export const epub: Format = {
  name: 'epub',
  extensions: ['epub'],
  hasSignature: isZip,
  loadReader: async () => (await import('../markup/epub.js')).readEpub,
};
