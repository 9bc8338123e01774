import fs from 'node:fs';

const PAGE = new URL('../docs/performance.md', import.meta.url);

/** Prints the tables, and writes each between its markers in docs/performance.md. */
export class Report {
  hasFailed = false;
  private readonly only: RegExp | undefined;

  /** With `only`, just the rows that match are measured, and the page stays as it is. */
  constructor(only: RegExp | undefined) {
    this.only = only;
  }

  wants(name: string): boolean {
    return this.only?.test(name) ?? true;
  }

  /** Gives the row, or none if it is not wanted. One that fails says so, and the run goes on. */
  async row(name: string, measure: () => Promise<string[]>): Promise<string[][]> {
    if (!this.wants(name)) return [];
    console.error(`${name}...`);
    try {
      return [[name, ...(await measure())]];
    } catch (error) {
      this.fail(name, error);
      return [[name, 'failed']];
    }
  }

  fail(name: string, error: unknown): void {
    this.hasFailed = true;
    console.error(`FAILED: ${name}: ${error instanceof Error ? error.message : error}`);
  }

  table(marker: string, header: string[], rows: string[][]): void {
    if (rows.length === 0) return;
    const widths = header.map((title, column) =>
      Math.max(3, title.length, ...rows.map((row) => row[column]?.length ?? 0)),
    );
    const line = (cells: string[]): string =>
      `| ${widths.map((width, column) => (cells[column] ?? '').padEnd(width)).join(' | ')} |`;
    this.text(marker, [header, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n'));
  }

  text(marker: string, text: string): void {
    console.log(`\n${text}\n`);
    if (this.only) return;
    const region = new RegExp(`<!-- ${marker} -->[^]*<!-- /${marker} -->`);
    const page = fs.readFileSync(PAGE, 'utf8');
    if (!region.test(page)) throw new Error(`docs/performance.md lacks the markers of "${marker}".`);
    fs.writeFileSync(
      PAGE,
      page.replace(region, () => `<!-- ${marker} -->\n\n${text}\n\n<!-- /${marker} -->`),
    );
  }
}
