import { type Codec, knownCodec } from './codec.js';

/** Each counts only where its own tools look for it, so that a program which merely quotes one declares nothing. */
const DECLARATIONS = [
  /^\s*<\?xml\s[^>]*?encoding\s*=\s*["']([\w.:-]+)/,
  /^\s*<.*?(?<=<)meta\s[^<>]*?charset\s*=\s*["']?([\w.:-]+)/is,
  /^@charset "([\w.:-]+)";/,
  /^(?:[ \t]*(?:#.*)?\r?\n)?[ \t]*#.*?\b(?:file)?(?:en)?coding[:=][ \t]*([\w.-]+)/,
  /^(?:#!.*\r?\n)?.{0,200}?-\*-.{0,200}?\bcoding:[ \t]*([\w.-]+).*-\*-/,
];
const DECLARATION_BYTES = 4096;

/** The encoding that a text names for itself: an XML declaration, an HTML meta tag, `@charset` or a coding line. */
export async function declaredCodec(head: Buffer): Promise<Codec | undefined> {
  const text = head.toString('latin1', 0, DECLARATION_BYTES);
  if (!/coding|charset/i.test(text)) return undefined;
  const uncommented = text.replace(/<!--.*?(?:-->|$)/gs, '');
  const label = DECLARATIONS.map((form, index) => form.exec(index === 1 ? uncommented : text)?.[1]).find(Boolean);
  // Emacs adds the line ending to the name. ASCII says nothing of the other bytes, should there be any.
  const codec = label && !/ascii/i.test(label) ? await knownCodec(label.replace(/-(?:unix|dos|mac)$/, '')) : undefined;
  // A declaration that could be read a byte at a time is not in UTF-16, whatever it says.
  return codec?.unit === 1 ? codec : undefined;
}
