import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../support/harness.ts';
import { simulated } from './simulated.ts';

test.each([
  ['read_file', { path: 'far' }],
  ['read_files', { paths: ['far'] }],
  ['read_lines', { path: 'far' }],
  ['grep_file', { path: 'far', pattern: 'a' }],
  ['get_metadata', { path: 'far', hash: true }],
  ['diff_files', { from: 'near', to: 'far' }],
  ['edit_file', { path: 'far', edits: [{ old_text: 'far', new_text: 'here' }] }],
])('%s has a cloud file downloaded first, and other calls go on meanwhile', async (tool, args) => {
  const root = scratch({ far: 'far away', near: 'nearby' });
  const events = [];
  let other;
  const allowDownloads = () => {
    events.push('download');
    other = call('read_file', { path: 'near' }).then(({ text }) => events.push(text));
  };
  const call = simulated(root, { cloud: { isCloudOnly: (path) => path === join(root, 'far'), allowDownloads } });
  events.push((await call(tool, args)).error ?? 'done');
  await other;
  expect(events).toEqual(['download', 'nearby', 'done']);
});
