import { type Connection, quoteName, SqlError } from '../sql/connection.js';
import { watchingText } from '../sql/functions.js';
import { guardSql } from '../sql/guard.js';
import { type Token, tokenize, unquoted } from '../sql/tokens.js';
import type { Table } from '../table.js';

/**
 * Where a generated column has taken text for 0, a temporary view hides its table, and works the column out as a query
 * would. Other tables stay as they are, since a view has no rowid.
 */
export function guardGeneratedColumns(connection: Connection, table: Table, definition: string): void {
  const formulas = formulasIn(tokenize(definition));
  if (formulas.size === 0) return;
  // One generated column may use another. SQLite allows no loop among them.
  const expanded = (formula: Token[]): Token[] =>
    formula.flatMap((token, at) => {
      const isName = /word|quoted/.test(token.kind) && formula[at + 1]?.key !== '(';
      const inner = isName && formulas.get(unquoted(token).toLowerCase());
      return inner ? expanded(inner) : token;
    });
  const from = `FROM main.${quoteName(table.name)}`;
  const guarded = (name: string): string | undefined => {
    const formula = formulas.get(name.toLowerCase());
    if (!formula) return undefined;
    const sql = guardSql(expanded(formula));
    const [, { nonNumbers }] = watchingText(() => connection.all(`SELECT count(${sql}) ${from}`));
    return nonNumbers.length > 0 ? `${sql} AS ${quoteName(name)}` : undefined;
  };
  try {
    const changed = table.columns.map(({ name }) => guarded(name));
    const list = table.columns.map(({ name }, at) => changed[at] ?? quoteName(name));
    if (changed.some(Boolean)) connection.all(`CREATE TEMP VIEW ${quoteName(table.name)} AS SELECT ${list} ${from}`);
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    table.notes.push('in its generated columns, SQLite may take text that is not a number for 0');
  }
}

/** From the tokens of a CREATE TABLE: the `(…)` after AS in each column that has one, by its name in lower case. */
function formulasIn(tokens: Token[]): Map<string, Token[]> {
  const formulas = new Map<string, Token[]>();
  let [depth, name, opening] = [0, '', 0];
  for (const [at, token] of tokens.entries()) {
    if (depth === 1 && /^[(,]$/.test(tokens[at - 1]?.key ?? '')) name = unquoted(token).toLowerCase();
    if (token.key === '(' && ++depth === 2) opening = at;
    if (token.key === ')' && --depth === 1 && tokens[opening - 1]?.key === 'AS')
      formulas.set(name, tokens.slice(opening, at + 1));
  }
  return formulas;
}
