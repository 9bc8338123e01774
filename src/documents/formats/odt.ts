import type { Format } from './format.js';
import { isOfficePackage } from './signatures.js';

export const odt: Format = {
  name: 'odt',
  extensions: ['odt', 'ott'],
  hasSignature: isOfficePackage,
  loadReader: async () => (await import('../markup/odf.js')).readOdf,
};
