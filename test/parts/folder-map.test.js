import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { fixture } from '../documents/support.ts';
import { connect, scratch } from '../support/harness.ts';
import { needs } from '../support/needs.ts';
import { pdfOfPages, SOURCES } from './samples.js';

const range = (length) => Array.from({ length }, (_, index) => index);
const mapOf = async (root, flags = [], args = {}) => (await connect([root, ...flags])).ok('outline', args);

test('a map gives counts, main names and titles', async () => {
  const { text, notes } = await mapOf(
    scratch({
      'README.md': '[![badge](b.svg)](c)\n\n# Harbour\n\nMoors **boats**.\n\n## Setup\n',
      'src/main/java/Server.java': SOURCES['a.java'],
      'src/main/java/net.py': SOURCES['a.py'],
      'papers/tides.pdf': pdfOfPages('Tide tables', 'For the north quay'),
      'papers/locked.pdf': fixture('encrypted.pdf'),
    }),
  );
  expect(text.split('\n')).toEqual([
    './ (5 files: 2 pdf, 1 java, 1 md, 1 py)',
    'README.md: Harbour | Moors boats. | Setup',
    'papers/ (2 files)',
    '  tides.pdf: Tide tables (2 pages) | For the north quay',
    '  locked.pdf',
    'src/main/java/ (2 files)',
    '  Server.java: close, LIMIT',
    '  net.py: Server{close}, LIMIT',
  ]);
  expect(notes).toMatch(/locked\.pdf is encrypted/);
});

test(
  'a map fits in one reply of 8,000 bytes whatever the tree',
  needs('quick lookups in a large folder'),
  async () => {
    const source = range(40)
      .map((index) => `export function rather_long_name_${index}() {}\n`)
      .join('');
    const trees = {
      wide: range(900).map((index) => [`${'é'.repeat(30)}${index}.js`, source]),
      bushy: range(300).map((index) => [`a${index % 7}/b${index % 31}/c${index}/a.js`, source]),
      deep: range(100).map((depth) => [`${'d/'.repeat(depth)}a.js`, source]),
    };
    for (const [shape, files] of Object.entries(trees)) {
      const { text, notes, cursor } = await mapOf(scratch(Object.fromEntries(files)));
      expect(Buffer.byteLength(text + notes), shape).toBeLessThanOrEqual(8000);
      expect(Buffer.byteLength(text), shape).toBeGreaterThan(7000);
      expect([cursor, text.split('\n')[0]]).toEqual([undefined, `./ (${files.length} files: ${files.length} js)`]);
    }
  },
  60_000,
);

test('what policy hides leaves no trace on a map, and ignored files wait to be asked for', async () => {
  const key = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  const open = {
    'a.csv.gz': gzipSync('a,b'),
    '.gitignore': 'out/\n',
    'src/a.py': 'def shown(): pass\n',
    'out/b.py': 'def built(): pass\n',
  };
  const packed = { 'k.csv.gz': gzipSync(key), 'src/k.bin': gzipSync(key), 'id_rsa.gz': gzipSync('x') };
  const hidden = {
    ...packed,
    '.env': 'A=1',
    'src/tls.pem': key,
    'src/notes.txt': key,
    'vault/c.py': 'def kept(): pass\n',
  };
  const [plain, full] = [scratch(open), scratch({ ...open, ...hidden })];
  const flags = (root) => ['--denied-paths', join(root, 'vault')];
  for (const include_ignored of [false, true]) {
    const [expected, actual] = await Promise.all(
      [plain, full].map((root) => mapOf(root, flags(root), { include_ignored })),
    );
    expect(actual.content).toEqual(expected.content);
    expect(actual.text).toContain('a.csv.gz');
    expect([actual.text.includes('built'), actual.notes.includes('out/')]).toEqual([include_ignored, !include_ignored]);
  }
});

test(
  'a map follows no link, and a name cannot pass for a line',
  needs('symbolic links', 'any character in a name'),
  async () => {
    const [root, outside] = [scratch({ 'a\nb.py: forged': '' }), scratch({ 'c.py': 'def outside(): pass\n' })];
    fs.symlinkSync(outside, join(root, 'folder'));
    fs.symlinkSync(join(outside, 'c.py'), join(root, 'file.py'));
    expect((await mapOf(root)).text.split('\n').slice(1)).toEqual(['"a\\nb.py: forged", file.py@, folder@']);
  },
);
