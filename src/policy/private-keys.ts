import type { Bytes } from '../text/encoding.js';

/** Room for a chain of certificates above the key. */
const HEAD_BYTES = 64 << 10;
/** Larger than any bundle of certificates. */
export const KEY_NAMED_BYTES = 4 << 20;
const MAX_BARE_KEY_BYTES = 16 << 10;
/** Source code and manuals quote test keys. A key file has at most a title or a remark beside its own lines. */
const MAX_OTHER_LINES = 3;

/** Every key that the patterns below know has one of these, or "Key" at its start. */
const KEY_WORDS = ['PRIVATE KEY', 'AGE-SECRET-KEY', 'V1-----'];
const KEY_START =
  /^\s*(?:-----BEGIN [A-Z0-9 ]*PRIVATE KEY|---- BEGIN SSH2 [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File-|(?:RSA )?Private-Key: \()/;
const KEY_BLOCK =
  /^(?:-----BEGIN (?:[A-Z0-9 ]*PRIVATE KEY[A-Z ]*|OpenVPN Static key V1)-----\s+(?:[\w-]+: .*\s+)*[\w+/=]{16}|AGE-SECRET-KEY-1\w)/m;
const SERVICE_ACCOUNT = /^\s*\{[^{}]*"private_key"\s*:\s*"-----BEGIN [A-Z ]*PRIVATE KEY-----\\n[\w+/]{16}/;
/** What OpenSSL and its kin write: armour, base64, comments, attributes and indented dumps. */
const KEY_FILE_LINE =
  /^(?:$|\s|#|-----|[\w+/=-]+\s*$|(?:Bag|Key) Attributes|<No |[\w -]+:(?:\s|$)|(?:subject|issuer)=)/;
const PUBLIC_LABEL = /CERTIFICATE|PUBLIC KEY|PARAMETERS|CRL|PKCS7|CMS|SIGNATURE|MESSAGE/;
const PUBLIC_LINE = /^(?:ssh-|ecdsa-|sk-)\S+ AAAA\S+.*$/gm;

/** Whether a file of any name is a private key. */
export function isPrivateKey(bytes: Bytes): boolean {
  const head = bytes.read(0, HEAD_BYTES);
  const isWide = head[0] === 0 || head[1] === 0 || head[0] === 0xff || head[0] === 0xfe;
  // Every file that is opened passes here, and nearly all leave at once.
  const hasLabel = KEY_WORDS.some((words) => head.includes(words)) || head.subarray(0, 512).includes('Key');
  if (!isWide && !hasLabel) return false;
  const text = asciiOf(head);
  if (KEY_START.test(text) || SERVICE_ACCOUNT.test(text)) return true;
  return KEY_BLOCK.test(text) && text.split('\n').filter((line) => !KEY_FILE_LINE.test(line)).length <= MAX_OTHER_LINES;
}

/** For a `.pem` or `.key` file. Many programs store a key with no header, so only what is plainly none passes. */
export function mayBePrivateKey(bytes: Bytes): boolean {
  const whole = bytes.read(0, KEY_NAMED_BYTES);
  const isZip = whole.toString('latin1', 0, 4) === 'PK\x03\x04';
  if (isZip) return false;
  const text = asciiOf(whole);
  const labels = Array.from(text.matchAll(/-{4,5} ?BEGIN ([^-\n]{1,80})/g), ([, label = '']) => label);
  if (labels.length > 0) return labels.some((label) => !PUBLIC_LABEL.test(label));
  if (bytes.size > MAX_BARE_KEY_BYTES) return false;
  const rest = text.replace(PUBLIC_LINE, '').trim();
  return (
    /^\S+$|[\w+/=-]{22}|[\x01-\x08\x0e-\x1f]/.test(rest) || rest.replace(/[\0-\x7f]/g, '').length > rest.length / 3
  );
}

/** The ASCII in UTF-8 or UTF-16 text, whichever it is, with no byte order mark. Other bytes stay as they are. */
function asciiOf(bytes: Buffer): string {
  return bytes
    .toString('latin1')
    .replaceAll('\0', '')
    .replace(/^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)/, '')
    .replace(/\r\n?/g, '\n');
}
