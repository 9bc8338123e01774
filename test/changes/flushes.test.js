// A power cut keeps only what was flushed. These tests trace the real system calls, and check at each one that all
// that it relies on is on disk by then.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SCENARIOS, Site } from '../../stress/kills.ts';
import { BIN, environment, populate, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { tmpfs } from './support.ts';

const CALLS =
  '?open,openat,write,pwrite64,ftruncate,fsync,?rename,?renameat,renameat2,?link,linkat,?unlink,unlinkat,?mkdir,mkdirat,?rmdir';
const isTemporary = (path) => /\/\.filejack-/.test(path);

/** The calls that succeeded, in the order in which they ended, with each path through a descriptor spelled out. */
function trace(root, stateDir, calls) {
  const log = join(scratch(), 'trace');
  const input = calls
    .map(([name, args], id) =>
      JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } }),
    )
    .join('\n');
  const flags = ['-f', '-y', '-qq', '-s', '12', '-o', log, '-e', `trace=${CALLS}`];
  const { stdout } = spawnSync('strace', [...flags, process.execPath, BIN, root], {
    input,
    env: environment({ FILEJACK_STATE_DIR: stateDir }),
    encoding: 'utf8',
  });
  const [begun, descriptors, events] = [new Map(), new Map(), []];
  for (const [, thread, text] of fs.readFileSync(log, 'utf8').matchAll(/^(\d+) +(.*)$/gm)) {
    const line = text.replace(/^<\.\.\. \w+ resumed>/, () => begun.get(thread));
    begun.set(thread, line.replace(' <unfinished ...>', ''));
    const [, name, args, result, opened] = /^(\w+)\((.*)\) += (\d+)(?:<(.*)>)?/.exec(line) ?? [];
    if (opened) descriptors.set(result, opened);
    if (!name || (opened && !args.includes('O_CREAT'))) continue;
    const [, fd, file, data = ''] = /^(\d+)<([^>]*)>(?:.*?"(.*)")?/.exec(args) ?? [];
    const paths = Array.from(args.matchAll(/"(\/[^"]*)"/g), ([, path]) =>
      path.replace(/^\/proc\/self\/fd\/(\d+)/, (_, pin) => descriptors.get(pin)),
    );
    events.push({ name: name.replace(/at2?$/, ''), fd, file, data, paths: file ? [] : paths });
  }
  return { events, stdout };
}

/** Gives each moment at which something that was relied on had not been flushed. */
function unflushed({ events }, root, stateDir) {
  const dirty = { journal: new Set(), staged: new Set(), tree: new Set() };
  const faults = new Set();
  const need = (moment, ...kinds) => {
    for (const kind of kinds) for (const path of dirty[kind]) faults.add(`${moment}: ${kind} ${path}`);
  };
  const [inRoot, inJournal] = [(path) => path.startsWith(`${root}/`), (path) => path.includes('/active/')];
  for (const { name, fd, file, data, paths } of events) {
    if (name === 'fsync') for (const set of Object.values(dirty)) set.delete(file);
    else if (fd === '1') need('a reply', 'tree');
    else if (file && inJournal(file)) {
      if (name === 'ftruncate' || /^(?:reached|commit) /.test(data)) need('a mark in the journal', 'tree');
      dirty.journal.add(file);
    } else if (file && inRoot(file)) {
      if (!isTemporary(file)) need('a write in place', 'journal');
      dirty[isTemporary(file) ? 'staged' : 'tree'].add(file);
    } else if (!file) {
      const changed = name === 'link' ? paths.slice(1) : paths;
      const [last = ''] = changed.slice(-1);
      if (changed.some((path) => inRoot(path) && !isTemporary(path)))
        need(`a ${name} in the tree`, 'journal', 'staged');
      if (name === 'mkdir' && isTemporary(last)) need('a temporary folder', 'journal');
      const isRemoval = name === 'unlink' || name === 'rmdir';
      // A change of one step shows on disk whether it was made. Any other needs its temporary names until it is marked.
      if (isRemoval && /-[1-9]\d*\.(?:old|new)/.test(last)) need('the removal of a temporary name', 'journal');
      for (const path of changed) {
        if (isTemporary(dirname(path)) && !isRemoval) dirty.staged.add(dirname(path));
        else if ((inRoot(path) && !isTemporary(path)) || path.includes('/held/')) dirty.tree.add(dirname(path));
        else if (/^(?:open|mkdir)$/.test(name) && `${path}/`.startsWith(`${stateDir}/`))
          dirty.journal.add(dirname(path));
      }
      // A folder that has gone needs no flush.
      for (const path of name === 'rename' ? dirty.tree : [])
        if (`${path}/`.startsWith(`${paths[0]}/`)) dirty.tree.delete(path);
      // A record that has left the journal is no longer relied on.
      if (name !== 'open' && inJournal(paths[0] ?? '')) dirty.journal.delete(paths[0]);
    }
  }
  return [...faults];
}

