import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { canMount, isPosix, mount } from '../changes/support.js';
import { connect, scratch } from '../support/harness.js';
import { copyOfInstall } from '../support/install.js';

test.skipIf(!isPosix).each(['writable', ...(canMount ? ['ro', 'noexec'] : [])])(
  'an install with every file at 0600 searches, on a disk that is %s',
  async (option) => {
    const { home, bin } = copyOfInstall();
    for (const name of fs.readdirSync(home, { recursive: true }))
      if (fs.statSync(join(home, name)).isFile()) fs.chmodSync(join(home, name), 0o600);
    if (option !== 'writable') mount(['-o', `bind,${option}`, home], home);
    const { ok } = await connect([scratch({ 'a.txt': 'needle\n' })], { bin });
    expect((await ok('grep_file', { path: '.', pattern: 'needle' })).text).toContain('1:needle');
  },
);
