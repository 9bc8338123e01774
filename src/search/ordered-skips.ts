import { splitPath } from '../position.js';
import { compareWalkOrder } from '../text/names.js';
import { Skipped } from './skipped.js';

/**
 * The prefilter runs ahead of the results, and how far varies. So that a page's notes on skipped files do not vary with
 * it, they are held back, and then made in walk order and only as far as the search got.
 */
export class OrderedSkips extends Skipped {
  private readonly held: { shown: string; note(): void }[] = [];

  override add(reason: string, shown: string): void {
    this.held.push({ shown, note: () => super.add(reason, shown) });
  }

  override failed(shown: string, error: unknown, isFolder = false): void {
    // An error that must stop the search is thrown now, and not held back.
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
