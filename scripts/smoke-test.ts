import assert from 'node:assert/strict';
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT, run, temporaryFolder } from './programs.js';

/** Uses an installed binary from a new folder, in the ways that load its other files: ripgrep, the worker, a codec. */
export function smokeTest(bin: string): void {
  const cwd = temporaryFolder();
  const env = { ...process.env, FILEJACK_STATE_DIR: temporaryFolder() };
  const call = (...args: string[]): string => run(process.execPath, [bin, 'call', ...args], { cwd, env });
  writeFileSync(join(cwd, 'a.txt'), 'a needle in a café\n', 'latin1');
  copyFileSync(join(PROJECT, 'test/documents/fixtures/invoice.pdf'), join(cwd, 'invoice.pdf'));
  assert.match(call('grep_file', 'path=.', 'pattern=ne+dle'), /a needle in a/);
  assert.equal(call('read_file', 'path=a.txt', 'encoding=windows-1252'), 'a needle in a café\n');
  assert.match(call('read_file', 'path=invoice.pdf'), /invoice/i);
}
