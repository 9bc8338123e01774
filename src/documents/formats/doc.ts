import type { Format } from './format.js';
import { isHtml, isOfficePackage, isRtf, isWebArchive } from './signatures.js';

export const doc: Format = {
  name: 'doc',
  extensions: ['doc', 'dot'],
  sharedExtensions: ['dot'],
  hasSignature: (head) => isOfficePackage(head) || isRtf(head) || isHtml(head) || isWebArchive(head),
  hasMarkupForm: true,
  loadReader: async () => (await import('../word/doc.js')).readDoc,
};
