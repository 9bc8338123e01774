import { showName, someOf } from '../../text/format.js';
import type { Plan } from '../plan.js';

/** What a copy does not take along. Entries that policy hides are neither named nor counted. */
export class LeftOut {
  hidesAny = false;
  private readonly entries: string[] = [];

  add(shown: string, isFolder: boolean, why: string): void {
    this.entries.push(`${showName(shown)}${isFolder ? '/' : ''} (${why})`);
  }

  note({ notes }: Plan): void {
    if (this.entries.length > 0) notes.add(`left out of the copy: ${someOf(this.entries)}`);
    if (this.hidesAny) notes.add('left out of the copy: content that policy hides, such as a .env file');
  }
}
