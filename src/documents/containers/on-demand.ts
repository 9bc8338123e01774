import type { Container } from './container.js';

// Each loads its library on first use.

export const zipContainer: Container = {
  open: async (...given) => (await import('./zip.js')).openZip(...given),
  async *pack(members) {
    yield* (await import('./zip.js')).packZip(members);
  },
};

export function tarContainer(options: { gzip: boolean }): Container {
  return {
    open: async (...given) => (await import('./tar.js')).openTar(...given),
    async *pack(members) {
      yield* (await import('./tar.js')).packTar(members, options);
    },
  };
}
