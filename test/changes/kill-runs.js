import { deepStrictEqual } from 'node:assert';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { SCRATCH_PARENT } from '../support/trees.ts';

const BIN = fileURLToPath(new URL('../../dist/filejack.cjs', import.meta.url));
const HANG_MS = process.env.UNDER_WINE ? 120_000 : 30_000;
const times = (length, make) => Array.from({ length }, (_, index) => make(String(index).padStart(3, '0'), index));
// A system call costs many times as much under Wine, so the changes there are smaller.
const [STRIDE, PARTS] = process.env.UNDER_WINE ? [10, 3] : [1, 12];
const sources = times(300, (n, index) => `d${Math.floor(index / 30)}/f${n}.txt`).filter(
  (_, index) => index % STRIDE === 0 || index === 1 || index === 299,
);

/** Each has its files, its call, and landmarks: paths that change, in this order, as it is published. */
export const SCENARIOS = {
  replace: {
    files: Object.fromEntries(sources.map((name) => [name, `${name} uses oldName\n`.repeat(20)])),
    call: { name: 'replace_in_files', arguments: { path: '.', find: 'oldName', replace: 'aNewName' } },
    landmarks: sources,
  },
  mixed: {
    files: Object.fromEntries(
      times(PARTS, (n) =>
        ['edit.txt', 'move.txt', 'case.txt', 'gone/a', 'gone/b/c', 'tree/a'].map((name) => `p${n}/${name}`),
      )
        .flat()
        .map((name) => [name, `${name} one\n`]),
    ),
    call: {
      name: 'apply_changes',
      arguments: {
        changes: times(PARTS, (n) => [
          { op: 'edit', path: `p${n}/edit.txt`, old_text: 'one', new_text: 'two' },
          { op: 'edit', path: `p${n}/edit.txt`, old_text: 'two', new_text: 'three' },
          { op: 'move', path: `p${n}/move.txt`, to: `p${n}/new/deep/moved.txt` },
          { op: 'write', path: `p${n}/move.txt`, content: 'another' },
          { op: 'move', path: `p${n}/case.txt`, to: `p${n}/CASE.txt` },
          { op: 'copy', path: `p${n}/gone`, to: `p${n}/copy` },
          { op: 'delete', path: `p${n}/gone` },
          { op: 'mkdir', path: `p${n}/gone/again` },
          { op: 'move', path: `p${n}/tree`, to: `p${n}/copy/tree` },
          { op: 'write', path: `p${n}/copy/tree/a`, content: 'rewritten' },
        ]).flat(),
      },
    },
    landmarks: times(PARTS, (n) =>
      ['edit.txt', 'move.txt', 'copy', 'gone', 'tree'].map((name) => `p${n}/${name}`),
    ).flat(),
  },
  create: {
    files: { 'other.txt': 'other' },
    call: { name: 'write_file', arguments: { path: 'big.txt', content: 'line\n'.repeat(1 << 20) } },
    landmarks: ['big.txt'],
  },
};

/** Each path below `dir`, with its mode and bytes. */
export function treeOf(dir) {
  const describe = (path) => {
    const stats = fs.lstatSync(path);
    return `${stats.mode.toString(8)} ${stats.isFile() ? `${stats.nlink} ${fs.readFileSync(path, 'latin1')}` : ''}`;
  };
  return Object.fromEntries(
    fs.readdirSync(dir, { recursive: true }).map((name) => [name.replaceAll(sep, '/'), describe(join(dir, name))]),
  );
}

/** A scenario's files and an empty store, and the means to run and kill servers on them. */
export class Site {
  constructor(scenario) {
    this.scenario = scenario;
    this.base = fs.realpathSync.native(fs.mkdtempSync(join(SCRATCH_PARENT, 'filejack-kill-')));
    this.root = join(this.base, 'root');
    this.env = { ...process.env, FILEJACK_STATE_DIR: join(this.base, 'state') };
    for (const [name, content] of Object.entries(scenario.files)) {
      fs.mkdirSync(dirname(join(this.root, name)), { recursive: true });
      fs.writeFileSync(join(this.root, name), content);
    }
  }

