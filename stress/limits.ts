// Each stated limit must refuse quickly, in bounded memory, and leave the server working.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { deflateRawSync } from 'node:zlib';
import { type Arguments, HttpClient, type StdioClient } from '../bench/clients.ts';
import { timed } from '../bench/figures.ts';
import { deflatedSpaces, office, pdf, zip } from '../test/documents/builders.js';
import { populate } from '../test/support/trees.ts';
import { inSandbox, type Outcome, outcomeOf, tryTool } from './support.ts';

type Code = Outcome['code'];
type Send = (server: StdioClient) => Promise<Code | undefined>;

const MiB = 1 << 20;
const tool =
  (name: string, args: Arguments): Send =>
  async (server) =>
    (await tryTool(server, name, args)).code;
const firstFailure = (codes: (Code | undefined)[]) => codes.find((code) => code !== 'OK');

const CASES: Record<string, [send: Send, expected: Code, maxSeconds: number, maxMb: number]> = {
  'a 200 MiB message': [
    tool('write_file', { path: 'a', content: { toJSON: () => 'x'.repeat(200 * MiB) } }),
    -32_600,
    5,
    250,
  ],
  'JSON nested a million deep': [
    async (server) => {
      const answer = server.answerTo('deep');
      server.child.stdin.write(
        `{"jsonrpc":"2.0","id":"deep","method":"tools/call","params":{"name":"read_files","arguments":{"paths":${'['.repeat(1e6)}${']'.repeat(1e6)}}}}\n`,
      );
      return (await outcomeOf(answer, 'deep JSON')).code;
    },
    'INVALID_PARAMS',
    2,
    250,
  ],
  'a path 100,000 deep': [tool('write_file', { path: 'a/'.repeat(100_000), content: '' }), 'TOO_LARGE', 0.5, 100],
  'a glob with many stars': [
    tool('search_files', { path: '.', pattern: `${'*a'.repeat(30)}b` }),
    'TOO_LARGE',
    0.5,
    100,
  ],
  'a glob with many braces': [
    tool('search_files', { path: '.', pattern: `${'{a,a}'.repeat(50)}b` }),
    'TOO_LARGE',
    0.5,
    100,
  ],
  'a regex that is huge when compiled': [
    tool('grep_file', { path: '.', pattern: '((\\w{100}){100}){100}' }),
    'TOO_LARGE',
    2,
    100,
  ],
  'a regex that would backtrack': [tool('grep_file', { path: 'a'.repeat(200), pattern: '(a+)+b' }), 'OK', 1, 100],
  'a docx that expands to 2 GiB': [tool('read_file', { path: 'bomb.docx' }), 'TOO_LARGE', 5, 300],
  'a PDF that expands to 3 GiB': [tool('read_file', { path: 'bomb.pdf' }), 'TOO_LARGE', 5, 400],
  'a PDF page of 30 million glyphs': [tool('read_file', { path: 'glyphs.pdf' }), 'TOO_LARGE', 10, 400],
  'an odt that expands to 2 GiB': [tool('read_file', { path: 'bomb.odt' }), 'TOO_LARGE', 2, 200],
  'an odt nested a million deep': [tool('read_file', { path: 'deep.odt' }), 'TOO_LARGE', 2, 200],
  'an ods that repeats a cell a billion times': [tool('read_file', { path: 'bomb.ods' }), 'TOO_LARGE', 2, 200],
  'an xlsb that expands to 2 GiB': [tool('read_file', { path: 'bomb.xlsb' }), 'TOO_LARGE', 2, 200],
  'an epub that expands to 2 GiB': [tool('read_file', { path: 'bomb.epub' }), 'TOO_LARGE', 2, 200],
  'an rtf nested a million deep': [tool('read_file', { path: 'deep.rtf' }), 'TOO_LARGE', 5, 400],
  'a mail of 1,000 messages within one another': [tool('read_file', { path: 'deep.eml' }), 'OK', 2, 200],
  '5,000 searches at once': [
    async (server) =>
      firstFailure(
        await Promise.all(
          Array.from({ length: 5000 }, () => tool('grep_file', { path: 'page.txt', pattern: 'a.b' })(server)),
        ),
      ),
    'BUSY',
    20,
    200,
  ],
  'a client that sends 200,000 reads and takes no reply': [
    async (server) => {
      server.child.stdout.pause();
      for (let call = 0; call < 200_000; call++) server.attempt('read_file', { path: 'page.txt' });
      await setTimeout(3000);
      return server.child.stdin.writableLength > 0 ? 'held back' : 'all taken';
    },
    'held back',
    6,
    150,
  ],
};

async function rateOverHttp(root: string, stateDir: string): Promise<string> {
  const client = await HttpClient.start([root, '--rate-limit=50'], { FILEJACK_STATE_DIR: stateDir });
  try {
    const responses = await Promise.all(
      Array.from({ length: 300 }, () => client.attempt('file_exists', { path: '.' })),
    );
    const refused = responses.filter(
      ({ error }) => (error as { data?: { code: string } } | undefined)?.data?.code === 'BUSY',
    ).length;
    assert.ok(refused >= 100, `only ${refused} were refused`);
    await setTimeout(1100);
    assert.equal(await client.text('file_exists', { path: '.' }), 'true');
    return `${refused} refused, ${client.memory('VmHWM').toFixed(0)} MB`;
  } finally {
    await client.close();
  }
}

/** Gives each case's answer, time and peak memory. */
export function limits(): Promise<Record<string, string>> {
  return inSandbox(async ({ root, stateDir, serve }) => {
    const bomb = { deflated: deflatedSpaces(2048), size: 2048 * MiB };
    populate(root, {
      ['a'.repeat(200)]: 'a'.repeat(MiB),
      'page.txt': 'text\n'.repeat(6000),
      'bomb.docx': office('word/document.xml', bomb),
      'glyphs.pdf': pdf(deflateRawSync(`BT /F 1 Tf ${'(abcdefghij) Tj\n'.repeat(3e6)}`)),
      'bomb.odt': zip({ 'content.xml': bomb }),
      'deep.odt': zip({ 'content.xml': '<a>'.repeat(1e6) }),
      'bomb.ods': zip({
        'content.xml':
          '<table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="1000"><p>a</p></table-cell></table-row>',
      }),
      'bomb.xlsb': zip({ 'xl/workbook.bin': bomb }),
      'bomb.epub': zip({ 'META-INF/container.xml': bomb }),
      'deep.rtf': `{\\rtf1 ${'{'.repeat(1e6)}a${'}'.repeat(1e6)}}`,
      'deep.eml': 'Subject: a\nContent-Type: message/rfc822\n\n'.repeat(1000),
      'bomb.pdf': pdf(deflatedSpaces(3072)),
    });
    const results: Record<string, string> = {};
    for (const [name, [send, expected, maxSeconds, maxMb]] of Object.entries(CASES)) {
      const server = await serve();
      const [ms, code] = await timed(() => send(server));
      const mb = server.memory('VmHWM');
      results[name] = `${code} in ${ms.toFixed(0)} ms, ${mb.toFixed(0)} MB`;
      assert.ok(code === expected && ms < maxSeconds * 1000 && mb < maxMb, `${name}: ${results[name]}`);
      if (server.child.stdout.isPaused()) server.child.kill('SIGKILL');
      else assert.equal(await server.text('file_exists', { path: '.' }), 'true');
    }
    return { ...results, '300 requests at a rate limit of 50': await rateOverHttp(root, stateDir) };
  });
}
