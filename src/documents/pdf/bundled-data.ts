/**
 * Stands in for PDF.js's loader, which would use the disk or the network.
 * It serves only Adobe's character maps, without which many CJK files have no readable text.
 */
export class BundledData {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array> {
    const name = /^([\w-]+)\.bcmap$/.exec(filename)?.[1];
    if (!name) throw new Error(`${filename} is not bundled.`);
    // The bundler turns this pattern into a fixed table of lazily loaded chunks.
    const map: { default: Uint8Array } = await import(`../../../node_modules/pdf.js-extract/lib/cmaps/${name}.bcmap`, {
      with: { type: 'bytes' },
    });
    return new Uint8Array(map.default);
  }
}
