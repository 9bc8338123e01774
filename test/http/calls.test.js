import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test } from 'vitest';
import { scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { connectTo, ERAS, listen, PATIENCE, send } from './listener.js';

/** A folder with a sparse file, `zeros`, whose hash is slow work. */
function withZeros(size) {
  const dir = scratch({ zeros: '' });
  fs.truncateSync(join(dir, 'zeros'), size);
  return dir;
}

describe.each(ERAS)('%s era', needs('loopback connections'), (era) => {
  test("tools work, in the operator's directories only", async () => {
    const [dir, other] = [scratch(), scratch({ 'b.txt': 'B' })];
    const { url } = await listen([dir, '--client-roots'], { cwd: other });
    const { client, call, ok } = await connectTo(url, { era, roots: () => [{ uri: pathToFileURL(other).href }] });
    expect(client.getNegotiatedProtocolVersion() >= '2026').toBe(era === 'modern');
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain('edit_file');
    const { id } = await ok('write_file', { path: 'a.txt', content: 'héllo' });
    expect((await ok('read_file', { path: 'a.txt' })).text).toBe('héllo');
    expect((await call('read_file', { path: join(other, 'b.txt') })).error.code).toBe('PERMISSION_DENIED');
    expect((await call('undo_change')).error.code).toBe('INVALID_PARAMS');
    await ok('undo_change', { id });
    expect(fs.readdirSync(dir)).toEqual([]);
  });

  test("with no directory named, neither the client's roots nor the working directory count", async () => {
    const dir = scratch({ 'a.txt': 'A' });
    const { url } = await listen([], { cwd: dir });
    const uri = pathToFileURL(dir).href;
    for (const roots of [undefined, () => [{ uri }]]) {
      const { client, call } = await connectTo(url, { era, roots });
      expect((await call('read_file', { path: join(dir, 'a.txt') })).error.code).toBe('PERMISSION_DENIED');
      expect((await client.listResources()).resources).toEqual([]);
      await expect(client.readResource({ uri: `${uri}/a.txt` })).rejects.toThrow('outside allowed roots');
    }
  });

  test('long work sends progress, and a disconnect cancels it', needs('files with holes'), async () => {
    const audit = join(scratch(), 'audit.jsonl');
    const { url } = await listen([withZeros(2 ** 38), '--audit-log', audit]);
    const { client, call } = await connectTo(url, { era });
    const onprogress = () => client.close();
    await expect(call('get_metadata', { path: 'zeros', hash: true }, { onprogress })).rejects.toThrow();
    await expect.poll(() => fs.readFileSync(audit, 'utf8'), PATIENCE).toContain('CANCELLED');
  });

  test('a shutdown finishes the call in flight', needs('signals'), async () => {
    const size = 128 << 20;
    const { url, child, exited } = await listen([withZeros(size)]);
    const { ok } = await connectTo(url, { era });
    const onprogress = () => child.killed || child.kill('SIGTERM');
    const { text } = await ok('get_metadata', { path: 'zeros', hash: true }, { onprogress });
    expect(text).toContain(createHash('sha256').update(Buffer.alloc(size)).digest('hex'));
    expect(await exited).toEqual([0, null]);
    await expect(send(url)).rejects.toThrow('ECONNREFUSED');
  });

  test('two replicas share cursors, parallel edits and undo', async () => {
    const lines = Array.from({ length: 30 }, (_, index) => `line ${index};\n`);
    const long = Array.from({ length: 500 }, (_, index) => `row ${index} é\n`).join('');
    const dir = scratch({ 'edit.txt': lines.join(''), 'long.txt': long });
    const env = { FILEJACK_STATE_DIR: scratch(), FILEJACK_MAX_REPLY_BYTES: '1024' };
    const replicas = await Promise.all([listen([dir], { env }), listen([dir], { env })]);
    let turn = 0;
    const alternate = (_, init) => fetch(replicas[turn++ % 2].url, init);
    const { ok, whole } = await connectTo(replicas[0].url, { era, fetch: alternate });
    const onDisk = () => fs.readFileSync(join(dir, 'edit.txt'), 'utf8');

    expect(await whole('read_file', { path: 'long.txt' })).toBe(long);
    expect((await whole('grep_file', { path: '.', pattern: 'row 1' })).match(/row \d+/g)).toEqual(
      long.match(/row 1\d*/g),
    );
    const edit = (line) =>
      ok('edit_file', { path: 'edit.txt', edits: [{ old_text: line, new_text: line.toUpperCase() }] });
    await Promise.all(lines.map(edit));
    expect(onDisk()).toBe(lines.join('').toUpperCase());
    const { id } = await ok('delete_file', { path: 'edit.txt' });
    await ok('undo_change', { id });
    expect(onDisk()).toBe(lines.join('').toUpperCase());
  });
});
