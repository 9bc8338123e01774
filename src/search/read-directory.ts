import { hasCode } from '../errors.js';
import { Folder, Verdict } from '../fence/folder.js';
import { locate } from '../fence/locate.js';
import type { Place } from '../fence/place.js';

export interface DirectoryContents {
  path: string;
  files: string[];
  directories: string[];
  totalFiles: number;
  totalDirectories: number;
}

/** One level of a folder. A link counts as a directory if it leads to one that is allowed. */
export function readDirectory(place: Place): DirectoryContents {
  const folder = Folder.open(place, { includeIgnored: true });
  const files: string[] = [];
  const directories: string[] = [];
  for (const [index, kind] of folder.kinds.entries()) {
    if (folder.verdict(index) !== Verdict.shown) continue;
    const isDirectory = kind === 'dir' || (kind === 'link' && leadsToDirectory(folder, index));
    (isDirectory ? directories : files).push(folder.nameAt(index));
  }
  return { path: place.shown, files, directories, totalFiles: files.length, totalDirectories: directories.length };
}

function leadsToDirectory(folder: Folder, index: number): boolean {
  try {
    return locate(folder.workspace, folder.pathAt(index)).entry?.kind === 'dir';
  } catch (error) {
    if (hasCode(error, 'PERMISSION_DENIED', 'INVALID_PARAMS', 'NOT_FOUND', 'CONFLICT')) return false;
    throw error;
  }
}
