import { CONTAINERS } from './containers.js';
import { docx } from './docx.js';
import type { Format } from './format.js';
import { pdf } from './pdf.js';
import { pptx } from './pptx.js';
import { xlsx } from './xlsx.js';

/** A new format is one file in this folder, and one line here. */
// biome-ignore format: one line for each format
export const FORMATS: readonly Format[] = [
  pdf,
  docx,
  xlsx,
  pptx,
  ...CONTAINERS,
];
