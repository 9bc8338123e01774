export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}

/** How long `action` takes in ms, and what it gives. */
export async function timed<Value>(action: () => Value | Promise<Value>): Promise<[number, Value]> {
  const started = performance.now();
  const value = await action();
  return [performance.now() - started, value];
}

/** Two or three significant digits. */
export function round(value: number): string {
  return value >= 99.95 ? count(Math.round(value)) : value.toPrecision(value >= 1 ? 3 : 2);
}

export function count(value: number): string {
  return value.toLocaleString('en');
}

/** Fails the row that is being measured, so that no time is reported for a wrong answer. */
export function expectSame(actual: unknown, expected: unknown): void {
  if (actual !== expected)
    throw new Error(`Wrong answer: ${String(actual).slice(0, 300)}\nExpected: ${String(expected).slice(0, 300)}`);
}

export function expectIn(text: string, ...parts: string[]): void {
  const missing = parts.find((part) => !text.includes(part));
  if (missing !== undefined) throw new Error(`Wrong answer: ${text.slice(0, 300)}\nIt lacks: ${missing.slice(0, 300)}`);
}
