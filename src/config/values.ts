import { FileJackError, messageOf } from '../errors.js';
import { extensionEnding } from '../policy/access-policy.js';
import { appliesAnywhere, PathSet } from '../policy/path-set.js';
import { localPaths } from '../policy/paths.js';
import { isList, SETTINGS, type Setting, type SettingName } from './settings.js';

/** One value from one place, checked and with its paths made absolute. */
export interface Assignment {
  readonly name: SettingName;
  readonly value: unknown;
  /** Such as `--root`, or `FILEJACK_PORT`. */
  readonly source: string;
}

const TRUTH: Record<string, boolean> = { true: true, 1: true, yes: true, false: false, 0: false, no: false };

export function badConfig(
  message: string,
  resolution = 'Correct the setting; "filejack --help" lists them all.',
): FileJackError {
  return new FileJackError('INVALID_CONFIG', message, resolution);
}

export { localPaths };

/** Reads the text of a flag or variable. A comma inside a glob's braces does not split a list. */
export function fromText(name: SettingName, text: string, { splitPaths = true } = {}): unknown {
  const setting = SETTINGS[name];
  const word = text.trim().toLowerCase();
  if (setting.kind === 'boolean') return Object.hasOwn(TRUTH, word) ? TRUTH[word] : text;
  if (setting.kind === 'integer') return /^\d+$/.test(word) ? Number(word) : text;
  if (!isList(setting)) return setting.choices ? word : text;
  const isOfPaths = setting.kind === 'roots' || setting.kind === 'rules';
  const parts = isOfPaths ? localPaths().splitList(text) : [text];
  if (!splitPaths && isOfPaths) return parts.length > 1 ? parts.map((part) => part.trim()).filter(Boolean) : parts;
  return parts
    .flatMap((part) => part.split(/,(?![^{]*\})/))
    .map((item) => item.trim())
    .filter(Boolean);
}

/** `base` is what relative paths start from. Without one, directories must be absolute. */
export function assign(name: SettingName, value: unknown, source: string, base: string | undefined): Assignment {
  const setting = SETTINGS[name];
  try {
    const expected = expectation(setting, value);
    if (expected)
      throw new Error(`expected ${expected}${name === 'token' ? '' : `, but got ${JSON.stringify(value)}`}`);
    const normal = (item: unknown): unknown => (typeof item === 'string' ? normalise(setting, item, base) : item);
    return { name, source, value: Array.isArray(value) ? value.map(normal) : normal(value) };
  } catch (error) {
    throw badConfig(`${source}: ${messageOf(error)}`, error instanceof FileJackError ? error.resolution : undefined);
  }
}

function expectation(setting: Setting, value: unknown): string | false {
  const isText = (item: unknown): boolean => typeof item === 'string' && item.trim() !== '';
  const [min, max] = setting.range ?? [0, Number.MAX_SAFE_INTEGER];
  if (setting.kind === 'boolean') return typeof value !== 'boolean' && 'true or false';
  if (setting.kind === 'integer') {
    const fits = Number.isInteger(value) && Number(value) >= min && Number(value) <= max;
    return (
      !fits && `a whole number ${max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`}`
    );
  }
  if (setting.choices) return !setting.choices.includes(String(value)) && setting.choices.join(' or ');
  return isList(setting)
    ? !(Array.isArray(value) && value.every(isText)) && 'a list of non-empty strings'
    : !isText(value) && 'a non-empty string';
}

function normalise({ kind }: Setting, item: string, base: string | undefined): string {
  if (kind === 'extensions') {
    const extension = extensionEnding(item).slice(1);
    if (!/^[^\s,;/\\*?]+$/.test(extension)) throw new Error(`"${item}" is not one extension, such as "sh"`);
    return extension;
  }
  if (kind !== 'path' && kind !== 'roots' && kind !== 'rules') return item;
  // A rule that silently matches nothing would leave its files open.
  if (kind === 'rules' && (item !== item.trim() || item.startsWith('!')))
    throw new Error(`"${item}" starts with "!" or has spaces around it`);
  const paths = localPaths();
  const path = paths.expand(item);
  if (kind === 'rules' && /(?:^|[^\\])\\[\p{L}\p{N}_.]/u.test(paths.withSlashes(path)))
    throw new Error(`"${item}" has a backslash between names, where this system needs /`);
  if (kind === 'roots' && base === undefined && !paths.isAbsolute(path))
    throw new Error(`"${item}" is not an absolute path`);
  const resolved =
    kind === 'rules' && appliesAnywhere(paths.withSlashes(path))
      ? paths.withSlashes(path)
      : paths.resolve(base ?? process.cwd(), path);
  // Compiling a rule now lets a bad glob be reported with its source.
  if (kind === 'rules') new PathSet([paths.withSlashes(resolved)]);
  return resolved;
}
