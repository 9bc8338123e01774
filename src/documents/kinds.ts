export type DocumentKind = 'pdf' | 'docx' | 'xlsx' | 'pptx' | 'zip';

export const MAX_DOCUMENT_BYTES = 256 * 1024 * 1024;

const EXTENSIONS: readonly (readonly [DocumentKind, readonly string[]])[] = [
  ['pdf', ['pdf']],
  ['docx', ['docx', 'docm', 'dotx', 'dotm']],
  ['xlsx', ['xlsx', 'xlsm', 'xltx', 'xltm']],
  ['pptx', ['pptx', 'pptm', 'ppsx', 'ppsm', 'potx', 'potm']],
  ['zip', ['zip']],
];

const KIND_BY_EXTENSION = new Map(
  EXTENSIONS.flatMap(([kind, extensions]) => extensions.map((extension) => [extension, kind] as const)),
);

/** PDF readers accept junk before the header, within this many bytes. */
const PDF_HEADER_WINDOW = 1024;
const ZIP_SIGNATURES = ['PK\x03\x04', 'PK\x05\x06', 'PK\x07\x08'];
const OLE_SIGNATURE = '\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1';

export function documentKind(name: string): DocumentKind | undefined {
  const dot = name.lastIndexOf('.');
  return dot < 0 ? undefined : KIND_BY_EXTENSION.get(name.slice(dot + 1).toLowerCase());
}

/** Documents that people have, and whose text is not extracted. */
export function isUnreadFormat(name: string): boolean {
  return /\.(?:doc|xls|ppt|od[tsp]|pages|numbers|epub|msg)$/i.test(name);
}

export function hasDocumentSignature(kind: DocumentKind, head: Uint8Array): boolean {
  if (kind === 'pdf') return latin1(head, PDF_HEADER_WINDOW).includes('%PDF-');
  return ZIP_SIGNATURES.includes(latin1(head, 4)) || (kind !== 'zip' && isOleContainer(head));
}

/** The container of encrypted Office files, and of the formats before Office 2007. */
export function isOleContainer(head: Uint8Array): boolean {
  return latin1(head, OLE_SIGNATURE.length) === OLE_SIGNATURE;
}

function latin1(bytes: Uint8Array, length: number): string {
  return String.fromCharCode(...bytes.subarray(0, length));
}
