import { fork } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';
import { settle } from '../reading/support.ts';
import { type Arguments, connect, type ToolCaller } from '../support/harness.ts';

/** A server with an index, and one without whose replies it must equal. */
export async function twins(root: string, flags: string[] = [], mode = 'always') {
  const [indexed, scanning] = await Promise.all([
    connect([root, ...flags, '--search-index', mode], { env: { DEBUG: 'filejack-index' } }),
    connect([root, ...flags, '--search-index', 'off']),
  ]);
  const lines = (start: string): string[] => indexed.stderr().match(new RegExp(`\\[index\\] ${start}.*`, 'g')) ?? [];
  const replies = async (server: ToolCaller, tool: string, args: Arguments) => {
    const all = [await server.call(tool, args)];
    while (all.at(-1)?.cursor) all.push(await server.call(tool, { ...args, cursor: all.at(-1)?.cursor }));
    return all.map(({ text, notes }) => ({ text, notes }));
  };
  const until = (check: () => unknown) => vi.waitFor(check, { timeout: 50_000, interval: 20 });

  /** The text of all pages, which both must give alike, with the same notes. */
  async function same(args: Arguments, tool = 'grep_file') {
    const call = { path: '.', ...args };
    const [got, scanned] = await Promise.all([replies(indexed, tool, call), replies(scanning, tool, call)]);
    expect(got, JSON.stringify(call)).toEqual(scanned);
    return got.map(({ text }) => text).join('');
  }

  /** How the files of one more search were dealt with. */
  async function tally(args: Arguments = {}) {
    await indexed.client.ping();
    const before = lines('search:').length;
    await indexed.ok('grep_file', { path: '.', pattern: 'no such text', ...args });
    await until(() => expect(lines('search:').length).toBeGreaterThan(before));
    const [events, stat, scanned, kept, toRead] = lines('search:').at(-1)?.match(/\d+/g)?.map(Number) ?? [];
    return { events, stat, scanned, kept, toRead };
  }

  /** Searches once, and waits until the index has done what that left to do. */
  async function build() {
    await settle();
    const before = lines('ready').length;
    if ((await tally()).toRead !== 0) await until(() => expect(lines('ready').length).toBeGreaterThan(before));
  }

  return { indexed, same, tally, build, lines, until };
}

/** Another process. Each method is one of test/index/writer.js, and has returned there when its promise settles. */
export function otherProgram(root: string) {
  const child = fork(fileURLToPath(new URL('writer.js', import.meta.url)), { cwd: root, execArgv: [] });
  onTestFinished(() => void child.kill('SIGKILL'));
  return async (action: string, ...args: unknown[]): Promise<string | undefined> => {
    child.send({ action, args });
    const [{ error }] = await once(child, 'message');
    return error;
  };
}
