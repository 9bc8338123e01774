export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** How long `action` takes in ms, and what it gives. */
export async function timed(action) {
  const started = performance.now();
  const value = await action();
  return [performance.now() - started, value];
}

/** Two or three significant digits. */
export function round(value) {
  return value >= 100 ? value.toFixed(0) : value.toPrecision(value >= 1 ? 3 : 2);
}

export function printTable(title, header, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`;
  console.log(['', `### ${title}`, '', line(header), line(header.map(() => '---')), ...rows.map(line)].join('\n'));
}
