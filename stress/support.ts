import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Arguments, type StdioClient, startFileJack } from '../bench/clients.ts';

const HANG_MS = 30_000;

export type Reply = Awaited<ReturnType<StdioClient['request']>>;
export type Call = [tool: string, args: Arguments];

/** A tool, and a maker of arguments for it, which is given the id of the latest change. */
export type CallMaker = [tool: string, makeArgs: (changeId: string) => Arguments];

export interface Random {
  below(limit: number): number;
  pick<Item>(items: readonly Item[]): Item;
  /** Up to `most` items, and perhaps none. */
  list<Item>(most: number, make: () => Item): Item[];
}

export interface Sandbox {
  base: string;
  root: string;
  stateDir: string;
  serve(...flags: string[]): Promise<StdioClient>;
}

export interface Outcome {
  /** `OK`, a tool's error code, or a JSON-RPC one. */
  code: string | number;
  response: Reply;
  /** The reply's first block. */
  text: string;
  /** Its second, which has the change id and the cursor. */
  notes: string;
}

/** As much of JSON Schema as the tools use. */
export interface Schema {
  type?: string;
  enum?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

export function toolsOf(server: StdioClient): { name: string; inputSchema: Schema }[] {
  return server.tools as ReturnType<typeof toolsOf>;
}

export function changeIdIn(notes = ''): string | undefined {
  return /change id: (\w+)/.exec(notes)?.[1];
}

/** Repeats each call by its weight, so that one pick from the result is a weighted one. */
export function weighted(calls: [weight: number, ...call: CallMaker][]): CallMaker[] {
  return calls.flatMap(([weight, ...call]) => Array<CallMaker>(weight).fill(call));
}

/** A seeded generator, so that a failure can be run again. */
export function randomFrom(seed: number): Random {
  let state = seed;
  const below = (limit: number): number => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = <Item>(items: readonly Item[]): Item => items[below(items.length)] as Item;
  return { below, pick, list: (most, make) => Array.from({ length: below(most + 1) }, make) };
}

/** Runs `action` with a scratch folder, a root inside it, and a way to start servers that end with it. */
export async function inSandbox<Value>(action: (sandbox: Sandbox) => Promise<Value>): Promise<Value> {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'filejack-stress-')));
  const [root, stateDir] = [join(base, 'root'), join(base, 'state')];
  const servers: StdioClient[] = [];
  const serve = async (...flags: string[]): Promise<StdioClient> => {
    const server = await startFileJack([root, ...flags], stateDir, { env: { HOME: base } });
    servers.push(server);
    return server;
  };
  fs.mkdirSync(root);
  try {
    return await action({ base, root, stateDir, serve });
  } finally {
    await Promise.all(servers.map((server) => server.close()));
    fs.rmSync(base, { recursive: true, force: true });
  }
}

/** The error code of a response, or `OK`. A crash, a hang or an internal error fails the run. */
export async function outcomeOf(pending: Promise<Reply>, about: unknown): Promise<Outcome> {
  let timer: NodeJS.Timeout | undefined;
  const response = await Promise.race([
    pending,
    new Promise<void>((resolve) => (timer = setTimeout(resolve, HANG_MS))),
  ]);
  clearTimeout(timer);
  const explain = (problem: unknown): string => `${problem}: ${JSON.stringify(about)?.slice(0, 1000)}`;
  if (!response) assert.fail(explain('no answer'));
  const { result, error } = response;
  const [text = '', notes = ''] = result?.content?.map((block) => block.text) ?? [];
  const failure: { message: string; code?: string | number } | undefined = result?.isError
    ? JSON.parse(text).error
    : error;
  const code = failure ? failure.code : 'OK';
  if (code === undefined || code === 'INTERNAL' || code === -32_603) assert.fail(explain(failure?.message));
  return { code, response, text, notes };
}

export function tryTool(server: StdioClient, name: string, args: Arguments): Promise<Outcome> {
  return outcomeOf(server.attempt(name, args), { name, args });
}
