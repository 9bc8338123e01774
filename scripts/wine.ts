// Runs the tests as Windows Node under Wine, on Linux x64: npm run test:wine [-- VITEST-ARGUMENTS]
// It needs wine with its preloader, the mingw-w64 binutils and micromamba. Without the preloader, Linux now and then
// puts a new program's heap at an address that Wine needs. WINE_NODE picks a release of Node, such as 22.14.
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { npm, PROJECT, run } from './programs.js';

const WINE = 'wine';
const NODE_RELEASE = process.env.WINE_NODE ?? '22';
/** Wine 8's server now and then crashes in a long run, so the suite runs in parts, each with a new one. */
const SHARDS = 4;
const MAX_ATTEMPTS = 3;
const HOME = join(tmpdir(), 'filejack-wine');
const PREFIX = join(HOME, 'prefix');
const NODE_FOLDER = join(HOME, `node-${NODE_RELEASE}`);
/** A copy of the project with Windows' native packages. It is drive F:. */
const COPY = join(HOME, 'project');
const PROGRAMS = {
  [WINE]: "Debian's wine, wine64 and wine64-preloader",
  'x86_64-w64-mingw32-ld': "Debian's binutils-mingw-w64-x86-64",
  micromamba: 'micromamba',
};
const env = {
  ...process.env,
  WINEPREFIX: PREFIX,
  WINEARCH: 'win64',
  WINEDEBUG: '-all',
  // Asking Wine's device service makes each stat several times as slow. Without it every device is 0, as it can be on Windows.
  WINEDLLOVERRIDES: 'mscoree=;mshtml=;winemenubuilder.exe=;winedevice.exe=',
  LANG: 'C.UTF-8',
  NO_COLOR: '1',
  UNDER_WINE: '1',
};

/** Wine's services outlive the command that starts them, and would hold a pipe of ours open. */
function detached(command: string, ...args: string[]) {
  spawnSync(command, args, { env, stdio: 'ignore', detached: true });
}

function makePrefix() {
  detached('wineboot', '--init');
  detached(WINE, 'winecfg', '-v', 'win10');
  detached('wineserver', '--wait');
  fs.symlinkSync(COPY, join(PREFIX, 'dosdevices/f:'));
  // Rust programs ask for ProcessPrng, which Wine 8 lacks. An older function with the same arguments stands in.
  const library = join(PREFIX, 'drive_c/windows/system32/bcryptprimitives.dll');
  if (fs.existsSync(library)) return;
  const [exports, object] = [join(HOME, 'forward.def'), join(HOME, 'forward.o')];
  fs.writeFileSync(exports, 'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n');
  run('x86_64-w64-mingw32-as', ['-o', object, '/dev/null']);
  run('x86_64-w64-mingw32-ld', ['--shared', '--entry=0', '-o', library, object, exports]);
}

/** Copies the built project. Its packages are installed again only when the lock file has changed. */
function copyProject() {
  const lock = (folder: string) => fs.readFileSync(join(folder, 'package-lock.json'), 'utf8');
  const isInstalled = fs.existsSync(join(COPY, 'node_modules/.package-lock.json')) && lock(COPY) === lock(PROJECT);
  const ownEntries = (folder: string) =>
    fs.readdirSync(folder).filter((name) => !['node_modules', '.git'].includes(name));
  fs.mkdirSync(COPY, { recursive: true });
  for (const name of ownEntries(COPY)) fs.rmSync(join(COPY, name), { recursive: true });
  for (const name of ownEntries(PROJECT)) fs.cpSync(join(PROJECT, name), join(COPY, name), { recursive: true });
  if (!isInstalled) npm(['ci', '--os=win32', '--cpu=x64', '--ignore-scripts', '--no-audit'], { cwd: COPY });
}

/** Wine's server runs as our child, so that we hear why it ends, and can end it with all its programs. */
async function startServer(): Promise<ChildProcess> {
  const server = spawn('wineserver', ['--foreground', '--persistent'], { env, stdio: ['ignore', 'ignore', 'inherit'] });
  server.on('exit', (code, signal) => {
    if (!server.killed) console.error(`Wine's server has ended by itself, with ${signal ?? `status ${code}`}.`);
  });
  // A program that finds no server starts another.
  await setTimeout(1000);
  if (server.exitCode !== null) throw new Error(`Another run is using ${PREFIX}.`);
  return server;
}

/** Node cannot write to a Unix pipe or terminal under Wine 8, so its output goes to a file, which is followed. */
async function windowsNode(server: ChildProcess, ...args: string[]): Promise<number> {
  const log = join(HOME, `output-${process.pid}.log`);
  const fd = fs.openSync(log, 'a+');
  fs.unlinkSync(log);
  const child = spawn(WINE, [join(NODE_FOLDER, 'node.exe'), ...args], { cwd: COPY, env, stdio: ['ignore', fd, fd] });
  let shown = 0;
  const follow = () => {
    const fresh = Buffer.alloc(fs.fstatSync(fd).size - shown);
    shown += fs.readSync(fd, fresh, 0, fresh.length, shown);
    process.stdout.write(fresh);
  };
  const timer = setInterval(follow, 250);
  // If Wine's server dies, its programs wait for ever.
  const giveUp = () => child.kill('SIGKILL');
  server.once('exit', giveUp);
  const status = await new Promise<number | null>((resolve) => child.on('exit', resolve));
  server.off('exit', giveUp);
  clearInterval(timer);
  follow();
  return status ?? 1;
}

/** Starts over if Wine's own server crashes. A test that fails is never run again. */
async function inFreshWine(...args: string[]): Promise<number> {
  for (let attempt = 1; ; attempt++) {
    const server = await startServer();
    const ended = once(server, 'exit');
    detached('wineboot');
    const status = await windowsNode(server, ...args);
    const hasCrashed = server.exitCode !== null || server.signalCode !== null;
    server.kill('SIGINT');
    await ended;
    if (!hasCrashed || attempt === MAX_ATTEMPTS) return status;
    // Programs that have lost their server wait for ever.
    spawnSync('pkill', ['--signal=KILL', '--full', `filejack-wine.node-${NODE_RELEASE}.node.exe`]);
  }
}

for (const [program, source] of Object.entries(PROGRAMS))
  if (spawnSync(program, ['--version'], { env }).error) throw new Error(`${program} is missing. Install ${source}.`);
fs.mkdirSync(HOME, { recursive: true });
if (!fs.existsSync(join(NODE_FOLDER, 'node.exe'))) {
  const from = ['--platform', 'win-64', '--override-channels', '--channel', 'conda-forge'];
  run('micromamba', ['create', '-qy', '-r', join(HOME, 'mamba'), '-p', NODE_FOLDER, ...from, `nodejs=${NODE_RELEASE}`]);
}
npm(['run', 'build'], { cwd: PROJECT });
copyProject();
if (!fs.existsSync(PREFIX)) makePrefix();
// Without a code cache for this Node, each of the tests' servers would take longer to start.
await inFreshWine('--import=tsx', '-e', "import('./scripts/code-cache.ts').then((cache) => cache.writeCodeCache())");
const asked = process.argv.slice(2);
const parts = asked.length > 0 ? [asked] : Array.from({ length: SHARDS }, (_, at) => [`--shard=${at + 1}/${SHARDS}`]);
let failed = 0;
for (const part of parts) if ((await inFreshWine('node_modules/vitest/vitest.mjs', 'run', ...part)) !== 0) failed++;
console.log(failed === 0 ? 'All tests passed under Wine.' : `${failed} of ${parts.length} runs failed.`);
process.exitCode = Number(failed > 0);
