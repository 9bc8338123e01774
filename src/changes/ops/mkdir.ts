import { dirname } from 'node:path';
import { FileJackError } from '../../errors.js';
import type { Plan } from '../plan.js';

/** False if the directory was there already. */
export function planMkdir(
  plan: Plan,
  path: string,
  { recursive = true }: { recursive?: boolean | undefined } = {},
): boolean {
  const place = plan.locate(path, { forDirectory: true });
  if (place.entry?.kind === 'dir') return false;
  if (place.entry)
    throw new FileJackError(
      'ALREADY_EXISTS',
      `"${place.shown}" exists and is not a directory.`,
      'Choose another name.',
    );
  if (!recursive && !plan.view.stat(dirname(place.path))) {
    throw new FileJackError(
      'NOT_FOUND',
      `The parent of "${place.shown}" does not exist.`,
      'Set recursive to create it too.',
    );
  }
  plan.put(place, null, { kind: 'dir', children: [] });
  return true;
}
