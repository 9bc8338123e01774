const ZIP_SIGNATURES = ['PK\x03\x04', 'PK\x05\x06', 'PK\x07\x08'];
const OLE_SIGNATURE = '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1';
const MARKUP_WINDOW = 4096;
const KNOWN_HEADER =
  /^(?:\xef\xbb\xbf)?(?:from|to|subject|date|received|return-path|delivered-to|message-id|mime-version|content-type|x-[\w-]+):/im;

export function isZip(head: Uint8Array): boolean {
  return ZIP_SIGNATURES.includes(latin1(head, 4));
}

/** The container of encrypted Office files, and of the formats before Office 2007. */
export function isOleContainer(head: Uint8Array): boolean {
  return latin1(head, OLE_SIGNATURE.length) === OLE_SIGNATURE;
}

export function isOfficePackage(head: Uint8Array): boolean {
  return isZip(head) || isOleContainer(head);
}

/** The stream of records in an xls file. Before Excel 5 it was the whole file. */
export function isBareBiff(head: Uint8Array): boolean {
  return head[0] === 9 && [0, 2, 4, 8].includes(head[1] ?? 1) && head[3] === 0;
}

export function isTiff(head: Uint8Array): boolean {
  return ['II*\0', 'MM\0*'].includes(latin1(head, 4));
}

export function isRtf(head: Uint8Array): boolean {
  return /^(?:\xef\xbb\xbf)?\s*\{\\rtf/.test(latin1(head, 64));
}

/** Programs that "export to Excel" or "to Word" often write a web page under that name. */
export function isHtml(head: Uint8Array): boolean {
  return /^[\xef\xbb\xbf\xff\xfe]*\s*</.test(markupIn(head)) && /<(?:table|html)\b/i.test(markupIn(head));
}

export function isSpreadsheetXml(head: Uint8Array): boolean {
  return /<(?:\w+:)?Workbook\b[^>]*urn:schemas-microsoft-com:office:spreadsheet/.test(markupIn(head));
}

/** A web page and its pictures in one file, laid out as a mail is. */
export function isWebArchive(head: Uint8Array): boolean {
  return isMail(head) && /^content-type:\s*multipart\/related/im.test(latin1(head, MARKUP_WINDOW));
}

/** A header comes first, or the line that starts a message in a mailbox. */
export function isMail(head: Uint8Array): boolean {
  const text = latin1(head, MARKUP_WINDOW);
  return /^(?:\xef\xbb\xbf)?\s*(?:From |[\w-]+:)/.test(text) && KNOWN_HEADER.test(text);
}

/** Without the zero bytes that UTF-16 puts between the letters. */
function markupIn(head: Uint8Array): string {
  return latin1(head, MARKUP_WINDOW).replaceAll('\0', '');
}

function latin1(bytes: Uint8Array, length: number): string {
  return String.fromCharCode(...bytes.subarray(0, length));
}
