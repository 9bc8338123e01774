import type { Format } from './format.js';
import { isOfficePackage } from './signatures.js';

export const xlsx: Format = {
  name: 'xlsx',
  extensions: ['xlsx', 'xlsm', 'xltx', 'xltm'],
  hasSignature: isOfficePackage,
  loadReader: async () => (await import('../sheets/read.js')).readXlsx,
  loadSheets: async () => (await import('../tables/sources/sheets.js')).xlsxGrids,
};
