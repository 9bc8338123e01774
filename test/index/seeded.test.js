// While another program changes the tree, each reply with the index equals the reply without it.
import fs from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { randomFrom } from '../../stress/support.ts';
import { pdfOf } from '../documents/builders.js';
import { encode, SAMPLES, settle } from '../reading/support.ts';
import { populate, scratch } from '../support/harness.ts';
import { has, needs } from '../support/needs.ts';
import { otherProgram, twins } from './support.ts';

const WORDS = [
  ...['kelvin', 'KELVIN', '\u212aelvin', 'mast', 'ma\u017ft', 'MAST', 'straße', 'STRA\u1e9eE', 'ΟΔΟΣ', 'οδος', 'οδοσ'],
  ...['café', 'cafe\u0301', 'CAFÉ', '한국어', '한국어'.normalize('NFD'), 'İstanbul', 'ıslak', '𐐀𐐁𐐂', '𐐨𐐩𐐪', 'Привет'],
  ...['alpha_beta', 'alphabet', 'a.b*c', 'f(x)', 'tab\there', 'color', 'colour', 'abab', 'ababab', 'x1', '2024-05'],
  ...SAMPLES.map(({ word }) => word),
];
const FOLDERS = ['a', 'b', 'a/in', 'b/in', 'c', 'c/deep/er'];
const NAMES = ['one.txt', 'two.txt', 'three.c', 'four.log', 'five.TXT'];
const KEY = `-----BEGIN PRIVATE KEY-----\n${'kelvin'.repeat(10)}\n-----END PRIVATE KEY-----\n`;
const escaped = (word) => word.replace(/[.*()]/g, '\\$&');

function generators({ pick }) {
  const word = () => pick(WORDS);
  const text = () => Array.from({ length: pick([1, 3, 6]) }, () => word() + pick([' ', '\n', '\r\n', ''])).join('');
  const path = () => `${pick(FOLDERS)}/${pick(NAMES)}`;
  const inEncoding = (sample) => encode(`${sample.prose}\n`.repeat(4) + text(), sample);
  const content = () =>
    pick([
      ...Array(6).fill(text),
      () => inEncoding(pick(SAMPLES)),
      () => inEncoding(pick(SAMPLES)),
      () => gzipSync(text()),
      () => gzipSync(text().repeat(50)).subarray(0, -9),
      () => Buffer.concat([Buffer.alloc(200), Buffer.of(1, 0, 0, 0, 255), Buffer.from(text())]),
      () => Buffer.concat([Buffer.from('\x01\0\x02\xff'.repeat(50), 'latin1'), Buffer.from(text())]),
      () =>
        Buffer.concat([Buffer.from('Grüße aus Köln, schöne Grüße\n'.repeat(9)), Buffer.of(0xe2), Buffer.from(text())]),
      () => KEY,
    ])();
  const part = () => {
    const chars = [...word()];
    const [head, tail] = [escaped(chars.slice(0, -1).join('')), escaped(chars.at(-1))];
    const whole = head + tail;
    return pick([
      ...Array(4).fill(whole),
      ...['?', '*', '+', '{0}', '{1,2}', '{0,3}?'].map((repeat) => whole + repeat),
      ...[`${head}.`, `${head}\\w`, `${head}[a-zé]`, `${head}[tnr]`, `${head}[^]x]`, `${head}\\x74`, `${head}\\p{L}`],
      ...[`(?i)${whole}`, `(?i:${head})${tail}`, `(${whole})?`, `(?:${whole}|)`, `\\b${whole}\\b`, `^${whole}`],
      ...[
        `(?x) ${head} ${tail}`,
        `(?P<n>${whole})+`,
        '(ab){2}',
        'colou?r',
        `${whole}\\n`,
        '[[:alpha:]]{9}',
        `${whole}(`,
      ],
    ]);
  };
  const pattern = () => pick([part, part, () => part() + pick(['|', '.*', '\\s*']) + part()])();
  const search = () => ({
    ...pick([{ pattern: word(), literal: true }, { pattern: pattern() }, { pattern: pattern() }]),
    ignore_case: pick([true, false]),
    mode: pick(['files', 'count', 'count', 'lines']),
    ...pick([{}, {}, {}, { path: pick(FOLDERS) }, { glob: '*.txt' }, { include_ignored: true }, { whole_word: true }]),
    ...pick([{}, {}, {}, { max_matches: 2 }]),
  });
  const rules = () => pick(['', '*.log\n', 'in/\n', 'one.*\n!a/one.txt\n', '/c\n', '!*.log\n']);
  const change = () =>
    pick([
      () => ['write', path(), content()],
      () => ['saveByRename', path(), content()],
      () => ['append', path(), text()],
      () => ['writeAndKeepOpen', path(), text()],
      () => ['writeUnseen', path(), text()],
      () => ['truncate', path(), 4],
      () => ['rename', path(), path()],
      () => ['remove', path()],
      () => ['link', path(), pick([path(), '../outside'])],
      () => ['append', '../outside', text()],
      () => [
        'swap',
        ...pick([
          ['a', 'b'],
          ['a/in', 'b/in'],
          ['c', '../spare'],
          ['a/in', 'c/deep'],
        ]),
      ],
      () => ['write', `${pick(['.', '..', 'a', 'c'])}/.gitignore`, rules()],
      () => ['write', '../.git/info/exclude', rules()],
      () => ['write', `${pick(FOLDERS)}/paper.pdf`, pdfOf([[9, 9, pick(['kelvin', 'mast', 'alphabet'])]])],
    ])();
  return { content, search, change };
}

test.each([
  {
    seed: Number(process.env.SEED ?? 1),
    flags: ['--max-reply-bytes', '900'],
    proof: has('inotify') ? 'events' : 'stat',
  },
  { seed: Number(process.env.SEED ?? 1) + 1, flags: ['--portable-fence'], proof: 'stat' },
])(
  'each search equals a scan, with seed $seed and proof by $proof',
  { ...needs('timestamps that an index can trust'), timeout: 600_000 },
  async ({ seed, flags, proof }) => {
    const random = randomFrom(seed);
    const { content, search, change } = generators(random);
    const base = scratch({ '.git/info/exclude': '', 'spare/one.txt': 'spare mast\n' });
    const root = join(base, 'root');
    fs.mkdirSync(root);
    populate(
      root,
      Object.fromEntries(FOLDERS.flatMap((folder) => NAMES.map((name) => [`${folder}/${name}`, content()]))),
    );
    const { same, build, lines } = await twins(root, flags);
    const other = otherProgram(root);
    const replies = new Set();
    for (let round = 0; round < Number(process.env.ROUNDS ?? 24); round++) {
      if (round % 12 === 0) await build();
      await other(...change());
      if (round % 5 === 0) await settle();
      replies.add(await same(search()));
      replies.add(await same({ pattern: random.pick(WORDS), literal: true, ignore_case: true, mode: 'count' }));
      if (round % 3 === 0) await same({ pattern: '**/*.{log,txt}' }, 'search_files');
      if (round % 3 === 1) await same({ recursive: true }, 'list_directory');
    }
    expect(replies.size).toBeGreaterThan(15);
    expect(lines('search:').filter((line) => new RegExp(`[1-9]\\d* by ${proof}`).test(line)).length).toBeGreaterThan(
      24,
    );
  },
);
