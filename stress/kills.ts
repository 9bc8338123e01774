// Kills a server in the middle of a change, and checks what the next start makes of it.
import { deepStrictEqual } from 'node:assert';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join, sep } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Arguments, BIN } from '../bench/clients.ts';
import { populate, SCRATCH_PARENT } from '../test/support/trees.ts';

interface Scenario {
  files: Record<string, string>;
  call: { name: string; arguments: Arguments };
  /** Paths that change, in this order, as the call's change is published. */
  landmarks: string[];
}

interface Connection {
  /** Sends the scenario's call, and does not wait for its reply. */
  call(): Promise<void>;
  reply(): Promise<unknown>;
}

const HANG_MS = process.env.UNDER_WINE ? 120_000 : 30_000;
const times = <Item>(length: number, make: (padded: string, index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => make(String(index).padStart(3, '0'), index));
// A system call costs many times as much under Wine, so the changes there are smaller.
const [STRIDE, PARTS] = process.env.UNDER_WINE ? [10, 3] : [1, 12];
const sources = times(300, (n, index) => `d${Math.floor(index / 30)}/f${n}.txt`).filter(
  (_, index) => index % STRIDE === 0 || index === 1 || index === 299,
);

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
} satisfies Record<string, Scenario>;

/** Each path below `dir`, with its mode and bytes. */
export function treeOf(dir: string): Record<string, string> {
  const describe = (path: string): string => {
    const stats = fs.lstatSync(path);
    return `${stats.mode.toString(8)} ${stats.isFile() ? `${stats.nlink} ${fs.readFileSync(path, 'latin1')}` : ''}`;
  };
  return Object.fromEntries(
    fs
      .readdirSync(dir, { recursive: true, encoding: 'utf8' })
      .map((name) => [name.replaceAll(sep, '/'), describe(join(dir, name))]),
  );
}

/** A scenario's files and an empty store, and the means to run and kill servers on them. */
export class Site {
  readonly base: string;
  readonly root: string;
  readonly env: NodeJS.ProcessEnv & { FILEJACK_STATE_DIR: string };

  constructor(readonly scenario: Scenario) {
    this.base = fs.realpathSync.native(fs.mkdtempSync(join(SCRATCH_PARENT, 'filejack-kill-')));
    this.root = join(this.base, 'root');
    this.env = { ...process.env, FILEJACK_STATE_DIR: join(this.base, 'state') };
    populate(this.root, scenario.files);
  }

  /** Starts a server, lets `until` decide how long it lives, and kills it. */
  async run<Value>(until: (connection: Connection) => Promise<Value>): Promise<Value> {
    const child = spawn(process.execPath, [BIN, this.root], { env: this.env, stdio: ['pipe', 'pipe', 'ignore'] });
    const exited = once(child, 'exit');
    const send = (method: string, params: object) =>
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
  watch(name: string): () => void {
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

  killAt(landmark: string): Promise<void> {
    const changed = this.watch(landmark);
    return this.run(({ call }) => call().then(changed));
  }

  /** Starts a server that has nothing to do but recover. Gives its log. */
  restart(): string {
    const options = { env: this.env, input: '', encoding: 'utf8', timeout: HANG_MS } as const;
    return spawnSync(process.execPath, [BIN, this.root], options).stderr;
  }

  stored(folder: string): string[] {
    const path = join(this.env.FILEJACK_STATE_DIR, 'v2', folder);
    return fs.existsSync(path) ? fs.readdirSync(path) : [];
  }

  remove(): void {
    fs.rmSync(this.base, { recursive: true, force: true });
  }
}

async function onSite<Value>(scenario: Scenario, action: (site: Site) => Promise<Value>): Promise<Value> {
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
export async function killRuns({ scenario: name, runs }: { scenario: keyof typeof SCENARIOS; runs: number }) {
  const scenario: Scenario = SCENARIOS[name];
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
      if (run % 2 === 0) await site.killAt(scenario.landmarks[Math.floor(share * scenario.landmarks.length)] as string);
      else await site.run(({ call }) => call().then(() => setTimeout(share * ms * 1.2)));
      const left = Object.entries(treeOf(site.root)).filter(([path]) => !path.includes('.filejack'));
      const matches = (tree: object): boolean => isDeepStrictEqual(Object.fromEntries(left), tree);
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
