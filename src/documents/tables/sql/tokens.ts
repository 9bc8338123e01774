export interface Token {
  kind: 'string' | 'blob' | 'quoted' | 'number' | 'word' | 'symbol';
  text: string;
  /** A word or a symbol in upper case, and otherwise empty. */
  key: string;
}

const KINDS = ['string', 'blob', 'quoted', 'number', 'word', 'symbol'] as const;
const TOKEN = new RegExp(
  [
    /[ \t\n\f\r]+|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/,
    /('[^']*(?:''[^']*)*')/,
    /(x'[\da-f]*')/,
    /("[^"]*(?:""[^"]*)*"|`[^`]*(?:``[^`]*)*`|\[[^\]]*\])/,
    /(0x[\da-f_]+|(?:\d[\d_]*(?:\.[\d_]*)?|\.\d[\d_]*)(?:e[+-]?\d+)?)/,
    /([\w\x80-\uffff][\w$\x80-\uffff]*)/,
    /(->>|->|\|\||<<|>>|<=|>=|<>|!=|==|[\s\S])/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'gi',
);

/** Splits SQL as SQLite does, and leaves out spaces and comments. */
export function tokenize(sql: string): Token[] {
  return [...sql.matchAll(TOKEN)].flatMap(([text, ...groups]) => {
    const kind = KINDS[groups.findIndex((group) => group !== undefined)];
    return kind ? { kind, text, key: kind === 'word' || kind === 'symbol' ? text.toUpperCase() : '' } : [];
  });
}

/** A name or a string, without its quotes. */
export function unquoted({ kind, text }: Token): string {
  if (kind !== 'quoted' && kind !== 'string') return text;
  const quote = text.charAt(0);
  return quote === '[' ? text.slice(1, -1) : text.slice(1, -1).replaceAll(quote + quote, quote);
}
