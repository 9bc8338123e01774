import { randomBytes } from 'node:crypto';
import { PhotonImage } from '@cf-wasm/photon/node';
import { expect, test } from 'vitest';
import { png, tiff } from './builders.js';
import { decodeImage, fixture, readAll } from './support.ts';

const half = (bytes) => Buffer.from(bytes.subarray(0, bytes.length / 2));
const GIF = Buffer.from('47494638396101000100800000000000ffffff2c00000000010001000002024401003b', 'hex');

test('a damaged image is never sent, and an intact one is sent as it is', async () => {
  const whole = png(40, 40, randomBytes(6400));
  const image = PhotonImage.new_from_byteslice(whole);
  const intact = {
    'a.png': whole,
    'a.jpg': Buffer.from(image.get_bytes_jpeg(90)),
    'a.webp': Buffer.from(image.get_bytes_webp()),
    'a.gif': GIF,
  };
  const damaged = {
    'half.png': half(whole),
    'endless.png': whole.subarray(0, -12),
    'garbled.png': Buffer.from(whole).fill(7, 100, 200),
    'half.jpg': half(intact['a.jpg']),
    'half.webp': half(intact['a.webp']),
    'cut.gif': GIF.subarray(0, -3),
    'half.tiff': half(tiff(100, 100)),
  };
  const results = await readAll({ ...damaged, ...intact });
  for (const name of Object.keys(damaged)) {
    expect(results[name].content.map(({ type }) => type)).not.toContain('image');
    expect(JSON.stringify(results[name].content)).toContain(`${name} is a damaged image`);
  }
  for (const [name, bytes] of Object.entries(intact))
    expect(results[name].content[0].data, name).toBe(bytes.toString('base64'));
});

test('TIFF scans are shown, and HEIC is named', async () => {
  const heic = Buffer.concat([Buffer.from('\0\0\0\x18ftypheic\0\0\0\0mif1heic'), Buffer.alloc(200)]);
  const results = await readAll({ 'scan.tif': tiff(100, 3000), 'fax.tiff': fixture('fax.tiff'), 'a.heic': heic });
  expect(decodeImage(results['scan.tif'])).toMatchObject({ width: 67, height: 2000 });
  const { width, rgba } = decodeImage(results['fax.tiff']);
  expect([width, rgba[0] < 10, rgba.at(-2) > 245]).toEqual([64, true, true]);
  expect(results['fax.tiff'].notes).toContain('page 1 of 2');
  expect(JSON.stringify(results['a.heic'].content)).toContain('in HEIC format');
});
