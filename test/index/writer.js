// Changes files on request, as another program would.
import fs from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';

const open = new Map();
const descriptorOf = (path) => open.get(path) ?? open.set(path, fs.openSync(path, 'r+')).get(path);
const bytesOf = (content) => (typeof content === 'string' ? content : Buffer.from(content.data));
const libc = (prototype) =>
  createRequire(import.meta.url)('koffi')
    .load(null)
    .func(prototype);
let mapping;

const ACTIONS = {
  write(path, content) {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, bytesOf(content));
  },
  saveByRename(path, content) {
    fs.writeFileSync(`${path}~`, bytesOf(content));
    fs.renameSync(`${path}~`, path);
  },
  writeAndKeepOpen: (path, text) => fs.writeSync(descriptorOf(path), text, 0),
  /** Neither the size nor the modification time shows it. */
  writeUnseen(path, text) {
    const { atime, mtime, size } = fs.statSync(path);
    fs.writeFileSync(path, Buffer.from(text).subarray(0, size), { flag: 'r+' });
    fs.utimesSync(path, atime, mtime);
  },
  append: fs.appendFileSync,
  truncate: fs.truncateSync,
  rename: fs.renameSync,
  link: fs.linkSync,
  remove: (path) => fs.rmSync(path, { recursive: true }),
  swap(a, b) {
    for (const path of [a, b]) fs.lstatSync(path);
    fs.renameSync(a, `${a}~`);
    fs.renameSync(b, a);
    fs.renameSync(`${a}~`, b);
  },
  touchAll(folder) {
    for (const name of fs.readdirSync(folder)) fs.utimesSync(`${folder}/${name}`, 1000, 1000);
  },
  map(path) {
    const [READ_WRITE, SHARED] = [3, 1];
    mapping = libc('void *mmap(void *, size_t, int, int, int, long)')(
      null,
      4096,
      READ_WRITE,
      SHARED,
      descriptorOf(path),
      0,
    );
  },
  store: (text) => libc('void *memcpy(void *, const char *, size_t)')(mapping, text, text.length),
  unmap: () => libc('int munmap(void *, size_t)')(mapping, 4096),
  close(path) {
    fs.closeSync(open.get(path));
    open.delete(path);
  },
};

process.on('message', ({ action, args }) => {
  try {
    ACTIONS[action](...args);
    process.send({});
  } catch (error) {
    process.send({ error: error.code ?? String(error) });
  }
});
