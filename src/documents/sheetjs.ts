// SheetJS publishes a checksum for this build, and it holds the code pages of older files.
import build from '@e965/xlsx/dist/xlsx.full.min.js';

export const { CFB, read, utils } = build;
