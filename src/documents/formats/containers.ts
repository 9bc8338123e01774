import { openNotebook } from '../containers/notebook.js';
import { tarContainer, zipContainer } from '../containers/on-demand.js';
import { isGzip } from '../containers/streams.js';
import type { Format } from './format.js';
import { isZip } from './signatures.js';

const zip: Format = {
  name: 'zip',
  extensions: ['zip', 'jar', 'war', 'ear', 'aar', 'apk', 'whl', 'nupkg', 'vsix', 'xpi', 'mcpb'],
  hasSignature: isZip,
  container: zipContainer,
};

const tar: Format = {
  name: 'tar',
  extensions: ['tar'],
  hasSignature: (head) => head.toString('latin1', 257, 262) === 'ustar',
  container: tarContainer({ gzip: false }),
};

const tarGzip: Format = {
  name: 'tar.gz',
  extensions: ['tar.gz', 'tgz'],
  hasSignature: isGzip,
  container: tarContainer({ gzip: true }),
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
