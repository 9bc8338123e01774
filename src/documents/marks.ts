import { mark } from './office/attachments.js';
import { bodyText, type Look, spansText } from './office/spans.js';
import { oneLine } from './text-sink.js';

// Every reader marks things as the readers of docx, xlsx and pptx do.
export { bodyText, mark };

export type Script = NonNullable<Look['script']>;

const ORDINAL_ENDING = /^\s*(?:st|nd|rd|th|er|re|ème)\s*$/;

/** Raised or lowered digits must not join the number before them: 10⁶ is not 106. */
export function scripted(text: string, script: Script | undefined): string {
  return script && !ORDINAL_ENDING.test(text) ? eachLine(text, { script }) : text;
}

export function struck(text: string): string {
  return eachLine(text, { isStruck: true });
}

/** A link within the document is left as its text. */
export function linked(text: string, target: string | undefined): string {
  if (!target || target.startsWith('#')) return text;
  return text.trim() ? eachLine(text, { link: oneLine(target) }) : `${text}[link] ${oneLine(target)} `;
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return mark(count === 1 ? one : `${count} ${many}`);
}

/** `place` is a cell, or the number by which the text refers to the comment. */
export function comment(author: string | undefined, text: string, place?: string): string {
  const by = author?.trim() && !text.startsWith(`${author}:`) ? `${author}: ` : '';
  return oneLine(`${mark(place ? `comment ${place}` : 'comment')} ${by}${text.trim()}`);
}

export function heading(level: number, text: string): string {
  return text.trim() && `${'#'.repeat(Math.min(Math.max(level, 1), 6))} ${oneLine(text)}`;
}

/** Headings stay headings, so that an outline still finds them. */
function eachLine(text: string, look: Look): string {
  return text.replace(/^(#{1,6} )?(.+)/gm, (_, hashes = '', line) => hashes + spansText([{ ...look, text: line }]));
}
