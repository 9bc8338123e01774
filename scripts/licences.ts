// Gathers the licences of everything that the build copies into dist/.
import { readdirSync, readFileSync } from 'node:fs';
import type { Metafile } from 'esbuild';

/** Other people's work inside a package, which that package's own licence does not cover. */
const EMBEDDED: Record<string, [string, string]> = {
  '@embedpdf/pdfium': ['The libraries and data in PDFium', 'scripts/pdfium-notices.txt'],
  '@vscode/tree-sitter-wasm': ['Tree-sitter and its grammars', 'scripts/tree-sitter-notices.txt'],
};
const RULE = '='.repeat(80);

const section = (title: string, text: string): string => `${RULE}\n${title}\n${RULE}\n\n${text.trim()}\n`;

function sectionsOf(folder: string): string[] {
  const { name, version, license, author } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  if (!license) throw new Error(`${name} is bundled, but names no licence.`);
  const texts = readdirSync(folder)
    .filter((file) => /^(?:licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(`${folder}/${file}`, 'utf8'));
  const stated = `By ${author?.name ?? author}, under https://spdx.org/licenses/${license}. The package holds no licence text.`;
  const own = section(`${name} ${version} (${license})`, texts.join('\n') || stated);
  const [title, file] = EMBEDDED[name] ?? [];
  return file ? [own, section(`${title}, inside ${name}`, readFileSync(file, 'utf8'))] : [own];
}

/** One text, from esbuild's metafiles. */
export function licencesOf(metafiles: Metafile[]): string {
  const inputs = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return ['FileJack bundles the following software.\n', ...[...folders].sort().flatMap(sectionsOf)].join('\n');
}
