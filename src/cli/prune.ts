import type { Kept } from '../changes/store/inventory.js';
import { noSuchChange } from '../changes/store/store.js';
import { invalid } from '../errors.js';
import { Job } from '../job.js';
import { count, formatSize } from '../text/format.js';
import { formatChange } from '../tools/reading/list-changes.js';
import type { Command } from './command.js';
import { localTime, openStore } from './store-access.js';
import { confirm, harmless, isInteractive, print } from './terminal.js';

/** Smaller changes free too little to be worth their undo. */
const MIN_WORTH_BYTES = 1 << 20;

export const prune: Command = {
  name: 'prune',
  operands: '[ID... | --all] [--dry-run] [--yes]',
  summary: 'Free the space that changes of 1 MiB or more hold; they can then not be undone',
  flags: ['all', 'dry-run', 'yes'],
  async run(ids, flags) {
    const { options } = flags;
    const { store } = await openStore(flags);
    const inventory = store.inventory(new Job());
    const all = (await inventory?.list()) ?? [];
    const unknown = ids.find((id) => !all.some((kept) => kept.id === id));
    if (unknown) throw noSuchChange(unknown);
    const chosen: [Kept, number][] = [];
    for (const kept of all.filter(({ id }) => ids.length === 0 || ids.includes(id))) {
      const bytes = (await inventory?.bytesOf(kept)) ?? 0;
      if (bytes >= MIN_WORTH_BYTES || ids.length > 0 || 'all' in options) chosen.push([kept, bytes]);
    }
    if (chosen.length === 0) {
      print(
        all.length > 0 ? 'No change holds 1 MiB or more. --all takes the small ones too.' : 'The undo store is empty.',
      );
      return 0;
    }
    const headingOf = store.headingReader();
    print('These changes could no longer be undone, and what they deleted or replaced would be lost for good:');
    for (const [{ id, timeMs }, bytes] of chosen.sort((a, b) => b[1] - a[1])) {
      const heading = headingOf(id);
      const what = heading
        ? formatChange({ ...heading, paths: [...heading.files, ...heading.folders] }, (path) => path)
        : '(no record)';
      print(harmless(`${id}  ${localTime(heading?.time ?? timeMs)}  ${formatSize(bytes).padStart(9)}  ${what}`));
    }
    const total = `${formatSize(chosen.reduce((sum, [, bytes]) => sum + bytes, 0))} in ${count(chosen.length, 'change')}`;
    if ('dry-run' in options) return 0;
    if (!('yes' in options) && !isInteractive())
      throw invalid('Nothing was freed: there is no terminal to ask on.', `Add --yes to free ${total}.`);
    if (!('yes' in options) && !(await confirm(`Free ${total}?`))) {
      print('Nothing was freed.');
      return 1;
    }
    for (const [kept] of chosen) await inventory?.free(kept);
    await inventory?.tidy();
    print(`Freed ${total}.`);
    return 0;
  },
};
