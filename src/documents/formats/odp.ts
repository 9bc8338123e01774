import type { Format } from './format.js';
import { isOfficePackage } from './signatures.js';

export const odp: Format = {
  name: 'odp',
  extensions: ['odp', 'otp'],
  hasSignature: isOfficePackage,
  loadReader: async () => (await import('../markup/odf.js')).readOdf,
};
