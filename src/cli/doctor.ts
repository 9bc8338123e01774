import { dirname } from 'node:path';
import { defaultStateDir } from '../config/engine.js';
import { httpOptions } from '../config/http.js';
import type { Config } from '../config/load.js';
import { SETTING_NAMES } from '../config/settings.js';
import { FileJackError, messageOf } from '../errors.js';
import { inScratchFolder, realSpelling } from '../fence/operator-files.js';
import type { Workspace } from '../fence/workspace.js';
import type { Engine } from '../mcp/engine.js';
import { count } from '../text/format.js';
import { VERSION } from '../version.js';
import { type Command, startFrom } from './command.js';
import { harmless, paint, print, table } from './terminal.js';
import { Trial } from './trial.js';

export const doctor: Command = {
  name: 'doctor',
  operands: '[DIR...]',
  summary: 'Try reading, writing, undo and search, and show the roots and settings in force',
  async run(directories, flags) {
    const { config, engine, workspace } = startFrom(flags, directories);
    const checks = [
      ['fence', workspace.disk.pinning.description],
      ...(await tryOut(config)),
      ['undo store', await outcome(() => describeStore(engine, config, workspace))],
      ...(config.settings.transport === 'http' ? [['listener', await outcome(() => describeListener(config))]] : []),
      ['config file', config.file ?? 'none'],
    ];
    const sections = { Checks: checks, Roots: rootRows(workspace, config), Settings: settingRows(config) };
    print(`FileJack ${VERSION}, Node ${process.version}, ${process.platform} ${process.arch}`);
    for (const [title, rows] of Object.entries(sections)) print(`\n${paint('bold', title)}\n${harmless(table(rows))}`);
    return checks.some(([, text]) => text?.startsWith('FAILED')) ? 1 : 0;
  },
};

async function tryOut(config: Config): Promise<string[][]> {
  const rows: string[][] = [];
  const failure = await outcome(() =>
    inScratchFolder(async (scratch) => {
      const trial = new Trial(scratch, config);
      for (const check of ['read', 'write', 'undo', 'search'] as const)
        rows.push([check, await outcome(() => trial[check]())]);
      return '';
    }),
  );
  return failure ? [...rows, ['scratch folder', failure]] : rows;
}

async function outcome(probe: () => string | Promise<string>): Promise<string> {
  try {
    return await probe();
  } catch (error) {
    return `FAILED: ${messageOf(error)}${error instanceof FileJackError ? ` ${error.resolution}` : ''}`;
  }
}

function describeStore({ store }: Engine, { settings }: Config, { disk }: Workspace): string {
  const path = settings.state_dir ?? defaultStateDir();
  let existing = realSpelling(path);
  while (!disk.stat(existing)) existing = dirname(existing);
  if (disk.stat(existing)?.kind !== 'dir' || !disk.isWritable(existing))
    throw new Error(`${path} is not writable; set FILEJACK_STATE_DIR`);
  return `${path}, ${count(store.ids().length, 'change')}`;
}

function describeListener({ settings }: Config): string {
  const { host, port, tls } = httpOptions(settings, 'made-at-start');
  return `${tls ? 'HTTPS' : 'plain HTTP'} on ${host}, port ${port}`;
}

function rootRows(workspace: Workspace, { settings }: Config): string[][] {
  const rows = workspace
    .status()
    .map(({ path, source, writable, available }) => [
      path,
      source,
      writable ? 'writable' : 'read-only',
      available ? 'available' : 'unavailable',
    ]);
  if (rows.length === 0) rows.push(['none; name a directory with --root DIR']);
  const isNamed = workspace.roots.some(({ source }) => source === 'operator');
  return isNamed || settings.transport === 'http'
    ? rows
    : [...rows, ['(a client that shares its roots gets those instead)']];
}

function settingRows({ settings, sources }: Config): string[][] {
  return SETTING_NAMES.map((name) => {
    const value = name === 'token' && settings.token ? '(hidden)' : [settings[name] ?? []].flat().join(', ');
    return [name, `${value || '-'}  (${sources[name].join(', ') || 'default'})`];
  });
}
