import { count, someOf } from '../../../text/format.js';
import type { Hints } from '../hints.js';
import { type Doubt, quoted } from '../table.js';
import { type Cell, filledIn, hasGapBetween, isFilled, type Row } from './grid.js';
import type { Shape } from './header.js';
import { spellingOf } from './numbers.js';
import { Numerals } from './numerals.js';
import { Profile, Tally } from './profile.js';

const TOTAL_WORD =
  '(?:(?:grand|sub)[ -]?)?(?:totals?|totale|totaal|totalt|totaux)|sum|summe|zwischensumme|gesamt(?:summe|ergebnis|betrag)?|insgesamt|somme|sous-total|suma|summa|razem|итого|всего|[合总總小][计計]|합계';
const TOTAL = new RegExp(String.raw`^(?:${TOTAL_WORD})(?!\p{L})|\s(?:sub)?total:?$`, 'iu');
const ONLY_TOTAL = new RegExp(String.raw`^(?:${TOTAL_WORD})[\s:.]*$`, 'iu');
const STATISTIC =
  /^(?:average|avg|mean|median|minimum|maximum|min|max|count|durchschnitt|mittelwert|moyenne|promedio)[\s:.]*$/i;
/** This many rows are held back, until it is known whether they end the table. */
const FOOT_ROWS = 20;

type Sums = Profile['sums'];

/** A pass over the rows below the header. It profiles the data, and finds the rows that are not data. */
export class Survey {
  readonly profiles: Profile[] = [];
  readonly notes: string[] = [];
  doubt: Doubt | undefined;
  private readonly reasons = new Map<string, number[]>();
  private readonly short = new Tally();
  private readonly keptTotals = new Tally();
  private held: Row[] = [];
  private rows = 0;
  private lastData: Row | undefined;
  private above: Row | undefined;
  /** Where the sums stood after the last subtotal. */
  private subtotal = { rows: 0, sums: [] as Sums[] };
  /** A first row that is called a total, and can be checked only at the end. */
  private leadingTotal: Row | undefined;

  /** `shape` is absent where every row is a record. `width` is given where rows should all be that long. */
  constructor(
    private readonly hints: Hints,
    private readonly layout: { shape?: Shape; header?: Row | undefined; width?: number | undefined },
    private readonly onData?: (row: Row) => void,
  ) {}

  read(rows: Iterable<Row>): this {
    for (const row of rows) {
      if (!this.layout.shape) this.take(row);
      else if (this.held.push(row) === 2 * FOOT_ROWS)
        for (const each of this.held.splice(0, FOOT_ROWS)) this.sort(each);
    }
    const footnotes = this.held.splice(this.footnotesStart());
    const statistics = this.held.splice(this.held.findLastIndex((row) => !labelOf(row, STATISTIC)) + 1);
    for (const row of this.held) this.sort(row, row === this.held.at(-1));
    for (const row of statistics) this.sortStatistic(row);
    for (const row of footnotes) this.leaveOut(row, 'text below the table');
    if (this.leadingTotal) this.sortTotal(this.leadingTotal, false);
    for (const [reason, lines] of this.reasons)
      this.notes.push(`left out as ${reason}: ${lines.length > 1 ? 'lines' : 'line'} ${someOf(lines)}`);
    const { short, keptTotals } = this;
    if (short.count > 0)
      this.notes.push(
        `${count(short.count, 'row')} with too few cells, first on line ${short.line}: the last columns are NULL there`,
      );
    if (keptTotals.count > 0)
      this.notes.push(
        `${count(keptTotals.count, 'row')} such as ${quoted(keptTotals.first)} (line ${keptTotals.line}) may be totals, but are counted as data; the hint totals=drop leaves them out`,
      );
    return this;
  }

  private sort(row: Row, isLast = false): void {
    const { header, shape } = this.layout;
    const followsGap = hasGapBetween(this.above, row);
    const isFirst = this.above === undefined;
    this.above = row;
    const label = this.hints.totals === 'keep' ? undefined : labelOf(row, TOTAL);
    if (header && this.repeats(row, header)) this.leaveOut(row, 'a repeat of the header');
    else if (isFirst && row.cells.every((cell) => /^(?:[-=:]{3,})?$/.test(String(cell)))) this.leaveOut(row, 'a rule');
    else if (isFirst && header && shape?.isUnits(row)) this.leaveOut(row, 'units');
    else if (label && isFirst && !isLast) this.leadingTotal = row;
    else if (label) this.sortTotal(row, isLast);
    else if (isLast && this.hints.totals !== 'keep' && this.isUnnamedTotal(row)) this.leaveOut(row, 'totals');
    else {
      if (followsGap && this.hints.last === undefined && shape?.startsTable(row))
        this.doubt ??= {
          message: `Line ${row.line} seems to start a second table, with ${quoted(row.cells.find(isFilled) ?? '')}.`,
          resolution: `Call again with hints "last=${row.line - 1}" for the first table, or "header=${row.line}" for the second. To take all as one, give the very last line as last.`,
        };
      this.take(row);
    }
  }

