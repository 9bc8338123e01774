import fs from 'node:fs';
import { constants } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Disk } from '../../src/fence/disk.ts';
import { isSameInode, toEntry } from '../../src/fence/entry.ts';
import { realPath } from '../../src/fence/operator-files.ts';
import { about } from '../../src/fence/os-error.ts';
import { isDataless } from '../../src/fence/platform/macos.ts';
import { isPlaceholder, linkTypeOf, windows } from '../../src/fence/platform/windows.ts';
import { isFullRun, withDescriptors } from '../../src/fence/ripgrep.ts';
import { tmpfs } from '../changes/support.ts';
import { populate, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { simulated } from './simulated.ts';

const failure = (code) => Object.assign(new Error(code), { code, syscall: 'any' });

describe('decisions, from what a system is documented to say', () => {
  test('a file is the same under a device of 0, or the long and the short serial number', () => {
    const stats = fs.lstatSync(scratch(), { bigint: true });
    const entry = (dev, ino = 2n ** 60n + 1n) => toEntry(Object.assign(Object.create(stats), { dev, ino }));
    const opened = entry(0x89abcdefn);
    const others = [entry(0n), entry(0x0123456789abcdefn), entry(0x89abcdeen), entry(0n, 2n ** 60n)];
    expect(others.map((other) => isSameInode(opened, other))).toEqual([true, true, false, false]);
  });

  test('what Windows lists as a link is what lstat says, and a link if that fails', () => {
    const kinds = ['dir', 'file', 'link', undefined].map((kind) => windows.listedKind('link', () => kind));
    expect([kinds, windows.listedKind('file', () => 'link')]).toEqual([['dir', 'file', 'link', 'link'], 'file']);
  });

  test('a file is only in the cloud by its attributes or flags, and without them if it takes no room', () => {
    const file = (size, bytesOnDisk) => ({ kind: 'file', size, bytesOnDisk });
    const attributes = [0x400020, 0x1020, 0x40020, 0x420, 0x220, 0x820, 0x400010];
    expect(attributes.filter((bits) => isPlaceholder(bits, () => file(9000, 0)))).toEqual(attributes.slice(0, 3));
    const files = [file(9000, 0), file(300, 0), file(9000, 4096), file(0, 0)];
    expect(files.map((entry) => isPlaceholder(undefined, () => entry))).toEqual([true, false, false, false]);
    expect(files.map((entry) => isDataless(entry, () => undefined))).toEqual([true, true, false, false]);
    expect([0x40000020, 0x20, 0].map((flags) => isDataless(files[0], () => flags))).toEqual([true, false, false]);
  });

  test('a link is a junction, or one to a folder or a file', () => {
    const points = [
      [0x410, 0xa0000003],
      [0x410, 0xa000000c],
      [0x420, 0xa000000c],
    ];
    expect(points.map(([attributes, tag]) => linkTypeOf('C:\\a', { attributes, tag }))).toEqual([
      'junction',
      'dir',
      'file',
    ]);
    const guesses = [
      ['C:\\a', true],
      ['C:\\gone', undefined],
      ['..\\a', true],
      ['\\\\host\\a', true],
      ['C:\\a', false],
    ];
    expect(guesses.map(([target, isFolder]) => linkTypeOf(target, undefined, () => isFolder))).toEqual([
      'junction',
      'junction',
      'dir',
      'dir',
      'file',
    ]);
  });

  test("a path is resolved where the system's own call fails", () => {
    const folder = scratch();
    const failing = (code) => () => {
      throw failure(code);
    };
    expect(['EISDIR', 'UNKNOWN', 'ENOENT'].map((code) => realPath(folder, failing(code)))).toEqual([
      folder,
      folder,
      undefined,
    ]);
  });

  test('an error that Node has no name for is told by its number', () => {
    const error = about('a', failure(`Unknown system error -${constants.errno.EDEADLK}`));
    expect(error.message).toBe('Stored only in the cloud, and not downloaded: a');
  });

  test('on Windows a run of ripgrep is full by the length of its names', () => {
    const files = (count, chars) => Array.from({ length: count }, () => ({ path: 'x'.repeat(chars) }));
    const runs = [files(250, 40), files(100, 200), files(400, 5)];
    expect(runs.map((run) => isFullRun(run, windows.ripgrep))).toEqual([false, true, true]);
  });

  test(
    'where ripgrep shares our position in a file, a second run still reads all of it',
    needs('descriptors shared with a child'),
    () => {
      const file = new Disk().open(join(scratch({ a: 'text' }), 'a'));
      const readOn = () => withDescriptors([file], 'shared', ([fd]) => fs.readFileSync(fd, 'utf8'));
      expect([readOn(), readOn()]).toEqual(['text', 'text']);
      file.close();
    },
  );
});

test("a link's type goes through the undo store", needs('mounts'), async () => {
  const root = populate(tmpfs('1m'), { 'modules/real/a': 'x' });
  fs.symlinkSync(join(root, 'modules/real'), join(root, 'modules/link'));
  const call = simulated(root, { linkType: () => 'junction' });
  const made = [];
  const { symlink } = Disk.prototype;
  Disk.prototype.symlink = function (...args) {
    made.push(args[2]);
    symlink.apply(this, args);
  };
  try {
    await call('undo_change', { id: (await call('remove_directory', { path: 'modules', recursive: true })).id });
  } finally {
    Disk.prototype.symlink = symlink;
  }
  expect([made, fs.readlinkSync(join(root, 'modules/link'))]).toEqual([['junction'], join(root, 'modules/real')]);
});

describe('a cloud folder', needs('access times that only a read moves'), () => {
  // Any read moves an access time that is older than the last write, and so stands for a download.
  const wasRead = (path) => fs.statSync(path).atimeMs > 0;

  async function cloudFolder(names) {
    const root = scratch({ 'docs/local.txt': 'needle', ...Object.fromEntries(names.map((name) => [name, 'needle'])) });
    for (const name of names) fs.utimesSync(join(root, name), 0, new Date());
    // Ripgrep is given only folders that have been still for a moment.
    await setTimeout(80);
    const isCloudOnly = (path) => /^(?:far|\.gitignore)/.test(basename(path)) && !wasRead(path);
    return {
      call: simulated(root, { cloud: { isCloudOnly } }),
      read: () => names.filter((name) => wasRead(join(root, name))),
    };
  }

  test.each([{}, { glob: '*.*' }, { exclude: ['other'] }])('is searched with no download, given %j', async (args) => {
    const { call, read } = await cloudFolder(['docs/far.txt', 'docs/far.docx', 'all/far.txt', '.gitignore']);
    const { text, notes } = await call('grep_file', { path: '.', pattern: 'needle', ...args });
    expect([text.match(/\S+\.txt/g), read()]).toEqual([['docs/local.txt'], []]);
    expect(notes).toContain('skipped 4 entries (stored only in the cloud, and not downloaded)');
  });

  test('stops a replace that would miss a file, and gives up its files before they are deleted', async () => {
    const { call, read } = await cloudFolder(['docs/far.txt']);
    const { error } = await call('replace_in_files', { path: '.', find: 'needle', replace: 'pin' });
    expect([error.message, read()]).toEqual([expect.stringContaining('only in the cloud'), []]);
    await call('undo_change', { id: (await call('remove_directory', { path: 'docs', recursive: true })).id });
    expect(read()).toEqual(['docs/far.txt']);
  });
});
