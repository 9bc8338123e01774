/** Adobe's Symbol encoding, from 0x20 and from 0xA0. Pieces of tall brackets are left out. */
const SYMBOL_LOW = ' !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼';
const SYMBOL_HIGH = '€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑';
const SYMBOL: Record<number, string> = { 241: '⟩', 242: '∫' };

/** The dingbats that carry meaning in forms and lists, by their code in each font. */
const DINGBATS: Record<string, Record<number, string>> = {
  wingdings: {
    ...{ 40: '☎', 42: '✉', 74: '☺', 76: '☹', 108: '●', 110: '■', 111: '☐', 113: '☐', 120: '☒', 159: '•' },
    ...{ 167: '▪', 168: '☐', 171: '★', 216: '➢', 223: '←', 224: '→', 225: '↑', 226: '↓', 231: '←', 232: '→' },
    ...{ 251: '✗', 252: '✓', 253: '☒', 254: '☑' },
  },
  'wingdings 2': { 79: '✗', 80: '✓', 81: '☒', 82: '☑', 83: '☒', 84: '☒', 163: '☐' },
};

export function isSymbolFont(font = ''): boolean {
  return /^(?:symbol|webdings|wingdings(?: [23])?)$/i.test(font);
}

/** What `text` shows in `font`. Symbol fonts draw other things for letters: "5 mg" may show as "5 μg". */
export function inFont(text: string, font: string | undefined): string {
  if (!font || !isSymbolFont(font)) return text;
  // Office also keeps these fonts' characters at U+F000 and up.
  return text.replace(/[!-\xff\uf020-\uf0ff]/g, (char) => {
    const code = char.charCodeAt(0) & 0xff;
    if (code === 0x20 || char === '\xa0') return ' ';
    const shown = /^symbol$/i.test(font) ? symbol(code) : DINGBATS[font.toLowerCase()]?.[code];
    return shown ?? `[symbol: ${font} ${code}]`;
  });
}

function symbol(code: number): string | undefined {
  return SYMBOL_LOW[code - 0x20] ?? SYMBOL_HIGH[code - 0xa0] ?? SYMBOL[code];
}
