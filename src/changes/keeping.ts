import { FileJackError } from '../errors.js';
import type { Job } from '../job.js';
import { formatSize } from '../text/format.js';
import type { Content } from './content.js';
import { contentsOf, type Step } from './steps.js';
import type { Store } from './store/store.js';

/** New text up to this size is kept too, to show the change later, and to undo it around later edits. */
const MAX_KEPT_RESULT_BYTES = 32 << 20;

/** The contents to copy into a change's record. What undo needs must fit in the store; the rest is kept if it does. */
export async function contentsToKeep(steps: readonly Step[], store: Store, job: Job): Promise<Content[]> {
  const [needed, wanted] = [new Set<Content>(), new Set<Content>()];
  for (const step of steps) {
    if (step.op === 'patch') needed.add(step.removed).add(step.added);
    if (step.op !== 'put' || step.role === 'permanent' || step.role === 'leave' || step.role === 'arrive') continue;
    for (const content of contentsOf(step.before)) (step.role === 'spare' ? wanted : needed).add(content);
    if (step.after?.kind === 'file' && step.role !== 'copy' && step.after.content.size <= MAX_KEPT_RESULT_BYTES)
      wanted.add(step.after.content);
  }
  const { pruner, retention } = store;
  const sizeOf = (contents: Content[]): number => contents.reduce((sum, { size }) => sum + size, 0);
  const all = [...new Set([...needed, ...wanted])];
  if (sizeOf(all) <= retention.maxBytes / 2 && (await pruner.hasRoomFor(sizeOf(all), job))) return all;
  if (await pruner.hasRoomFor(sizeOf([...needed]), job)) return [...needed];
  const isFull = sizeOf([...needed]) <= retention.maxBytes;
  throw new FileJackError(
    'TOO_LARGE',
    `The copy that undo would need does not fit in the undo store of ${formatSize(retention.maxBytes)}${isFull ? ", beside the last day's changes" : ''}. Nothing was changed.`,
    `If the old content may be lost for good, remove it with delete_file or remove_directory and permanent: true. Or ask the user to ${isFull ? 'run "filejack prune", or to ' : ''}raise undo_max_bytes.`,
  );
}
