import { PLACE } from './needs.ts';

/** How often a seeded test repeats. `ROUNDS` makes a long run of it. Under Wine each call takes many times as long. */
export function roundsOf(usual: number): number {
  return Number(process.env.ROUNDS ?? (PLACE === 'Wine' ? Math.ceil(usual / 4) : usual));
}
