// The argument names that models bring from other tools. They are accepted, but no schema lists them.

type Fields = Record<string, unknown>;

/** Ours, and theirs in snake case. A name stands for the first of ours that the tool has, unless it has that name too. */
const ALIASES: Record<string, readonly string[]> = {
  from: ['source', 'src', 'source_path', 'old_path'],
  to: ['destination', 'dest', 'destination_path', 'new_path'],
  path: [
    'file_path',
    'filepath',
    'filename',
    'file',
    'target_file',
    'absolute_path',
    'dir_path',
    'directory',
    'from',
    'source',
  ],
  paths: ['file_paths', 'files'],
  content: ['file_text', 'contents', 'text'],
  old_text: ['old_string', 'old_str'],
  new_text: ['new_string', 'new_str'],
  find: ['old_text', 'old_string', 'old_str', 'query'],
  replace: ['new_text', 'new_string', 'new_str', 'replacement'],
  patch: ['diff', 'input'],
  glob: ['include', 'include_pattern'],
  exclude: ['exclude_patterns', 'exclude_pattern'],
  pattern: ['query', 'glob'],
  ignore_case: ['-i', 'case_insensitive'],
  context_lines: ['-C', 'context'],
  before: ['-B'],
  after: ['-A'],
  start_line: ['offset'],
  sql: ['query'],
  part: ['page', 'pages', 'sheet', 'slide', 'symbol'],
};

/** Names that are not simply another word for one of ours. Each holds for the tools that have the argument `beside`. */
const REWRITES: readonly { beside: string; theirs: Record<string, string>; ours(given: Fields): Fields }[] = [
  {
    beside: 'edits',
    theirs: { old_text: 'string', new_text: 'string', replace_all: 'boolean' },
    ours: ({ old_text, new_text, replace_all }) => ({ edits: [{ old_text, new_text, replace_all }] }),
  },
  { beside: 'start_line', theirs: { head: 'integer' }, ours: ({ head }) => ({ start_line: 1, end_line: head }) },
  {
    beside: 'start_line',
    theirs: { limit: 'integer' },
    ours: ({ start_line = 1, limit }) => ({
      end_line: typeof limit === 'number' ? Number(start_line) + limit - 1 : limit,
    }),
  },
];

/** Our name for an argument, given the names that a tool takes. */
export function canonicalName(given: string, takes: (name: string) => boolean): string | undefined {
  if (takes(given)) return given;
  const name = given.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return takes(name) ? name : Object.keys(ALIASES).find((ours) => takes(ours) && ALIASES[ours]?.includes(name));
}

/** The rewrites for a tool with these arguments. It takes their names beside its own. */
export function rewritesFor(names: readonly string[]): typeof REWRITES {
  return REWRITES.filter(
    ({ beside, theirs }) => names.includes(beside) && !Object.keys(theirs).some((name) => names.includes(name)),
  );
}

/** Values that other tools write in another way. */
export function canonicalValue(given: string, name: string, value: unknown): unknown {
  // Some tools count lines from 0, and mean the start by it.
  if (given === 'offset' && value === 0) return 1;
  if (name === 'part' && typeof value === 'number') return String(value);
  return name === 'glob' && Array.isArray(value) ? (value.length > 1 ? `{${value.join(',')}}` : value[0]) : value;
}
