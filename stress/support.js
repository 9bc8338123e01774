import assert from 'node:assert/strict';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startFileJack } from '../bench/clients.ts';

const HANG_MS = 30_000;

/** A seeded generator, so that a failure can be run again. */
export function randomFrom(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const pick = (items) => items[below(items.length)];
  return { below, pick, list: (most, make) => Array.from({ length: below(most + 1) }, make) };
}

/** Runs `action` with a scratch folder, a root inside it, and a way to start servers that end with it. */
export async function inSandbox(action) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'filejack-stress-')));
  const [root, stateDir] = [join(base, 'root'), join(base, 'state')];
  const servers = [];
  const serve = async (...flags) => servers[servers.push(await startFileJack([root, ...flags], stateDir)) - 1];
  fs.mkdirSync(root);
  try {
    return await action({ base, root, stateDir, serve });
  } finally {
    await Promise.all(servers.map((server) => server.close()));
    fs.rmSync(base, { recursive: true, force: true });
  }
}

/** The error code of a response, or `OK`. A crash, a hang or an internal error fails the run. */
export async function outcomeOf(pending, about) {
  let timer;
  const response = await Promise.race([pending, new Promise((resolve) => (timer = setTimeout(resolve, HANG_MS)))]);
  clearTimeout(timer);
  const explain = (problem) => `${problem}: ${JSON.stringify(about)?.slice(0, 1000)}`;
  if (!response) assert.fail(explain('no answer'));
  const { result, error } = response;
  const code = error ? error.code : result.isError ? JSON.parse(result.content[0].text).error.code : 'OK';
  if ([undefined, 'INTERNAL', -32_603].includes(code)) assert.fail(explain(error?.message ?? code));
  return { code, response, text: result?.content?.[0].text };
}

export function tryTool(server, name, args) {
  return outcomeOf(server.attempt(name, args), { name, args });
}
