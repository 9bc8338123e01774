import type { Format } from './format.js';
import { isZip } from './signatures.js';

const zip: Format = {
  name: 'zip',
  extensions: ['zip'],
  hasSignature: isZip,
  loadReader: async () => (await import('../zip-listing.js')).listZip,
};

export const CONTAINERS: readonly Format[] = [zip];
