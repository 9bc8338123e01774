import { openNotebook } from '../containers/notebook.js';
import { isGzip } from '../containers/streams.js';
import { openTar, packTar } from '../containers/tar.js';
import { openZip, packZip } from '../containers/zip.js';
import type { Format } from './format.js';
import { isZip } from './signatures.js';

const zip: Format = {
  name: 'zip',
  extensions: ['zip', 'jar', 'war', 'ear', 'aar', 'apk', 'whl', 'nupkg', 'vsix', 'xpi', 'mcpb'],
  hasSignature: isZip,
  container: { open: openZip, pack: packZip },
};

const tar: Format = {
  name: 'tar',
  extensions: ['tar'],
  hasSignature: (head) => head.toString('latin1', 257, 262) === 'ustar',
  container: { open: openTar, pack: (members) => packTar(members, { gzip: false }) },
};

const tarGzip: Format = {
  name: 'tar.gz',
  extensions: ['tar.gz', 'tgz'],
  hasSignature: isGzip,
  container: { open: openTar, pack: (members) => packTar(members, { gzip: true }) },
};

const gzip: Format = {
  name: 'gzip',
  extensions: ['gz'],
  hasSignature: isGzip,
  magic: String.raw`\x1f\x8b\x08`,
  isCompression: true,
};

const notebook: Format = {
  name: 'notebook',
  extensions: ['ipynb'],
  hasSignature: (head) => /^\s*\{/.test(head.toString('utf8', 0, 256)),
  embedded: openNotebook,
  isText: true,
};

export const CONTAINERS: readonly Format[] = [zip, tar, tarGzip, gzip, notebook];

/** Whether a name promises compressed bytes, of a format here or of one that is not read, such as `.7z`. */
export function isNamedCompressed(name: string): boolean {
  return /\.(?:gz|bz2|xz|zst|lz4|7z|rar|t[bx]z2?)$/i.test(name);
}
