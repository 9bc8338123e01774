import type { Format } from './format.js';
import { isOfficePackage } from './signatures.js';

export const xlsb: Format = {
  name: 'xlsb',
  extensions: ['xlsb'],
  hasSignature: isOfficePackage,
  loadReader: async () => (await import('../sheets/read.js')).readExcel,
  loadSheets: async () => (await import('../tables/sources/sheets.js')).excelGrids,
};
