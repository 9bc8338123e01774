import fs from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { crc32 } from 'node:zlib';
import { makeDirectory } from './operator-files.js';
import { attempt } from './os-error.js';

/** The packages that the bundle loads at run time, for their native parts. */
const NATIVE_PACKAGES = ['@vscode/ripgrep', 'koffi'];

/** Copies the running FileJack below `parent`, once for each build, and gives the path of `script` there. */
export function copyInstall(script: string, parent: string, version: string): string {
  return attempt(parent, () => {
    const dist = dirname(script);
    const build = crc32(fs.readFileSync(join(dist, 'main.cjs'))).toString(16);
    const folder = join(parent, `${version}-${build}`);
    if (!fs.existsSync(folder)) {
      // The rename keeps a copy that was cut short from being used.
      const staging = fs.mkdtempSync(join(makeDirectory(parent), 'copying-'));
      try {
        fs.cpSync(dist, join(staging, 'dist'), { recursive: true, dereference: true });
        fs.writeFileSync(join(staging, 'package.json'), '{ "type": "module" }\n');
        copyPackages(NATIVE_PACKAGES, dist, join(staging, 'node_modules'));
        if (!fs.existsSync(folder)) fs.renameSync(staging, folder);
      } finally {
        fs.rmSync(staging, { recursive: true, force: true });
      }
    }
    return join(folder, 'dist', basename(script));
  });
}

/** Each package brings those of its optional parts that are installed, which are the ones for this platform. */
function copyPackages(names: string[], user: string, modules: string): void {
  for (const name of names) {
    const folders = createRequire(join(user, 'package.json')).resolve.paths(name) ?? [];
    const found = folders.map((folder) => join(folder, name)).find((folder) => fs.existsSync(folder));
    if (!found) continue;
    const source = fs.realpathSync(found);
    fs.cpSync(source, join(modules, name), { recursive: true, dereference: true });
    const { optionalDependencies = {} } = JSON.parse(fs.readFileSync(join(source, 'package.json'), 'utf8'));
    copyPackages(Object.keys(optionalDependencies), source, modules);
  }
}
