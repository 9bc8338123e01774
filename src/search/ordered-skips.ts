import { splitPath } from '../position.js';
import { compareWalkOrder } from '../text/names.js';
import { Skipped } from './skipped.js';

/**
 * For a search that looks ahead of what it has sent, by a distance that depends on how many files are candidates. What
 * it skips is held back, and then noted in walk order and only as far as the search got.
 */
export class OrderedSkips extends Skipped {
  private readonly held: { shown: string; note(): void }[] = [];

  override add(reason: string, shown: string): void {
    this.held.push({ shown, note: () => super.add(reason, shown) });
  }

  override failed(shown: string, error: unknown, isFolder = false): void {
    // It throws what must stop the search.
    new Skipped().failed(shown, error);
    this.held.push({ shown: isFolder ? `${shown}/` : shown, note: () => super.failed(shown, error) });
  }

  /** `end` is the file at which the search stopped early, if it did, spelled as replies show it. */
  noteUpTo(end: string | undefined): void {
    const reached = this.held.filter(({ shown }) => end === undefined || compareFiles(shown, end) < 0);
    for (const { note } of reached.sort((a, b) => compareFiles(a.shown, b.shown))) note();
  }
}

/** A folder's files come before the folders inside it. */
function compareFiles(a: string, b: string): number {
  const [[folderA, nameA], [folderB, nameB]] = [splitPath(a), splitPath(b)];
  return compareWalkOrder(folderA, folderB) || compareWalkOrder(nameA, nameB);
}
