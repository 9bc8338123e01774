// The sample was written by release 0.1.0. trees.json has the tree before each change, and after the last.
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { run, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { serve } from './support.ts';

const SAMPLE = new URL('fixtures/format-1/', import.meta.url);
const sample = JSON.parse(fs.readFileSync(new URL('trees.json', SAMPLE)));

/** A record holds absolute paths, checksums of them, and offsets that their lengths shift. */
function relocated(record, root) {
  const frame = (name, json) => `${name} ${json.length} ${crc32(json).toString(16)}\n${json}\n`;
  const paths = new RegExp(`${sample.root}([^"]*)`, 'g');
  const moved = (text, edit = (json) => json) =>
    text.replace(/^(claim|heading|steps) \d+ \w+\n(.*)\n/gm, (_, name, json) =>
      frame(name, edit(json.replace(paths, (_, below) => JSON.stringify(join(root, below)).slice(1, -1)))),
    );
  const head = record.slice(0, record.indexOf('\ndata ') + 1);
  const shift = moved(head).length - head.length;
  return moved(record, (json) => json.replace(/(?<="offset":)\d+/g, (offset) => Number(offset) + shift));
}

function storeFor(root) {
  const stateDir = scratch({ 'v1/active/': '', 'v1/changes/': '' });
  for (const id of fs.readdirSync(new URL('changes', SAMPLE)))
    fs.writeFileSync(
      join(stateDir, 'v1/changes', id),
      relocated(fs.readFileSync(new URL(`changes/${id}`, SAMPLE), 'utf8'), root),
    );
  return { FILEJACK_STATE_DIR: stateDir };
}

function laidOut() {
  const root = scratch();
  for (const [name, description] of Object.entries(sample.after)) {
    const [, kind, mode, content] = /^(\w+) (\S+) ?(.*)$/s.exec(description);
    const path = join(root, name);
    fs.mkdirSync(kind === 'dir' ? path : dirname(path), { recursive: true });
    if (kind === 'link') fs.symlinkSync(mode, path);
    if (kind === 'file') fs.writeFileSync(path, content);
    if (kind !== 'link') fs.chmodSync(path, mode);
  }
  return { root, env: storeFor(root) };
}

describe('a store of format 1', () => {
  test('lists and shows every change without being touched', () => {
    const env = storeFor(scratch());
    const listed = run(['history'], { env }).stdout;
    for (const { id, tool } of sample.changes) {
      expect(listed).toMatch(new RegExp(`^${id} .* ${tool} `, 'm'));
      expect(run(['show', id], { env }).stdout).toMatch(/\n(?:@@|move|create|delete|change)/);
    }
    expect(run(['show', sample.changes[0].id], { env }).stdout).toContain(' one\n-two\n+2\n');
    expect(fs.readdirSync(env.FILEJACK_STATE_DIR)).toEqual(['v1']);
  });

  test('undoes them one by one', needs('symbolic links', 'modes and owners'), async () => {
    const s = await serve({}, laidOut());
    for (const { id, before } of sample.changes.toReversed()) {
      await s.ok('undo_change', { id });
      expect(s.tree(), id).toEqual(before);
    }
    expect(fs.readdirSync(s.stateDir)).toEqual(['v2']);
  });

  test('undoes them all at once', needs('symbolic links', 'modes and owners'), async () => {
    const s = await serve({}, laidOut());
    const [{ id, before }] = sample.changes;
    expect((await s.ok('list_changes', { since: id })).text).toContain('delete gone\n');
    await s.ok('undo_change', { since: id });
    expect(s.tree()).toEqual(before);
  });
});
