import { invalid } from '../../errors.js';
import { CHANGE_ID } from '../store/format.js';

/** Where a stretch of the history begins. */
export type Since = { id: string } | { timeMs: number } | 'start';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const AMOUNT =
  /(\d+(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z]) */g;
const TIME =
  /^(?:(\d{4}-\d\d-\d\d)|(today|yesterday))?(?:(?:^|[t ] *)(\d\d?):(\d\d(?::\d\d(?:\.\d+)?)?) *(z|[+-]\d\d:?\d\d)?)?$/;

/** A time with no zone is local, as a person means it. */
export function parseSince(text: string, now = new Date()): Since {
  const word = text.trim().toLowerCase();
  if (word === 'start') return word;
  if (CHANGE_ID.test(word)) return { id: word };
  const amounts = [...word.matchAll(AMOUNT)];
  if (amounts.length > 0 && /^(?:ago)?$/.test(word.replace(AMOUNT, '')))
    return {
      timeMs: amounts.reduce(
        (time, [, amount, unit = '']) => time - Number(amount) * (UNIT_MS[unit.charAt(0)] ?? 0),
        now.getTime(),
      ),
    };
  const [whole, date, day, hour = '0', rest = '00', zone = ''] = TIME.exec(word) ?? [];
  const named = new Date(now.getFullYear(), now.getMonth(), now.getDate() - Number(day === 'yesterday'));
  const timeMs = Date.parse(`${date ?? localDate(named)}T${hour.padStart(2, '0')}:${rest}${zone.toUpperCase()}`);
  // The parser takes February 30 for a day in March.
  const isRealDay = !date || new Date(date).getUTCDate() === Number(date.slice(-2));
  if (whole && isRealDay && !Number.isNaN(timeMs)) return { timeMs };
  throw invalid(
    `since is "${text.slice(0, 100)}", which is no change id, duration or time.`,
    'Give a change id, "start", a duration such as "2h" or "30m", or a time such as "14:30" or "2025-01-31T14:30Z".',
  );
}

/** Such as 2025-01-31. */
export function localDate(time: Date): string {
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
