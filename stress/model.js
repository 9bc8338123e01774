// Random operations on random trees with links. A twin tree gets the same operations through plain `fs`.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { populate, snapshot } from '../test/support/trees.ts';
import { inSandbox, randomFrom, tryTool } from './support.js';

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
function follow(root, path, followsLast) {
  const pending = path.split('/');
  let current = root;
  for (let links = 0; pending.length > 0; ) {
    const next = join(current, pending.shift());
    if (next !== root && !next.startsWith(root + sep)) throw new Refused();
    if ((pending.length > 0 || followsLast) && kindAt(next) === 'link') {
      if (++links > 40) throw new Error('loop');
      pending.unshift(...fs.readlinkSync(next).split('/'));
    } else current = next;
  }
  return current;
}

function kindAt(path) {
  try {
    const stats = fs.lstatSync(path);
    return stats.isSymbolicLink() ? 'link' : stats.isDirectory() ? 'dir' : 'file';
  } catch {
    return undefined;
  }
}

function withParents(path) {
  fs.mkdirSync(dirname(path), { recursive: true });
  return path;
}

function transfer(followsLinks, action) {
  return (at, { from, to }) => {
    const [source, target] = [at(from, followsLinks), at(to, followsLinks)];
    assert.ok(kindAt(source) && !kindAt(target) && !target.startsWith(source + sep));
    action(source, withParents(target));
  };
}

/** Each gives the reply's text where it is compared, and throws where the tool must fail. */
const PLAIN = {
  read_file: (at, { path }) => fs.readFileSync(at(path), 'utf8'),
  file_exists: (at, { path }) => String(fs.existsSync(at(path))),
  list_directory: (at, { path }) => {
    const suffix = { dir: '/', link: '@', file: '' };
    return (
      fs
        .readdirSync(at(path))
        .map((name) => name + suffix[kindAt(join(at(path), name))])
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

function randomTree({ pick, below }, depth) {
  return NAMES.flatMap((name) => {
    const kind = pick(depth > 0 ? ['file', 'dir', 'dir', 'link', 'none'] : ['file', 'link', 'none']);
    if (kind === 'dir')
      return [[name], ...randomTree({ pick, below }, depth - 1).map(([path, ...rest]) => [`${name}/${path}`, ...rest])];
    return kind === 'none' ? [] : [[name, kind, kind === 'link' ? pick(TARGETS) : `text ${below(1000)}`]];
  });
}

function plant(root, tree) {
  for (const name of fs.readdirSync(root)) fs.rmSync(join(root, name), { recursive: true });
  for (const [path, kind, value] of tree) {
    if (kind === 'link') fs.symlinkSync(value, join(root, path));
    else populate(root, { [kind ? path : `${path}/`]: value });
  }
}

function expectation(twin, name, args) {
  try {
    return { code: 'OK', text: PLAIN[name]((path, followsLast = true) => follow(twin, path, followsLast), args) };
  } catch (error) {
    return { code: error instanceof Refused ? 'PERMISSION_DENIED' : 'failed' };
  }
}

export function model({ trees, stepsPerTree, seed }) {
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
        const name = random.pick(Object.keys(PLAIN));
        const args =
          /move|copy/.test(name) && name !== 'remove_directory' ? { from: path(), to: path() } : { path: path() };
        if (/write|append/.test(name)) args.content = `step ${step}`;
        if (name === 'remove_directory') args.recursive = true;
        const was = snapshot(twin);
        const expected = expectation(twin, name, args);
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
