import { oneLine } from './text-sink.js';

export type Script = 'super' | 'sub';

const PLAIN = '0123456789+-−=()';
const SCRIPTS: Record<Script, string> = { super: '⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾', sub: '₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎' };

/** Raised or lowered digits must not join the number before them: 10⁶ is not 106. */
export function scripted(text: string, script: Script | undefined): string {
  if (!script || !/\d/.test(text)) return text;
  return around(text, (core) =>
    [...core].every((character) => PLAIN.includes(character))
      ? [...core].map((character) => SCRIPTS[script][PLAIN.indexOf(character)]).join('')
      : `${script === 'super' ? '^' : '_'}(${core})`,
  );
}

export function struck(text: string): string {
  return text.replace(/.+/g, (line) => around(line, (core) => `~~${core}~~`));
}

export function linked(text: string, target: string | undefined): string {
  if (!target || target.startsWith('#') || target.replace(/^mailto:|\/$/g, '') === text.trim().replace(/\/$/, ''))
    return text;
  return text.trim() ? around(text, (core) => `[${core}](${oneLine(target)})`) : `${text}[link: ${oneLine(target)}]`;
}

/** Stands for something that is not running text, such as a picture or a comment. */
export function mark(kind: string, detail = ''): string {
  return detail.trim() ? `[${oneLine(kind)}: ${oneLine(detail)}]` : `[${oneLine(kind)}]`;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return mark(count === 1 ? one : `${count} ${many}`);
}

export function comment(author: string | undefined, text: string): string {
  return mark(author?.trim() ? `comment by ${author}` : 'comment', text);
}

export function heading(level: number, text: string): string {
  return text.trim() && `${'#'.repeat(Math.min(Math.max(level, 1), 6))} ${oneLine(text)}`;
}

/** Changes the text, and leaves the white space at its ends where it is. */
function around(text: string, change: (core: string) => string): string {
  const core = text.trim();
  return core ? text.replace(core, () => change(core)) : text;
}
