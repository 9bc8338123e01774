import type { Format } from './format.js';
import { isOfficePackage } from './signatures.js';

export const ppt: Format = {
  name: 'ppt',
  extensions: ['ppt', 'pps', 'pot'],
  sharedExtensions: ['pot'],
  hasSignature: isOfficePackage,
  loadReader: async () => (await import('../slides/ppt.js')).readPpt,
};
