import { COPY, type Connection, engine, pointerAt, TYPE, withCString } from './connection.js';
import { placesOf, toPlaces, withoutNoise } from './decimal.js';

const DETERMINISTIC_UTF8 = 0x801;
const MAX_EXAMPLES = 3;
const TRUE = /^\s*(?:true|t|yes|y|on)\s*$/i;
const FALSE = /^\s*(?:(?:false|f|no|n|off)\s*)?$/i;
export const PLAIN_NUMBER = /^\s*[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?\s*$/i;

/** Some of the values that the running query wanted as numbers, and that were none. */
const nonNumbers = new Set<string>();
/** For each sum in the running query, the most decimal places that a term of it has had. */
const placesOfSums = new Map<number, number>();

/** Some of the values that it wanted as true or false, and that were neither. */
const nonTruths = new Set<string>();

/** Runs one query, and gives examples of the text that it took as NULL. */
export function watchingText<T>(query: () => T): [result: T, { nonNumbers: string[]; nonTruths: string[] }] {
  nonNumbers.clear();
  nonTruths.clear();
  placesOfSums.clear();
  return [query(), { nonNumbers: [...nonNumbers], nonTruths: [...nonTruths] }];
}

/** The first argument, if it is text. */
function textIn(args: number): string | undefined {
  const pointer = pointerAt(args);
  const isText = engine._sqlite3_value_type(pointer) === TYPE.text;
  return isText ? engine.UTF8ToString(engine._sqlite3_value_text(pointer)) : undefined;
}

/** A value of SQL, where 2 and 2.0 differ. There are two of these, which every call fills again. */
class Operand {
  value = 0;
  isInteger = false;
  /** Set for an integer that `value` cannot hold exactly. */
  long: bigint | undefined;

  /** False for NULL, and for what is not a number. */
  read(args: number, index: number): boolean {
    const pointer = pointerAt(args + 4 * index);
    const type = engine._sqlite3_value_type(pointer);
    if (type === TYPE.null) return false;
    this.long = undefined;
    if (type === TYPE.real || type === TYPE.integer) {
      this.value = engine._sqlite3_value_double(pointer);
      this.isInteger = type === TYPE.integer;
      if (!this.isInteger || Number.isSafeInteger(this.value)) return true;
    }
    const text = type === TYPE.blob ? '(a blob)' : engine.UTF8ToString(engine._sqlite3_value_text(pointer));
    if (!PLAIN_NUMBER.test(text)) {
      if (nonNumbers.size < MAX_EXAMPLES) nonNumbers.add(text);
      return false;
    }
    this.value = Number(text);
    this.isInteger = !/[.e]/i.test(text);
    if (this.isInteger && !Number.isSafeInteger(this.value)) this.long = BigInt(text);
    return true;
  }

  get exact(): bigint {
    return this.long ?? BigInt(this.value);
  }

  give(context: number): void {
    if (this.isInteger) giveInteger(context, this.long ?? this.value);
    else engine._sqlite3_result_double(context, this.value);
  }
}

const [left, right] = [new Operand(), new Operand()];

/** As in SQLite, an integer that overflows becomes a real. */
function giveInteger(context: number, value: number | bigint): void {
  if (typeof value === 'number' && (value | 0) === value) engine._sqlite3_result_int(context, value);
  else if (BigInt.asIntN(64, BigInt(value)) === BigInt(value)) engine._sqlite3_result_int64(context, BigInt(value));
  else engine._sqlite3_result_double(context, Number(value));
}

/** A function that gives no result gives NULL. */
type Body = (context: number, count: number, args: number) => void;

function operator(
  apply: (a: number, b: number) => number,
  applyExactly: (a: bigint, b: bigint) => bigint,
  places: (a: number, b: number) => number,
): Body {
  return (context, _, args) => {
    const hasLeft = left.read(args, 0);
    if (!right.read(args, 1) || !hasLeft) return;
    const result = apply(left.value, right.value);
    if (!left.isInteger || !right.isInteger)
      engine._sqlite3_result_double(context, toPlaces(result, places(placesOf(left.value), placesOf(right.value))));
    else if (Number.isSafeInteger(result) && !left.long && !right.long) giveInteger(context, result);
    else giveInteger(context, applyExactly(left.exact, right.exact));
  };
}

const sumIdIn = (args: number): number => engine._sqlite3_value_double(pointerAt(args + 4));

// biome-ignore format: one line for each operator
const OPERATORS: Record<string, Body> = {
  fj_plus: operator((a, b) => a + b, (a, b) => a + b, Math.max),
  fj_minus: operator((a, b) => a - b, (a, b) => a - b, Math.max),
  fj_times: operator((a, b) => a * b, (a, b) => a * b, (a, b) => a + b),
};

/** SQLite's own `lower` and `upper` change only A to Z. */
function caseChange(change: (text: string) => string): Body {
  return (context, _, args) => {
    const text = engine._sqlite3_value_text(pointerAt(args));
    if (text)
      withCString(change(engine.UTF8ToString(text)), (result) =>
        engine._sqlite3_result_text(context, result, -1, COPY),
      );
  };
}

/** What `guardSql` puts into a query. */
const FUNCTIONS: Record<string, Body> = {
  ...OPERATORS,
  fj_number(context, _, args) {
    if (left.read(args, 0)) left.give(context);
  },
  fj_lower: caseChange((text) => text.toLowerCase()),
  fj_upper: caseChange((text) => text.toUpperCase()),
  // Casting a date to an integer is a known way to get its year.
  fj_number_or_year(context, _, args) {
    const year = /^\d{4}(?=-\d\d-\d\d)/.exec(textIn(args) ?? '');
    if (year) giveInteger(context, Number(year[0]));
    else if (left.read(args, 0)) left.give(context);
  },
  fj_digits(context, _, args) {
    if (PLAIN_NUMBER.test(textIn(args) ?? '') && left.read(args, 0)) left.give(context);
  },
  fj_truth(context, _, args) {
    const text = textIn(args);
    if (text === undefined || PLAIN_NUMBER.test(text)) {
      if (left.read(args, 0)) left.give(context);
    } else if (TRUE.test(text) || FALSE.test(text)) giveInteger(context, Number(TRUE.test(text)));
    else if (nonTruths.size < MAX_EXAMPLES) nonTruths.add(text);
  },
  fj_quotient(context, _, args) {
    if (!left.read(args, 0)) return;
    if (!left.isInteger) left.value = withoutNoise(left.value);
    left.give(context);
  },
  fj_term(context, _, args) {
    if (!left.read(args, 0)) return;
    left.give(context);
    if (left.isInteger) return;
    const id = sumIdIn(args);
    const known = placesOfSums.get(id) ?? 0;
    const places = placesOf(left.value, known);
    if (places > known) placesOfSums.set(id, places);
  },
  // SQLite compensates for rounding as it adds, so its sum is within a hair of the decimal one.
  fj_sum(context, _, args) {
    if (!left.read(args, 0)) return;
    if (!left.isInteger) left.value = toPlaces(left.value, placesOfSums.get(sumIdIn(args)) ?? 0);
    left.give(context);
  },
};

const POINTERS = Object.entries(FUNCTIONS).map(([name, body]) => [name, engine.addFunction(body, 'viii')] as const);

export function addNumberFunctions({ handle }: Connection): void {
  for (const [name, pointer] of POINTERS)
    withCString(name, (text) =>
      engine._sqlite3_create_function_v2(handle, text, -1, DETERMINISTIC_UTF8, 0, pointer, 0, 0, 0),
    );
}
