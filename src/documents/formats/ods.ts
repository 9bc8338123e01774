import type { Format } from './format.js';
import { isOfficePackage } from './signatures.js';

export const ods: Format = {
  name: 'ods',
  extensions: ['ods', 'ots'],
  hasSignature: isOfficePackage,
  loadReader: async () => (await import('../sheets/read.js')).readOds,
  loadSheets: async () => (await import('../tables/sources/sheets.js')).odsGrids,
};