  /** Starts a server, lets `until` decide how long it lives, and kills it. */
  async run(until) {
    const child = spawn(process.execPath, [BIN, this.root], { env: this.env, stdio: ['pipe', 'pipe', 'ignore'] });
    const exited = once(child, 'exit');
    const send = (method, params) =>
      new Promise((sent) =>
        child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`, sent),
      );
    const reply = () => once(child.stdout, 'data', { signal: AbortSignal.timeout(HANG_MS) });
    const call = async () => {
      await Promise.all([reply(), send('ping', {})]);
      await send('tools/call', this.scenario.call);
    };
    try {
      return await until({ call, reply });
    } finally {
      child.kill('SIGKILL');
      await exited;
    }
  }

  /** Gives a function that spins until `name` is another file, or has been written to. */
  watch(name) {
    const stamp = () => {
      const stats = fs.lstatSync(join(this.root, name), { throwIfNoEntry: false, bigint: true });
      return `${stats?.ino} ${stats?.size} ${stats?.mtimeNs}`;
    };
    const first = stamp();
    return () => {
      const deadline = Date.now() + HANG_MS;
      while (stamp() === first) if (Date.now() > deadline) throw new Error(`${name} never changed`);
    };
  }

  killAt(landmark) {
    const changed = this.watch(landmark);
    return this.run(({ call }) => call().then(changed));
  }

  /** Starts a server that has nothing to do but recover. Gives its log. */
  restart() {
    const options = { env: this.env, input: '', encoding: 'utf8', timeout: HANG_MS };
    return spawnSync(process.execPath, [BIN, this.root], options).stderr;
  }

  stored(folder) {
    const path = join(this.env.FILEJACK_STATE_DIR, 'v2', folder);
    return fs.existsSync(path) ? fs.readdirSync(path) : [];
  }

  remove() {
    fs.rmSync(this.base, { recursive: true, force: true });
  }
}

async function onSite(scenario, action) {
  const site = new Site(scenario);
  try {
    return await action(site);
  } finally {
    site.remove();
  }
}

/**
 * Kills the server `runs` times during a scenario's call, and throws unless the next start leaves the tree wholly
 * old or wholly new, with no litter and no lock. Half of the kills are spread over the call's duration, and half
 * over its landmarks, since publishing is a small part of that time. `midPublish` counts those that left a mixed tree.
 */
export async function killRuns({ scenario: name = 'replace', runs = 200 } = {}) {
  const scenario = SCENARIOS[name];
  const { before, after, ms } = await onSite(scenario, async (site) => {
    const before = treeOf(site.root);
    const ms = await site.run(async ({ call, reply }) => {
      await call();
      const started = performance.now();
      await reply();
      return performance.now() - started;
    });
    return { before, after: treeOf(site.root), ms };
  });
  if (isDeepStrictEqual(before, after)) throw new Error(`the ${name} scenario changed nothing`);

  const counts = { old: 0, new: 0, midPublish: 0 };
  for (let run = 0; run < runs; run++) {
    const share = (run + 0.5) / runs;
    await onSite(scenario, async (site) => {
      if (run % 2 === 0) await site.killAt(scenario.landmarks[Math.floor(share * scenario.landmarks.length)]);
      else await site.run(({ call }) => call().then(() => setTimeout(share * ms * 1.2)));
      const left = Object.entries(treeOf(site.root)).filter(([path]) => !path.includes('.filejack'));
      const matches = (tree) => isDeepStrictEqual(Object.fromEntries(left), tree);
      counts.midPublish += Number(!matches(before) && !matches(after));

      const log = site.restart();
      const end = site.stored('changes').length > 0 ? 'new' : 'old';
      deepStrictEqual({ log, tree: treeOf(site.root) }, { log, tree: end === 'new' ? after : before });
      deepStrictEqual(site.stored('active'), []);
      counts[end]++;
    });
  }
  return counts;
}
