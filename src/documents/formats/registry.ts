import { CONTAINERS } from './containers.js';
import { doc } from './doc.js';
import { docx } from './docx.js';
import { eml } from './eml.js';
import { epub } from './epub.js';
import type { Format } from './format.js';
import { msg } from './msg.js';
import { odp } from './odp.js';
import { ods } from './ods.js';
import { odt } from './odt.js';
import { pdf } from './pdf.js';
import { ppt } from './ppt.js';
import { pptx } from './pptx.js';
import { rtf } from './rtf.js';
import { xls } from './xls.js';
import { xlsb } from './xlsb.js';
import { xlsx } from './xlsx.js';

/** A new format is one file in this folder, and one line here. */
// biome-ignore format: one line for each format
export const FORMATS: readonly Format[] = [
  pdf,
  docx,
  xlsx,
  pptx,
  doc,
  xls,
  xlsb,
  ppt,
  odt,
  ods,
  odp,
  rtf,
  epub,
  eml,
  msg,
  ...CONTAINERS,
];
