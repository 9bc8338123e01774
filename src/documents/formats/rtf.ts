import type { Format } from './format.js';
import { isOfficePackage, isRtf } from './signatures.js';

export const rtf: Format = {
  name: 'rtf',
  extensions: ['rtf'],
  isText: true,
  hasSignature: (head) => isRtf(head) || isOfficePackage(head),
  loadReader: async () => (await import('../word/rtf.js')).readRtf,
};
