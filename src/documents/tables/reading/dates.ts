/** A date in ISO 8601 for each order that makes it one. Most spellings give the same for both. */
export interface DateSpelling {
  dmy: string | undefined;
  mdy: string | undefined;
  /** Its year has only two digits. */
  lacksCentury?: boolean;
}

const ISO =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?$/;
const TWO_NUMBERS = /\d\D+\d/;
const TIME =
  /(?:,? +|T)(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?(Z|UTC|GMT|(?:UTC|GMT)?[+-]\d\d(?::?\d\d)?)?$/i;
/** In `2024-01-31 09:00-10:30`, the second time is an end and not an offset. */
const SPAN = / (\d\d?):\d\d ?-(\d\d)(?::\d\d)?$/;
const YEAR_FIRST = /^(\d{4})(?:[-/.]|年)(\d\d?)(?:[-/.]|月)(\d\d?)日?$/;
const YEAR_LAST = /^(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)$/;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const DAY_THEN_NAME =
  /^(?<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?:de )?(?<month>\p{L}{3,})\.?,?[-/ ]?(?:de )?(?<year>\d{4}|\d\d)$/u;
const NAME_THEN_DAY = /^(?<month>\p{L}{3,})\.?[-/ ](?<day>\d\d?)(?:st|nd|rd|th)?,?[-/ ](?<year>\d{4}|\d\d)$/u;
const LANGUAGES = ['en', 'en-GB', 'de', 'fr', 'es', 'it', 'pt', 'nl'];
/** As POSIX has it, 69 is 1969 and 68 is 2068. */
const FIRST_YEAR = 1969;

let months: Map<string, number> | undefined;

function monthNamed(name: string): number {
  months ??= new Map(
    LANGUAGES.flatMap((language) =>
      (['long', 'short'] as const).flatMap((month) => {
        const { format } = new Intl.DateTimeFormat(language, { month, timeZone: 'UTC' });
        const nameOf = (index: number): string => format(Date.UTC(2000, index)).toLowerCase().replace('.', '');
        return Array.from({ length: 12 }, (_, index) => [nameOf(index), index + 1] as const);
      }),
    ),
  );
  return months.get(name.toLowerCase()) ?? 0;
}

/** A year of two digits is one of the hundred from `firstYear` on. */
export function dateOf(cell: string, firstYear = FIRST_YEAR): DateSpelling | undefined {
  if (cell.length < 6 || cell.length > 48) return undefined;
  const span = cell.includes(' ') && SPAN.exec(cell);
  if (span && Number(span[2]) >= Number(span[1])) return undefined;
  if (ISO.test(cell)) return { dmy: cell, mdy: cell };
  if (!TWO_NUMBERS.test(cell)) return undefined;
  const clock = TIME.exec(cell);
  const time = clock ? timeOf(clock) : '';
  if (time === undefined) return undefined;
  const day = cell.slice(0, clock?.index).replace(WEEKDAY, '');
  const inFull = (year = ''): number =>
    year.length > 2 ? Number(year) : firstYear + ((Number(year) + 100 - (firstYear % 100)) % 100);
  const [, first = '', mark, second = '', year = ''] = YEAR_LAST.exec(day) ?? [];
  if (mark) {
    // 1.2.10 is a version.
    if (mark === '.' && year.length === 2 && day.length < 8) return undefined;
    const [dmy, mdy] = [iso(inFull(year), second, first, time), iso(inFull(year), first, second, time)];
    // Those who write dates with points put the day first.
    return dmy || mdy ? { dmy, mdy: mark === '.' && dmy ? dmy : mdy, lacksCentury: year.length === 2 } : undefined;
  }
  const numbered = YEAR_FIRST.exec(day);
  const named = numbered ? undefined : (DAY_THEN_NAME.exec(day) ?? NAME_THEN_DAY.exec(day))?.groups;
  const date = named
    ? iso(inFull(named.year), monthNamed(named.month ?? ''), named.day, time)
    : numbered && iso(Number(numbered[1]), numbered[2], numbered[3], time);
  return date ? { dmy: date, mdy: date, lacksCentury: named?.year?.length === 2 } : undefined;
}

function iso(fullYear: number, month: string | number = '', day = '', time: string): string | undefined {
  const date = new Date(Date.UTC(fullYear, Number(month) - 1, Number(day)));
  const exists = date.getUTCMonth() === Number(month) - 1 && date.getUTCFullYear() === fullYear;
  return exists ? `${fullYear}-${twoDigits(month)}-${twoDigits(day)}${time}` : undefined;
}

function timeOf([, hour, minute, seconds = ':00', half, zone = '']: RegExpExecArray): string | undefined {
  const hours = half ? (Number(hour) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hour);
  const [, offsetHours, offsetMinutes = '00'] = /([+-]\d\d):?(\d\d)?/.exec(zone) ?? [];
  const offset = offsetHours ? `${offsetHours}:${offsetMinutes}` : zone && 'Z';
  return hours > 24 ? undefined : ` ${twoDigits(hours)}:${minute}${seconds.replace(',', '.')}${offset}`;
}

function twoDigits(number: string | number): string {
  return String(number).padStart(2, '0');
}
