import type { Embedded } from '../containers/embedded.js';
import { openNotebook } from '../containers/notebook.js';
import { tarContainer, zipContainer } from '../containers/on-demand.js';
import { isGzip } from '../containers/streams.js';
import type { Format } from './format.js';
import { isZip } from './signatures.js';

declare module './format.js' {
  interface Format {
    /** For a file that holds editable text. It gives undefined for one that is not valid, which is then plain text. */
    readonly embedded?: (bytes: Buffer) => Embedded | undefined;
    /** Set for gzip: the file stands for what it decompresses to. */
    readonly isCompression?: boolean;
    /** Set if the stored bytes are themselves text, which may be written and edited as such. */
    readonly isText?: boolean;
    /** Those of its extensions that plain text files have too. */
    readonly sharedExtensions?: readonly string[];
  }
}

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
