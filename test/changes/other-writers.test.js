import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { needs } from '../support/needs.ts';
import { serve, tmpfs } from './support.ts';

const APPENDER = `
  const fs = require('node:fs');
  const [path, name, rows, pauseMs] = process.argv.slice(1);
  for (let row = 0; row < rows; row++) {
    fs.appendFileSync(path, name + row + '\\n');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMs * 2 * Math.random());
  }`;

describe.each([false, true])(
  'what another program writes is never lost (without koffi: %s)',
  needs('file leases'),
  (withoutKoffi) => {
    test.each(['a', 'w'])('while it holds the file open with the flag %s', async (flag) => {
      const s = await serve({}, { withoutKoffi });
      const fd = fs.openSync(s.at('results.csv'), flag);
      fs.writeSync(fd, 'heder\n');
      for (const [tool, args] of [
        ['edit_file', { edits: [{ old_text: 'heder', new_text: 'header' }] }],
        ['write_file', { content: 'header\n' }],
        ['replace_in_files', { find: 'heder', replace: 'header' }],
      ])
        expect(await s.refusal(tool, { path: 'results.csv', ...args })).toMatchObject({
          code: 'CONFLICT',
          message: expect.stringContaining('"results.csv" open for writing'),
        });
      fs.writeSync(fd, 'row\n');
      fs.closeSync(fd);
      await s.edit('results.csv', 'heder', 'header');
      expect([s.read('results.csv'), fs.readdirSync(s.root)]).toEqual(['header\nrow\n', ['results.csv']]);
    });

    // With no lease, only the shortness of the gap between a check and a write protects, and FUSE makes it long.
    const options = withoutKoffi ? needs('a driver in the kernel') : {};
    test('while two programs keep opening it, appending and closing it', options, async () => {
      const s = await serve({ log: 'short\n' }, { withoutKoffi });
      const [rows, pauseMs] = withoutKoffi ? [30, 60] : [400, 6];
      const writers = ['a', 'b'].map((name) =>
        spawn(process.execPath, ['-e', APPENDER, s.at('log'), name, rows, pauseMs]),
      );
      const ended = Promise.all(writers.map((writer) => once(writer, 'exit')));
      let [title, other, edits] = ['short', 'a longer title', 0];
      while (writers.some(({ exitCode }) => exitCode === null)) {
        const { error } = await s.edit('log', title, other);
        if (error) expect(error.code, error.message).toBe('CONFLICT');
        else [title, other, edits] = [other, title, edits + 1];
      }
      await ended;
      const [first, ...lines] = s.read('log').trimEnd().split('\n');
      const expected = ['a', 'b'].flatMap((name) => Array.from({ length: rows }, (_, row) => name + row));
      expect([first, lines.sort(), fs.readdirSync(s.root)]).toEqual([title, expected.sort(), ['log']]);
      expect(edits).toBeGreaterThan(process.env.EXFAT_FOLDER ? 0 : 2);
    });
  },
);

test("an append goes beside a writer, even to an empty file, and a reader is in nobody's way", async () => {
  const s = await serve({ log: '', script: 'one' });
  const [writer, reader] = [fs.openSync(s.at('log'), 'a'), fs.openSync(s.at('script'), 'r')];
  await s.ok('append_file', { path: 'log', content: 'ours\n' });
  fs.writeSync(writer, 'theirs\n');
  expect((await s.edit('script', 'one', 'two')).error).toBeUndefined();
  for (const fd of [writer, reader]) fs.closeSync(fd);
  expect(s.read('log')).toBe('ours\ntheirs\n');
});

test('a move to another file system does not leave a writer behind', needs('mounts'), async () => {
  const s = await serve({ 'd/log': 'one\n', 'other/': '' });
  tmpfs('1m', s.at('other'));
  const [before, fd] = [s.tree(), fs.openSync(s.at('d/log'), 'a')];
  expect((await s.refusal('move_file', { from: 'd', to: 'other/d' })).code).toBe('CONFLICT');
  fs.closeSync(fd);
  expect(s.tree()).toEqual(before);
});
