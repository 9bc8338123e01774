import type { Format } from './format.js';

/** PDF readers accept junk before the header, within this many bytes. */
const HEADER_WINDOW = 1024;

export const pdf: Format = {
  name: 'pdf',
  extensions: ['pdf'],
  hasSignature: (head) => head.subarray(0, HEADER_WINDOW).includes('%PDF-'),
  // A comment or an object follows the version, where prose about PDF goes on with words.
  magic: String.raw`%PDF-[12]\.[0-9][ \t]*(?:$|%|[0-9]+ [0-9]+ obj)`,
  loadReader: async () => (await import('../pdf/pdf.js')).readPdf,
  loadRenderer: async () => (await import('../pdf/render.js')).renderPdfPage,
};