  /** A row is not a total just by its name: Total is also a company. */
  private sortTotal(row: Row, isLast: boolean): void {
    const label = labelOf(row, TOTAL) ?? '';
    const isOnlyTheWord = ONLY_TOTAL.test(label);
    const isBare = this.emptyTextCells(row) > 0;
    const namesGroup = this.lastData?.cells.includes(label.replace(/\s+\S+$/, ''));
    const enough = isOnlyTheWord || isBare || namesGroup ? 1 : 2;
    const addsUp = this.addsUp(row, { rows: 0, sums: [] }, enough) || this.addsUp(row, this.subtotal, enough);
    if (addsUp || (isOnlyTheWord && (this.hints.totals === 'drop' || (isLast && isBare)))) {
      this.leaveOut(row, 'totals');
      this.subtotal = { rows: this.rows, sums: this.profiles.map(({ sums }) => ({ ...sums })) };
      return;
    }
    const hasNumber = row.cells.some((cell) => isFilled(cell) && spellingOf(cell));
    if (isOnlyTheWord && hasNumber && isLast && this.rows > 0 && this.keptTotals.count === 0)
      this.doubt ??= {
        message: `The last row, ${quoted(label)} on line ${row.line}, is ambiguous: it is named like a total, but is not the sum of the rows above.`,
        resolution: 'Call again with hints "totals=drop" to leave it out, or "totals=keep" to count it as data.',
      };
    else if (hasNumber && (isOnlyTheWord || isBare)) this.keptTotals.add(label, row.line);
    this.take(row);
  }

  /** For the rows that end a table and are named as an average or the like. Max is also a person. */
  private sortStatistic(row: Row): void {
    const { totals } = this.hints;
    const followsTotals = this.above !== undefined && this.reasons.get('totals')?.at(-1) === this.above.line;
    const isClear = followsTotals || totals === 'drop' || this.emptyTextCells(row) > 0;
    this.above = row;
    if (totals !== 'keep' && isClear) this.leaveOut(row, 'totals');
    else {
      if (totals !== 'keep') this.keptTotals.add(labelOf(row, STATISTIC) ?? '', row.line);
      this.take(row);
    }
  }

  private isUnnamedTotal(row: Row): boolean {
    const texts = row.cells.filter((cell) => isFilled(cell) && !spellingOf(cell)).length;
    return texts <= 1 && this.emptyTextCells(row) > 0 && this.addsUp(row, { rows: 0, sums: [] }, 2 + texts);
  }

  /** How many of the columns that all other rows fill with text or dates are empty in this one. */
  private emptyTextCells({ cells }: Row): number {
    const isAlwaysText = (profile: Profile): boolean =>
      (profile.kind !== 'number' || profile.codes.count > 0) && profile.filled === this.rows;
    return this.profiles.filter((profile, index) => isAlwaysText(profile) && !isFilled(cells[index])).length;
  }

  /** Whether one of the row's numbers is the sum of its column since `start`, to within the rounding of a cent. */
  private addsUp({ cells }: Row, start: Survey['subtotal'], fewestRows: number): boolean {
    if (this.rows - start.rows < fewestRows) return false;
    return cells.some((cell, index) => {
      const [number, profile] = [isFilled(cell) && spellingOf(cell), this.profiles[index]];
      if (!number || !profile || number.withPoint === 0) return false;
      return (['withPoint', 'withComma'] as const).some((mark) => {
        const sum = profile.sums[mark] - (start.sums[index]?.[mark] ?? 0);
        return Math.abs(sum - number[mark]) <= Math.min(0.0101, Math.abs(sum) / 1000) + Math.abs(sum) * 1e-10;
      });
    });
  }

  private repeats({ cells }: Row, header: Row): boolean {
    const isSame = (name: Cell, index: number): boolean => (cells[index] ?? '') === name;
    return header.cells.every(isSame) && filledIn(header) > 1;
  }

  /** Lines of text alone at the end are notes if they stand apart, or do not fit the column that they are in. */
  private footnotesStart(): number {
    const { held } = this;
    const isLoneText = (row: Row): boolean => filledIn(row) === 1 && !spellingOf(row.cells.find(isFilled) ?? '');
    if (this.hints.last !== undefined) return held.length;
    const lastData = held.findLastIndex((row) => !isLoneText(row));
    const start = held.findIndex((row, index) => {
      const [above, text] = [held[index - 1], String(row.cells[0])];
      if (text === '```') return index === held.length - 1;
      if (!above || lastData < 0 || index <= lastData || filledIn(held[lastData] as Row) < 2) return false;
      return hasGapBetween(above, row) || /^[#*(]|:\s/.test(text) || (text.includes(' ') && text.length > 40);
    });
    return start < 0 ? held.length : start;
  }

  private leaveOut({ line }: Row, reason: string): void {
    if (!this.reasons.get(reason)?.push(line)) this.reasons.set(reason, [line]);
  }

  private take(row: Row): void {
    const { cells, line } = row;
    this.lastData = row;
    this.onData?.(row);
    const { width } = this.layout;
    this.rows++;
    if (width !== undefined && cells.length < (this.layout.header?.cells.findLastIndex(isFilled) ?? width - 1) + 1)
      this.short.add('', line);
    if (width !== undefined && cells.length > width && !this.hints.ragged && cells.findLastIndex(isFilled) >= width)
      this.doubt ??= {
        message: `Line ${line} has ${cells.length} cells where ${width} are expected, so it is ambiguous which column each is in. A separator inside a value may lack its quotes.`,
        resolution:
          'Mend that line, or call again with hints "ragged=keep" to put the extra cells in columns of their own.',
      };
    while (this.profiles.length < cells.length)
      this.profiles.push(new Profile(this.layout.shape ? undefined : new Numerals()));
    for (let index = 0; index < cells.length; index++) {
      const cell = cells[index];
      if (isFilled(cell)) this.profiles[index]?.add(cell, line);
    }
  }
}

/** The first text of a row, if it is such a name. */
function labelOf({ cells }: Row, name: RegExp): string | undefined {
  for (const cell of cells) {
    if (typeof cell === 'string' && cell !== '' && !/^[-\d]/.test(cell)) return name.test(cell) ? cell : undefined;
  }
  return undefined;
}
