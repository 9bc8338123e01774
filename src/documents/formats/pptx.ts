import type { Format } from './format.js';
import { isOfficePackage } from './signatures.js';

export const pptx: Format = {
  name: 'pptx',
  extensions: ['pptx', 'pptm', 'ppsx', 'ppsm', 'potx', 'potm'],
  hasSignature: isOfficePackage,
  loadReader: async () => (await import('../office/pptx.js')).readPptx,
};
