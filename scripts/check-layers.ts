// Fails if an import in src goes up the layers or round in a circle, or if a folder reaches past the fence.
import fs from 'node:fs';
import { posix } from 'node:path';

/** A folder may import only from those after it. The files directly in src come last, but for the two entry points. */
const LAYERS = 'cli library config mcp tools changes tables search parts read documents fence policy text'.split(' ');
const ENTRY_POINTS = ['index.ts', 'launcher.ts'];

const RULES: { pattern: RegExp; allowedIn: string[]; why: string }[] = [
  {
    pattern: /['"](?:node:)?(?:fs|child_process)(?:\/\w+)?['"]/,
    allowedIn: ['fence', 'launcher.ts'],
    why: 'only the fence touches the disk or starts programs',
  },
  {
    pattern: /(?<!\/)\bdisk\.\w/,
    allowedIn: ['cli', 'config', 'changes', 'search', 'fence'],
    why: 'the disk takes any path; reach it through a Place or a Folder',
  },
  {
    pattern: /from '@modelcontextprotocol\//,
    allowedIn: ['cli', 'library', 'config', 'mcp'],
    why: 'it must not know the protocol',
  },
  {
    pattern: /from '[./]+\/fence\//,
    allowedIn: LAYERS.filter((layer) => layer !== 'documents'),
    why: 'parsers get bytes, and no paths',
  },
];

const folderOf = (file: string): string => file.split('/')[0] as string;
const rankOf = (file: string): number =>
  ENTRY_POINTS.includes(file) ? -1 : file.includes('/') ? LAYERS.indexOf(folderOf(file)) : LAYERS.length;

const problems: string[] = [];
const imports = new Map<string, string[]>();
for (const name of fs
  .readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((each) => each.endsWith('.ts'))) {
  const [file, source] = [name.replaceAll('\\', '/'), fs.readFileSync(`src/${name}`, 'utf8')];
  const targets = Array.from(source.matchAll(/(?:from |import\()'(\.[^']*)\.js'/g), ([, path]) =>
    posix.join(posix.dirname(file), `${path}.ts`),
  );
  imports.set(file, targets);
  if (file.includes('/') && rankOf(file) < 0) problems.push(`${file} is in a folder that is no layer`);
  for (const target of targets) if (rankOf(target) < rankOf(file)) problems.push(`${file} imports ${target}, above it`);
  if (/^tools\/\w+\//.test(file) && targets.some((target) => folderOf(target) === 'fence'))
    problems.push(`${file}: a tool gets the fence from its context, with the disk sealed`);
  for (const { pattern, allowedIn, why } of RULES)
    if (pattern.test(source) && !allowedIn.includes(folderOf(file))) problems.push(`${file}: ${why}`);
}

const visited = new Set<string>();
function findCircles(file: string, trail: string[]): void {
  if (trail.includes(file)) problems.push(`a circle: ${[...trail.slice(trail.indexOf(file)), file].join(' > ')}`);
  if (visited.has(file)) return;
  visited.add(file);
  for (const target of imports.get(file) ?? []) findCircles(target, [...trail, file]);
}
for (const file of imports.keys()) findCircles(file, []);

for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
