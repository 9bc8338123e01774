import { readFileSync } from 'node:fs';
import { PhotonImage } from '@cf-wasm/photon/node';
import { connect, type Files, type Reply, scratch } from '../support/harness.ts';

export const fixture = (name: string) => readFileSync(new URL(`./fixtures/${name}`, import.meta.url));

/** Reads each file through one server, and gives the results by name. */
export async function readAll(files: Files) {
  const fj = await connect([scratch(files)]);
  const results: Record<string, Reply> = {};
  for (const path of Object.keys(files)) results[path] = await fj.call('read_file', { path });
  return results;
}

export function decodeImage({ content: [image] }: Reply) {
  if (image?.type !== 'image') throw new Error(`The reply is no image: ${JSON.stringify(image)}`);
  const decoded = PhotonImage.new_from_byteslice(Buffer.from(image.data, 'base64'));
  return { width: decoded.get_width(), height: decoded.get_height(), rgba: decoded.get_raw_pixels() };
}
