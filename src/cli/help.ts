import { flagOf, SETTING_NAMES, SETTINGS, type SettingName, type ValueKind } from '../config/settings.js';
import type { Command } from './command.js';
import { table } from './terminal.js';

const PLACEHOLDERS: Record<ValueKind, string> = {
  boolean: '',
  integer: ' N',
  text: ' TEXT',
  path: ' PATH',
  roots: ' DIR',
  rules: ' PATH',
  extensions: ' A,B',
  texts: ' A,B',
};

function row(name: SettingName): string[] {
  const { kind, help, default: fallback } = SETTINGS[name];
  const flag = `--${fallback === true ? '[no-]' : ''}${flagOf(name)}${PLACEHOLDERS[kind]}`;
  return [flag, fallback && !Array.isArray(fallback) ? `${help} (default: ${fallback})` : help];
}

export function helpText(commands: readonly Command[]): string {
  return `FileJack gives AI assistants fenced, undoable access to files, over MCP.

Usage:
${table([['filejack [DIR...] [flags]', 'Serve these directories'], ...commands.map(({ name, operands, summary }) => [`filejack ${name} ${operands}`, summary])])}

Flags:
${table([['--config FILE', 'Read settings from this file'], ['--http', 'Serve Streamable HTTP instead of stdio'], ...SETTING_NAMES.map(row), ['--help, --version', '']])}

Flags that take a directory or a rule can be repeated. Each setting is also a variable, such as
FILEJACK_READ_ONLY, and a key in filejack.json. Flags come first, then variables, then the file;
restrictions from all three add up. FILEJACK_ALLOWED_ROOTS lists directories, with commas.`;
}
