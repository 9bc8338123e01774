// Counts how many of the functions, methods and classes that Universal Ctags finds are in FileJack's outlines:
//   npm run compare:outline -- DIR [--verbose]
// A tag counts as found if a part has its name, and the tag's line lies between that part's first line and its name.
import { execFileSync } from 'node:child_process';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { FileReader, type Part } from 'filejack';

interface Tag {
  name: string;
  path: string;
  line: number;
  language: string;
  kind: string;
  extras?: string;
}

const MIN_SHARE = 0.98;
/** Ctags' kinds for functions, methods and classes, and for what a language has in place of classes. */
const KINDS: Record<string, string[]> = {
  TypeScript: ['function', 'generator', 'method', 'class', 'interface'],
  JavaScript: ['function', 'generator', 'method', 'getter', 'setter', 'class'],
  Python: ['function', 'member', 'class'],
  Go: ['func', 'methodSpec', 'struct', 'interface'],
  Rust: ['function', 'method', 'struct', 'interface'],
  Java: ['method', 'class', 'interface'],
  C: ['function', 'struct'],
  'C++': ['function', 'class', 'struct'],
  'C#': ['method', 'class', 'struct', 'interface'],
  Ruby: ['method', 'singletonMethod', 'class', 'module'],
  PHP: ['function', 'class', 'interface', 'trait'],
};

const { values, positionals } = parseArgs({ options: { verbose: { type: 'boolean' } }, allowPositionals: true });
if (positionals.length !== 1) {
  console.error('Usage: npm run compare:outline -- DIR [--verbose]');
  process.exit(2);
}
const folder = resolve(process.env.INIT_CWD ?? '.', positionals[0] ?? '');

function tagsIn(path: string): Tag[] {
  const languages = `--languages=${Object.keys(KINDS)}`;
  const options = [
    '--quiet',
    '--options=NONE',
    '-R',
    '--links=no',
    '--sort=no',
    '--output-format=json',
    '--fields=NFnlKE',
  ];
  return execFileSync('ctags', [...options, languages, '-f', '-', path], {
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'ignore'],
    maxBuffer: 2 ** 29 - 24,
  })
    .split('\n')
    .flatMap((line): Tag[] => (line ? [JSON.parse(line)] : []))
    .filter(({ language, kind, extras }) => KINDS[language]?.includes(kind) && !extras?.includes('anonymous'));
}

const flat = (parts: Part[]): Part[] => parts.flatMap((part) => [part, ...flat(part.children)]);
/** The two differ in how they spell `operator ==`, `~Destructor`, `Interface.Method` and `TEST(suite, name)`. */
const plain = (name: string): string => name.replace(/^.*\.|\(\w.*|[\s~]/g, '');

const reader = new FileReader({ allowed_paths: [folder] });
const outlines = new Map<string, Part[]>();
const tallies = new Map<string, { tags: number; found: number }>();
for (const { name, path, line, language, kind } of tagsIn(folder)) {
  if (!outlines.has(path)) {
    const outline = await reader.outline(path).catch((error: Error) => console.error(error.message));
    outlines.set(path, outline && 'parts' in outline ? flat(outline.parts) : []);
  }
  const isFound = outlines
    .get(path)
    ?.some((part) => part.startLine <= line && line <= part.line && plain(part.name) === plain(name));
  const { tags, found } = tallies.get(language) ?? { tags: 0, found: 0 };
  tallies.set(language, { tags: tags + 1, found: found + Number(isFound) });
  if (!isFound && values.verbose) console.log(`missed ${path}:${line} ${kind} ${name}`);
}
for (const [language, { tags, found }] of tallies) {
  console.log(`${language}: ${found} of ${tags} (${((100 * found) / tags).toFixed(1)}%)`);
  if (found < MIN_SHARE * tags) process.exitCode = 1;
}
