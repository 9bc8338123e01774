import { invalid } from '../errors.js';
import { nearest } from '../text/names.js';
import { diffFilesTool } from './reading/diff-files.js';
import { fileExistsTool } from './reading/file-exists.js';
import { getMetadataTool } from './reading/get-metadata.js';
import { grepFileTool } from './reading/grep-file.js';
import { listChangesTool } from './reading/list-changes.js';
import { listDirectoryTool } from './reading/list-directory.js';
import { outlineTool } from './reading/outline.js';
import { queryTableTool } from './reading/query-table.js';
import { readDirectoryTool } from './reading/read-directory.js';
import { readFileTool } from './reading/read-file.js';
import { readFilesTool } from './reading/read-files.js';
import { readLinesTool } from './reading/read-lines.js';
import { rootsListTool } from './reading/roots-list.js';
import { searchFilesTool } from './reading/search-files.js';
import type { Tool } from './tool.js';
import { appendFileTool } from './writing/append-file.js';
import { applyChangesTool } from './writing/apply-changes.js';
import { createDirectoryTool } from './writing/create-directory.js';
import { editFileTool } from './writing/edit-file.js';
import { deleteFileTool, removeDirectoryTool } from './writing/remove.js';
import { replaceInFilesTool } from './writing/replace-in-files.js';
import { copyFileTool, moveFileTool } from './writing/transfer.js';
import { undoChangeTool } from './writing/undo-change.js';
import { writeFileTool } from './writing/write-file.js';

export const TOOLS: readonly Tool[] = [
  readFileTool,
  readFilesTool,
  readLinesTool,
  outlineTool,
  listDirectoryTool,
  readDirectoryTool,
  getMetadataTool,
  fileExistsTool,
  searchFilesTool,
  grepFileTool,
  queryTableTool,
  diffFilesTool,
  rootsListTool,
  listChangesTool,
  writeFileTool,
  appendFileTool,
  editFileTool,
  replaceInFilesTool,
  applyChangesTool,
  createDirectoryTool,
  removeDirectoryTool,
  deleteFileTool,
  moveFileTool,
  copyFileTool,
  undoChangeTool,
];

const BY_NAME = new Map(TOOLS.map((tool) => [tool.name, tool]));

export function toolNamed(name: unknown): Tool | undefined {
  return typeof name === 'string' ? BY_NAME.get(name) : undefined;
}

/** As `toolNamed`, but a miss is an error that says what there is. */
export function findTool(name: string): Tool {
  const tool = toolNamed(name);
  if (tool) return tool;
  const shown = name.slice(0, 100);
  const [near] = nearest(shown, BY_NAME.keys());
  throw invalid(
    `Unknown tool: ${shown}`,
    near ? `Did you mean ${near}?` : `The tools are: ${[...BY_NAME.keys()].join(', ')}.`,
  );
}
