import type { Format } from './format.js';
import { isOfficePackage } from './signatures.js';

export const docx: Format = {
  name: 'docx',
  extensions: ['docx', 'docm', 'dotx', 'dotm'],
  hasSignature: isOfficePackage,
  loadReader: async () => (await import('../office/docx.js')).readDocx,
};
