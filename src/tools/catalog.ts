import { diffFilesTool } from './reading/diff-files.js';
import { fileExistsTool } from './reading/file-exists.js';
import { getMetadataTool } from './reading/get-metadata.js';
import { grepFileTool } from './reading/grep-file.js';
import { listChangesTool } from './reading/list-changes.js';
import { listDirectoryTool } from './reading/list-directory.js';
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
  listDirectoryTool,
  readDirectoryTool,
  getMetadataTool,
  fileExistsTool,
  searchFilesTool,
  grepFileTool,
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
