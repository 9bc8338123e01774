import { encrypted } from '../failures.js';
import type { InputFile } from '../jobs.js';
import { ZipPackage } from '../zip-package.js';

const MANIFEST = 'META-INF/manifest.xml';

/** A password leaves the zip as it is, and shows only in the manifest. */
export async function openOdf(source: InputFile): Promise<ZipPackage> {
  const file = await ZipPackage.open(source);
  if (file.has(MANIFEST) && (await file.read(MANIFEST)).includes('encryption-data')) throw encrypted(source.name);
  return file;
}
