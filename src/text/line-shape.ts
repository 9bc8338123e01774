const DAY = '(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:s?day|nesday|rsday|urday)?';
const MONTH = '(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:r?uary|ch|il|e|y|ust|t|tember|ober|ember)?';

/** What differs from one line of a log to the next, though the message is the same. The first form that fits counts. */
const VARYING = new RegExp(
  [
    // UUIDs, and hardware addresses.
    String.raw`\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\b(?:[0-9a-fA-F]{2}:){5,}[0-9a-fA-F]{2}\b`,
    // Hashes and pointers.
    String.raw`\b0x[0-9a-fA-F]+|(?<![a-zA-Z0-9])(?:(?=[a-fA-F]{0,7}\d)[0-9a-fA-F]{4,}|[0-9a-f]{6,})(?![a-zA-Z0-9])`,
    // Random tokens. A name such as Base64Error or Http2Stream has one run of digits, and is not one.
    String.raw`(?<![a-zA-Z0-9])(?=[a-zA-Z0-9]{8})[a-zA-Z]*\d+[a-zA-Z]+\d[a-zA-Z0-9]*`,
    // The value of a field that is called an id.
    String.raw`(?<=(?:\b[iI][dD]|[_.-][iI][dD]|[a-z]I[dD]|\btrace|\bsession|\btoken)"?(?:=|: ?)"?)[\w-]+`,
    // The words of a date.
    String.raw`\b${DAY}\b(?=,? +(?:\d|${MONTH}))|\b${MONTH}\b(?=[ /.-]+\d)|(?<=\d ?)[AP]M\b`,
    // Numbers, with the unit of a time or a size.
    String.raw`\d+(?: ?(?:[nµum]?s|min|[mh]|[kKMGT]i?B)(?![a-zA-Z]))?`,
  ].join('|'),
  'g',
);

/** A line with each number, id and time blanked out. Lines that say the same thing have the same shape. */
export function shapeOfLine(line: string): string {
  return line
    .replace(VARYING, '#')
    .replace(/[-+]?#(?:[-+:.,/T ]*#)*/g, '#')
    .replace(/\s+/g, ' ')
    .replace(/([[(=]) #/g, '$1#');
}
