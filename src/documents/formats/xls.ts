import type { Format } from './format.js';
import { isHtml, isOfficePackage, isSpreadsheetXml, isWebArchive } from './signatures.js';

export const xls: Format = {
  name: 'xls',
  extensions: ['xls', 'xlt'],
  hasSignature: (head) => isOfficePackage(head) || isHtml(head) || isSpreadsheetXml(head) || isWebArchive(head),
  hasMarkupForm: true,
  loadReader: async () => (await import('../sheets/read.js')).readExcel,
  loadSheets: async () => (await import('../tables/sources/sheets.js')).excelGrids,
};