describe('nothing is relied on before it is flushed', needs('strace'), () => {
  const FILES = { a: 'one\n', b: 'one\n', log: 'one\n', 'd/e/f': 'one\n', 'p/q': '' };

  test('by any kind of change', () => {
    const [root, stateDir] = [scratch(FILES), join(scratch(), 'state')];
    const traced = trace(root, stateDir, [
      ['write_file', { path: 'a', content: 'one more\n' }],
      ['append_file', { path: 'log', content: 'more\n' }],
      ['copy_file', { from: 'd', to: 'new/copy' }],
      ['replace_in_files', { path: '.', find: 'one', replace: 'two' }],
      [
        'apply_changes',
        {
          changes: [
            { op: 'write', path: 'p/q', content: 'x' },
            { op: 'move', path: 'b', to: 'd/b' },
          ],
        },
      ],
      ['remove_directory', { path: 'd', recursive: true }],
      ['undo_change', { since: 'start' }],
    ]);
    expect(traced.stdout.match(/change id/g)).toHaveLength(7);
    expect(unflushed(traced, root, stateDir)).toEqual([]);
  });

  test('by a recovery', async () => {
    const site = new Site(SCENARIOS.replace);
    onTestFinished(() => site.remove());
    await site.killAt('d1/f030.txt');
    const traced = trace(site.root, site.env.FILEJACK_STATE_DIR, []);
    expect(traced.events.some(({ name }) => name === 'ftruncate')).toBe(true);
    expect(unflushed(traced, site.root, site.env.FILEJACK_STATE_DIR)).toEqual([]);
  });

  test('by a rollback of several moves and appends', () => {
    const [root, stateDir] = [scratch(FILES), join(scratch(), 'state')];
    const changes = [
      { op: 'move', path: 'a', to: 'd/a' },
      { op: 'append', path: 'log', content: 'more\n' },
      { op: 'move', path: 'b', to: 'p/b' },
      { op: 'move', path: 'p/q', to: `new/${'x'.repeat(300)}` },
    ];
    const traced = trace(root, stateDir, [['apply_changes', { changes }]]);
    expect(traced.events.filter(({ name }) => name === 'ftruncate').length).toBeGreaterThan(2);
    expect(unflushed(traced, root, stateDir)).toEqual([]);
  });

  test('by taking back a write in place, or by a delete on a full disk', needs('mounts'), () => {
    const disk = populate(tmpfs('256k'), { 'root/log': 'one\n', 'root/gone': 'x' });
    const [root, stateDir] = [join(disk, 'root'), scratch()];
    const failed = trace(root, stateDir, [['append_file', { path: 'log', content: 'x'.repeat(300_000) }]]);
    expect([failed.stdout.includes('No space'), unflushed(failed, root, stateDir)]).toEqual([true, []]);
    expect(() => fs.writeFileSync(join(disk, 'filler'), Buffer.alloc(300_000))).toThrow('ENOSPC');
    const freed = trace(root, join(disk, 'state'), [['delete_file', { path: 'gone', permanent: true }]]);
    expect([freed.stdout.includes('too full'), unflushed(freed, root, stateDir)]).toEqual([true, []]);
  });
});
