import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { ERAS } from '../http/listener.js';
import { environment, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { connectToHost, consumer, PROJECT } from './project.js';

const manual = fs.readFileSync(join(PROJECT, 'docs/library.md'), 'utf8');
const samples = [...manual.matchAll(/^```js\n(.*?)^```/gms)].map(([, code], index) => [index + 1, code]);
const isServer = ([, code]) => /stdio/i.test(code);

test('every block of code in the manual is a sample', () => {
  expect(samples).toHaveLength(manual.match(/^```/gm).length / 2);
});

test.each(samples.filter((sample) => !isServer(sample)))(
  'sample %i prints what its comments say',
  needs('links to folders'),
  (_, code) => {
    const cwd = consumer({ 'main.js': code, 'project/': '' });
    const stdout = [...code.matchAll(/\/\/ → (.*\n)/g)].map(([, line]) => line).join('');
    const result = spawnSync(process.execPath, ['main.js'], { cwd, env: environment(), encoding: 'utf8' });
    expect(result).toMatchObject({ status: 0, stdout, stderr: '' });
  },
);

test.each(samples.filter(isServer))(
  'sample %i serves a client inside its roots',
  needs('links to folders'),
  async (_, code) => {
    const [dir, cwd] = [scratch({ 'a.txt': 'A' }), consumer({ 'main.js': code })];
    const { call, ok } = await connectToHost('main.js', { cwd, roots: () => [{ uri: pathToFileURL(dir).href }] });
    const [tool, text] = code.includes("'locate'") ? ['locate', join(dir, 'a.txt')] : ['read_file', 'A'];
    expect(JSON.parse((await ok('roots_list')).text).roots).toMatchObject([{ path: dir }]);
    expect((await ok(tool, { path: 'a.txt' })).text).toBe(text);
    expect((await call(tool, { path: join(cwd, 'main.js') })).error.code).toBe('PERMISSION_DENIED');
  },
);

test.each(ERAS)('the example host analyses a repository for a %s client', async (era) => {
  const dir = scratch({ 'repo/a.ts': '', 'repo/src/b.ts': '', 'repo/c.md': '', 'repo/.env.local': '' });
  const roots = () => [{ uri: pathToFileURL(dir).href }];
  const { call, ok } = await connectToHost(join(PROJECT, 'examples/host-server.js'), { era, roots });
  const { text } = await ok('analyze_repository', { path: 'repo' });
  expect(JSON.parse(text)).toEqual({ path: join(dir, 'repo'), extensions: { '.ts': 2, '.md': 1 } });
  expect((await call('analyze_repository', { path: scratch() })).error.code).toBe('PERMISSION_DENIED');
});

test(
  'a strict consumer compiles against the shipped types, with no development packages in reach',
  needs('links to folders'),
  () => {
    const compilerOptions = { strict: true, noEmit: true, module: 'nodenext', target: 'es2022', types: ['node'] };
    const files = {
      'main.ts': fs.readFileSync(new URL('consumer.ts', import.meta.url)),
      'tsconfig.json': JSON.stringify({ compilerOptions }),
    };
    const cwd = consumer(files, ['@modelcontextprotocol', 'zod', '@types/node']);
    for (const path of ['package.json', 'dist/types'])
      fs.cpSync(join(PROJECT, path), join(cwd, 'node_modules/filejack', path), { recursive: true });
    const tsc = join(PROJECT, 'node_modules/typescript/bin/tsc');
    const { stdout, status } = spawnSync(process.execPath, [tsc], { cwd, encoding: 'utf8' });
    expect([stdout, status]).toEqual(['', 0]);
  },
);
