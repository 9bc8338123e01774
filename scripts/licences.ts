// Gathers the licences of everything that the build copies into dist/.
import { readdirSync, readFileSync } from 'node:fs';
import type { Metafile } from 'esbuild';
import { EMBEDDED_WORKS, type Work } from './embedded-works.ts';

interface Manifest {
  name: string;
  version: string;
  license?: string;
  author?: string | { name: string };
}

/** For a work that comes without its licence: an installed file that has the terms, and a pattern that cuts them out. */
const TERMS: Record<string, [file: string, terms: RegExp]> = {
  'Apache-2.0': ['@opentelemetry/api/LICENSE', /Apache License.*END OF TERMS AND CONDITIONS/s],
  'BSD-2-Clause': ['@kenjiuno/decompressrtf/LICENSE', /Redistribution and use.*/s],
  'BSD-3-Clause': ['diff/LICENSE', /Redistribution and use.*/s],
  ISC: ['picocolors/LICENSE', /Permission to use.*/s],
  MIT: ['yauzl/LICENSE', /Permission is hereby granted.*/s],
  Zlib: ['pako/lib/zlib/README', /This software is provided 'as-is'.*source distribution\./s],
};
const RULE = '='.repeat(80);

const section = (title: string, text: string): string => `${RULE}\n${title}\n${RULE}\n\n${text.trim()}\n`;
const whereIs = (licence: string): string =>
  `${licence} (${licence in TERMS ? 'its terms are at the end of this file' : `https://spdx.org/licenses/${licence}.html`})`;

function describe({ name, copyright, licences, notice }: Work): string {
  const lines = [
    copyright ? `Copyright (c) ${copyright}` : [],
    ...licences.map((licence) => `Licence: ${whereIs(licence)}`),
    notice ?? [],
  ];
  return [name, ...lines.flat()].join('\n  ');
}

function sectionsOf(folder: string): string[] {
  const { name, version, license, author }: Manifest = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  if (!license) throw new Error(`${name} is bundled, but names no licence.`);
  const texts = readdirSync(folder)
    .filter((file) => /^(?:licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(`${folder}/${file}`, 'utf8'));
  const stated = `By ${typeof author === 'object' ? author.name : author}, under ${whereIs(license)}.`;
  const own = section(`${name} ${version} (${license})`, texts.join('\n') || stated);
  const works = EMBEDDED_WORKS[name];
  return works ? [own, section(`Compiled into ${name}`, works.map(describe).join('\n\n'))] : [own];
}

function termsSection([licence, [file, pattern]]: [string, [string, RegExp]]): string {
  const [terms] = pattern.exec(readFileSync(`node_modules/${file}`, 'utf8')) ?? [];
  if (!terms) throw new Error(`${file} no longer holds the terms of ${licence}.`);
  return section(`The terms of ${licence}`, terms);
}

/** One text, from esbuild's metafiles. */
export function licencesOf(metafiles: Metafile[]): string {
  const inputs = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  return [
    'FileJack bundles the following software.\n',
    ...[...folders].sort().flatMap(sectionsOf),
    ...Object.entries(TERMS).map(termsSection),
  ].join('\n');
}
