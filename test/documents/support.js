import { readFileSync } from 'node:fs';
import { PhotonImage } from '@cf-wasm/photon/node';
import { connect, scratch } from '../support/harness.ts';

export const fixture = (name) => readFileSync(new URL(`./fixtures/${name}`, import.meta.url));

/** Reads each file through one server, and gives the results by name. */
export async function readAll(files) {
  const fj = await connect([scratch(files)]);
  const results = {};
  for (const path of Object.keys(files)) results[path] = await fj.call('read_file', { path });
  return results;
}

export function decodeImage({ content: [image] }) {
  const decoded = PhotonImage.new_from_byteslice(Buffer.from(image.data, 'base64'));
  return { width: decoded.get_width(), height: decoded.get_height(), rgba: decoded.get_raw_pixels() };
}
