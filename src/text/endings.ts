import { changedLines } from './line-changes.js';

const ENDING = /\r\n|\n|\r/g;

/** Finds the line ending in use at ascending offsets of `text`: that of the line there, or else of the last one. */
export function endingFinder(text: string): (offset: number) => string | undefined {
  const search = new RegExp(ENDING);
  let usual: string | undefined;
  let found: { index: number; ending: string | undefined } = { index: -1, ending: undefined };
  return (offset) => {
    if (found.index < offset) {
      search.lastIndex = text[offset] === '\n' && text[offset - 1] === '\r' ? offset - 1 : offset;
      const match = search.exec(text);
      found = match ? { index: match.index, ending: match[0] } : { index: text.length, ending: lastEnding(text) };
      // A stray carriage return, as a progress bar leaves, does not set the style of a file that has line feeds.
      if (found.ending === '\r') found.ending = usual ??= lastEnding(text);
    }
    return found.ending;
  };
}

export function lastEnding(text: string): string | undefined {
  const feed = text.lastIndexOf('\n');
  if (feed >= 0) return text[feed - 1] === '\r' ? '\r\n' : '\n';
  return text.includes('\r') ? '\r' : undefined;
}

export function withEnding(text: string, ending: string | undefined): string {
  return ending === undefined ? text : text.replace(/\r?\n/g, ending);
}

/** Gives `replacement` the endings of the text it replaces: kept lines keep theirs, and new lines take their neighbours'. */
export function adoptEndings(replaced: string, replacement: string, around: () => string | undefined): string {
  if (!replacement.includes('\n')) return replacement;
  // Lone carriage returns that the caller spelled out are content, and end no line.
  const ending = /\r(?!\n)/.test(replacement) ? /\r?\n/g : ENDING;
  const endings = replaced.match(ending) ?? [];
  if (new Set(endings).size <= 1) return withEnding(replacement, endings[0] ?? around());

  const lines = replacement.split(/\r?\n/);
  const changes = [...changedLines(replaced.split(ending), lines)];
  let change = 0;
  let shift = 0;
  return lines
    .map((line, index) => {
      for (let passed = changes[change]; passed && index >= passed.newTo; passed = changes[++change])
        shift = passed.to - passed.newTo;
      const inside = changes[change];
      const source =
        inside && index >= inside.newFrom ? Math.min(index + shift, Math.max(inside.to - 1, 0)) : index + shift;
      return index === lines.length - 1 ? line : line + (endings[source] ?? endings.at(-1));
    })
    .join('');
}
