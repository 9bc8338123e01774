// Random operations on random trees with links. A twin tree gets the same operations through plain `fs`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join, sep } from 'node:path';
import type { Arguments } from '../bench/clients.ts';
import { populate, snapshot } from '../test/support/trees.ts';
import { inSandbox, type Random, randomFrom, tryTool } from './support.ts';

type Kind = 'file' | 'dir' | 'link';
/** `value` is a file's text or a link's target. */
type TreeEntry = { path: string; kind: Kind; value: string };
/** Every argument that some operation takes. Each tool is sent only its own. */
type Operands = Record<'path' | 'from' | 'to' | 'content', string>;
type Operation = (at: (path: string, followsLast?: boolean) => string, operands: Operands) => unknown;

const NAMES = ['a', 'b', 'c'];
const TARGETS = [
  'a',
  'b/c',
  '../a',
  '..',
  '.',
  '../outside',
  '../../outside/a',
  '../outside/missing',
  'missing/deeper',
  'c',
];

class Refused extends Error {}

/** Where the kernel would take `path`. It throws `Refused` if the way leaves `root`. */
function follow(root: string, path: string, followsLast: boolean): string {
  const pending = path.split('/');
  let current = root;
  for (let links = 0; pending.length > 0; ) {
    const next = join(current, pending.shift() ?? '');
    if (next !== root && !next.startsWith(root + sep)) throw new Refused();
    if ((pending.length > 0 || followsLast) && kindAt(next) === 'link') {
      if (++links > 40) throw new Error('loop');
      pending.unshift(...fs.readlinkSync(next).split('/'));
    } else current = next;
  }
  return current;
}

function kindAt(path: string): Kind | undefined {
  try {
    const stats = fs.lstatSync(path);
    return stats.isSymbolicLink() ? 'link' : stats.isDirectory() ? 'dir' : 'file';
  } catch {
    return undefined;
  }
}

function withParents(path: string): string {
  fs.mkdirSync(dirname(path), { recursive: true });
  return path;
}

function transfer(followsLinks: boolean, action: (source: string, target: string) => void): Operation {
  return (at, { from, to }) => {
    const [source, target] = [at(from, followsLinks), at(to, followsLinks)];
    assert.ok(kindAt(source) && !kindAt(target) && !target.startsWith(source + sep));
    action(source, withParents(target));
  };
}

/** Each gives the reply's text where it is compared, and throws where the tool must fail. */
const PLAIN: Record<string, Operation> = {
  read_file: (at, { path }) => fs.readFileSync(at(path), 'utf8'),
  file_exists: (at, { path }) => String(fs.existsSync(at(path))),
  list_directory: (at, { path }) => {
    const suffix = { dir: '/', link: '@', file: '' };
    return (
      fs
        .readdirSync(at(path))
        .map((name) => name + suffix[kindAt(join(at(path), name)) ?? 'file'])
        .join('\n') || 'No entries.'
    );
  },
  write_file: (at, { path, content }) => fs.writeFileSync(withParents(at(path)), content),
  append_file: (at, { path, content }) => fs.appendFileSync(withParents(at(path)), content),
  create_directory: (at, { path }) => void fs.mkdirSync(at(path), { recursive: true }),
  delete_file: (at, { path }) => fs.unlinkSync(at(path, false)),
  remove_directory: (at, { path }) => {
    assert.equal(kindAt(at(path, false)), 'dir');
    fs.rmSync(at(path, false), { recursive: true });
  },
  move_file: transfer(false, fs.renameSync),
  copy_file: transfer(true, (source, target) => fs.cpSync(source, target, { recursive: true, verbatimSymlinks: true })),
};

function randomTree(random: Random, depth: number, prefix = ''): TreeEntry[] {
  const kinds: (Kind | 'none')[] = depth > 0 ? ['file', 'dir', 'dir', 'link', 'none'] : ['file', 'link', 'none'];
  return NAMES.flatMap((name) => {
    const [path, kind] = [prefix + name, random.pick(kinds)];
    if (kind === 'none') return [];
    if (kind === 'dir') return [{ path, kind, value: '' }, ...randomTree(random, depth - 1, `${path}/`)];
    return [{ path, kind, value: kind === 'link' ? random.pick(TARGETS) : `text ${random.below(1000)}` }];
  });
}

function plant(root: string, tree: TreeEntry[]): void {
  for (const name of fs.readdirSync(root)) fs.rmSync(join(root, name), { recursive: true });
  for (const { path, kind, value } of tree) {
    if (kind === 'link') fs.symlinkSync(value, join(root, path));
    else populate(root, { [kind === 'dir' ? `${path}/` : path]: value });
  }
}

function argumentsFor(tool: string, { path, from, to, content }: Operands): Arguments {
  if (tool === 'move_file' || tool === 'copy_file') return { from, to };
  if (tool === 'write_file' || tool === 'append_file') return { path, content };
  return tool === 'remove_directory' ? { path, recursive: true } : { path };
}

function expectation(twin: string, operation: Operation, operands: Operands) {
  try {
    return {
      code: 'OK',
      text: operation((path, followsLast = true) => follow(twin, path, followsLast), operands),
    } as const;
  } catch (error) {
    return { code: error instanceof Refused ? 'PERMISSION_DENIED' : 'failed', text: undefined } as const;
  }
}

export function model({ trees, stepsPerTree, seed }: { trees: number; stepsPerTree: number; seed: number }) {
  return inSandbox(async ({ base, root, serve }) => {
    const twin = join(populate(join(base, 'twin'), { 'root/': '' }), 'root');
    const outside = populate(join(base, 'outside'), { a: 'outside', 'b/c': 'outside' });
    const before = snapshot(outside);
    const server = await serve();
    const random = randomFrom(seed);
    const path = () => [random.pick(NAMES), ...random.list(2, () => random.pick(NAMES))].join('/');
    const tally = { OK: 0, PERMISSION_DENIED: 0, failed: 0 };
    for (let round = 0; round < trees; round++) {
      const tree = randomTree(random, 2);
      for (const folder of [root, twin]) plant(folder, tree);
      for (let step = 0; step < stepsPerTree; step++) {
        const [name, operation] = random.pick(Object.entries(PLAIN));
        const operands = { path: path(), from: path(), to: path(), content: `step ${step}` };
        const args = argumentsFor(name, operands);
        const was = snapshot(twin);
        const expected = expectation(twin, operation, operands);
        const first = await tryTool(server, name, args);
        // The server remembers files of earlier trees, and refuses once to overwrite what has changed since.
        const isUnseen = first.code === 'CONFLICT' && first.text.includes('since you last read');
        const { code, text } = isUnseen ? await tryTool(server, name, args) : first;
        const about = `${name} ${JSON.stringify(args)} gave ${text} on ${JSON.stringify(was)}`;
        if (expected.code === 'failed') assert.notEqual(code, 'OK', about);
        else assert.equal(code, expected.code, about);
        if (expected.text !== undefined) assert.equal(text, expected.text, about);
        assert.deepEqual(snapshot(root), snapshot(twin), about);
        tally[expected.code]++;
      }
    }
    assert.deepEqual(snapshot(outside), before);
    return {
      operations: trees * stepsPerTree,
      done: tally.OK,
      refused: tally.PERMISSION_DENIED,
      failedAlike: tally.failed,
    };
  });
}
