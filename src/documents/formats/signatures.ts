const ZIP_SIGNATURES = ['PK\x03\x04', 'PK\x05\x06', 'PK\x07\x08'];
const OLE_SIGNATURE = '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1';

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

function latin1(bytes: Uint8Array, length: number): string {
  return String.fromCharCode(...bytes.subarray(0, length));
}
