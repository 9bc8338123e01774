// Times are stored as text, which is in the order of time only if all of it is written in one way.

/** How the times of a column are written. */
export interface TimeForm {
  beforeTime: string;
  /** `Z` or an offset such as `+02:00`. Unset if no time has one. */
  zone: string | undefined;
  /** The length of the clock in a time that has a zone: 5 for `10:30`, and 12 for `10:30:00.250`. */
  width: number;
}

const DAY_LENGTH = 10;
const MIDNIGHT = '00:00:00.';

function zoneOf(iso: string): string | undefined {
  if (iso.endsWith('Z')) return 'Z';
  const sign = iso[iso.length - 6];
  return iso.length > DAY_LENGTH + 6 && (sign === '+' || sign === '-') ? iso.slice(-6) : undefined;
}

/** The ways in which the dates of one column, in ISO 8601, write their times. */
export class TimeForms {
  readonly separators = new Set<string>();
  readonly zones = new Set<string>();
  readonly widths = new Set<number>();

  add(iso: string): void {
    if (iso.length <= DAY_LENGTH) return;
    this.separators.add(iso.charAt(DAY_LENGTH));
    const zone = zoneOf(iso);
    if (!zone) return;
    this.zones.add(zone);
    this.widths.add(iso.length - DAY_LENGTH - 1 - zone.length);
  }
}

/** The form for a column. If the table has several offsets, all its columns take UTC, so that they can be compared. */
export function commonForm(own: TimeForms, table: TimeForms[]): TimeForm & { isShifted: boolean; isAsSaved: boolean } {
  const isShifted = own.zones.size > 0 && new Set(table.flatMap(({ zones }) => [...zones])).size > 1;
  const peers = isShifted ? table.filter(({ zones }) => zones.size > 0) : [own];
  return {
    beforeTime: [...(peers[0]?.separators ?? [])][0] ?? ' ',
    zone: isShifted ? 'Z' : [...own.zones][0],
    width: Math.max(0, ...peers.flatMap(({ widths }) => [...widths])),
    isShifted,
    isAsSaved: !isShifted && own.separators.size <= 1 && own.widths.size <= 1,
  };
}

/** The same instant in that form. A time with no zone keeps its clock. */
export function inForm(iso: string, { beforeTime, zone, width }: TimeForm): string {
  if (iso.length <= DAY_LENGTH) return iso;
  const [day, time, ownZone] = [iso.slice(0, DAY_LENGTH), iso.slice(DAY_LENGTH + 1), zoneOf(iso)];
  const minute = zone && ownZone ? Date.parse(`${day}T${time.slice(0, 5)}${ownZone}`) : Number.NaN;
  const moved = new Date(minute - Date.parse(`1970-01-01T00:00${zone}`)).toJSON();
  if (!moved || !ownZone) return day + beforeTime + time;
  const seconds = time.slice(5, -ownZone.length).replace(/^:00(?:\.0+)?$|\.0+$|(?<=\.\d*[1-9])0+$/, '');
  const clock = moved.slice(DAY_LENGTH + 1, DAY_LENGTH + 6) + seconds;
  return (
    moved.slice(0, DAY_LENGTH) + beforeTime + clock + MIDNIGHT.padEnd(width, '0').slice(clock.length, width) + zone
  );
}
