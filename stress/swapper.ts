// Keeps swapping ROOT/box/d for a link to OUTSIDE, and ROOT/box/f.txt for a link to a file there, until it is killed.
import fs from 'node:fs';
import { join } from 'node:path';

const [root, outside] = process.argv.slice(2);
if (!root || !outside) throw new Error('Give the root and the outside folder.');
const [folder, file, park] = [join(root, 'box/d'), join(root, 'box/f.txt'), join(root, 'park')];

// The server changes the same names, so any step may fail.
function tryTo(action: () => void): boolean {
  try {
    action();
    return true;
  } catch {
    return false;
  }
}

/** Stays are of every length: short ones fall between two system calls, and long ones let a whole call through. */
function linger(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 8 * Math.random() ** 8);
}

function discard(path: string): void {
  const files = fs.readdirSync(path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  if (files.some((entry) => fs.readFileSync(join(entry.parentPath, entry.name)).includes('OUTSIDE')))
    console.log('copied in');
  fs.rmSync(path, { recursive: true });
}

const parent = process.ppid;
let parked: string | undefined;
for (let turn = 0; process.ppid === parent; turn++) {
  const next = join(park, String(turn));
  if (tryTo(() => fs.renameSync(folder, next)) && fs.lstatSync(next).isDirectory()) {
    const former = parked;
    if (former) tryTo(() => discard(former));
    parked = next;
  } else tryTo(() => fs.unlinkSync(next));
  tryTo(() => fs.symlinkSync(outside, folder));
  tryTo(() => fs.symlinkSync(join(outside, 'a.txt'), join(park, 'link')));
  tryTo(() => fs.renameSync(join(park, 'link'), file));
  const inside = (parked ??= fs.mkdtempSync(join(park, 'fresh')));
  tryTo(() => fs.mkdirSync(join(inside, 'sub')));
  for (const name of ['a.txt', 'sub/b.txt', '../file'])
    tryTo(() => fs.writeFileSync(join(inside, name), 'inside text\n', { flag: 'wx' }));
  linger();
  tryTo(() => fs.unlinkSync(folder));
  tryTo(() => fs.mkdirSync(join(root, 'box')));
  if (tryTo(() => fs.renameSync(inside, folder))) parked = undefined;
  tryTo(() => fs.renameSync(join(park, 'file'), file));
  linger();
}
