import { pathToFileURL } from 'node:url';
import {
  ProtocolError,
  ProtocolErrorCode,
  type ReadResourceResult,
  type Resource,
  ResourceNotFoundError,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { type ErrorBody, FileJackError, unlessRefused } from '../errors.js';
import { locate } from '../fence/locate.js';
import { Workspace } from '../fence/workspace.js';
import { splitPath } from '../position.js';
import { readBytes, readFile } from '../read/read-file.js';
import { type DirectoryContents, readDirectory } from '../search/read-directory.js';
import { asTyped } from '../text/names.js';
import type { Reply } from '../tools/dispatcher.js';
import { listDirectoryTool } from '../tools/reading/list-directory.js';
import { MEDIA_BYTES, readFileTool } from '../tools/reading/read-file.js';
import { describeRoots } from '../tools/roots.js';
import { type CallTool, isReply } from './call-tool.js';
import { isModern } from './client-roots.js';
import { expectNoCursor } from './lists.js';
import type { RootSource } from './root-source.js';
import { isFileUri, type Subscriptions } from './subscriptions.js';

const TEMPLATE = {
  uriTemplate: 'file:///{+path}',
  name: 'file',
  description: 'A file or directory inside the allowed roots',
};
const MAX_LISTED = 1000;
const MAX_COMPLETIONS = 100;

/** `read_file`, but a binary file gives its bytes: a client would take a description for the content. */
const readResourceTool: typeof readFileTool = {
  ...readFileTool,
  async run({ path }, context) {
    const { page, job } = context;
    const place = context.locate(path);
    const { notes, binary } = await readFile(place, { mediaBytes: MEDIA_BYTES }, page.openText(), job);
    page.note(...notes);
    if (!binary) return;
    if (!binary.data && binary.size > MEDIA_BYTES) {
      const message = `"${path}" is a binary file of ${binary.size} bytes, which is too large for one message.`;
      throw new FileJackError('TOO_LARGE', message, 'Call read_file with encoding "base64", which pages.');
    }
    const bytes = binary.data ?? (await readBytes(place, job));
    page.media = { type: 'image', mimeType: binary.mimeType, data: Buffer.from(bytes).toString('base64') };
  },
};

/** `file://` resources. Reading one is a call of `read_file`, so policy, limits and the audit log are the same. */
export function serveResources(
  server: Server,
  roots: RootSource,
  subscriptions: Subscriptions | undefined,
  call: CallTool,
): void {
  const workspaceFor = async (context: ServerContext): Promise<Workspace> => {
    const resolved = await roots.resolve(context);
    const workspace = resolved instanceof Workspace ? resolved : roots.known(context);
    await workspace.mounts.probe();
    return workspace;
  };
  server.setRequestHandler('resources/templates/list', (request) => {
    expectNoCursor(request);
    return { resourceTemplates: [TEMPLATE] };
  });
  server.setRequestHandler('resources/list', async (request, context) => {
    expectNoCursor(request);
    if (!isModern(context)) return { resources: list(await workspaceFor(context)) };
    // A modern list cannot ask for roots, and must not depend on those that came with another request.
    const workspace = roots.withoutClientRoots(context);
    await workspace.mounts.probe();
    return { resources: list(workspace) };
  });
  server.setRequestHandler('completion/complete', async ({ params: { ref, argument } }, context) => {
    const isOurs = ref.type === 'ref/resource' && ref.uri === TEMPLATE.uriTemplate;
    const values = isOurs ? complete(await workspaceFor(context), argument.value) : [];
    return {
      completion: {
        values: values.slice(0, MAX_COMPLETIONS),
        total: values.length,
        hasMore: values.length > MAX_COMPLETIONS,
      },
    };
  });
  server.setRequestHandler('resources/read', async ({ params: { uri } }, context) => {
    expectFileUri(uri);
    const workspace = await workspaceFor(context);
    const isFolder = unlessRefused(() => locate(workspace, uri).entry?.kind === 'dir');
    const result = await call(isFolder ? listDirectoryTool : readResourceTool, { path: uri }, context);
    return isReply(result) ? toContents(uri, result) : result;
  });
  if (!subscriptions) return;
  server.setRequestHandler('resources/subscribe', async ({ params: { uri } }, context) => {
    expectFileUri(uri);
    await workspaceFor(context);
    try {
      subscriptions.add(server, uri, () => roots.known(context));
      return {};
    } catch (error) {
      throw error instanceof FileJackError ? toProtocolError(uri, error.toJSON()) : error;
    }
  });
  server.setRequestHandler('resources/unsubscribe', ({ params: { uri } }) => {
    subscriptions.remove(server, uri);
    return {};
  });
}

function expectFileUri(uri: string): void {
  if (!isFileUri(uri)) throw new ResourceNotFoundError(uri);
}

function toProtocolError(uri: string, error: ErrorBody): ProtocolError {
  return error.code === 'NOT_FOUND'
    ? new ResourceNotFoundError(uri, error.message)
    : new ProtocolError(ProtocolErrorCode.InvalidParams, error.message, { ...error, uri });
}

/** A resource has no cursor, so a second part says that the first was cut, and how to go on. */
function toContents(uri: string, { content, error, cursor }: Reply): ReadResourceResult {
  if (error) throw toProtocolError(uri, error);
  const [payload, notes] = content;
  if (payload?.type !== 'text')
    return { contents: payload ? [{ uri, mimeType: payload.mimeType, blob: payload.data }] : [] };
  const isCut = cursor !== undefined && notes?.type === 'text';
  const rest = isCut
    ? [
        `This is only the start. To go on, call read_file (list_directory for a folder) with this URI as path.\n${notes.text}`,
      ]
    : [];
  return { contents: [payload.text, ...rest].map((text) => ({ uri, mimeType: 'text/plain', text })) };
}

function contentsOf(workspace: Workspace, path: string): DirectoryContents | undefined {
  return unlessRefused(() => readDirectory(locate(workspace, path)));
}

/** Clients fetch the whole list at once, so it has only the roots and the files right inside them. */
function list(workspace: Workspace): Resource[] {
  const roots = describeRoots(workspace).filter(({ available }) => available);
  const files = roots.flatMap(({ path }) =>
    (contentsOf(workspace, path)?.files ?? [])
      .slice(0, MAX_LISTED)
      .map((name) => ({ name, path: workspace.paths.join(path, name) })),
  );
  return [...roots, ...files].slice(0, MAX_LISTED).map(({ name, path }) => ({ uri: pathToFileURL(path).href, name }));
}

/** Completes `{+path}`: a URI's path, percent-encoded, without its first slash. */
function complete(workspace: Workspace, typed: string): string[] {
  const toValue = (path: string): string => pathToFileURL(path).pathname.slice(1);
  const value = typed.replace(/^\//, '');
  const [folder, start] = splitPath(value);
  const { directories = [], files = [] } = contentsOf(workspace, `file:///${folder}`) ?? {};
  const begins = (name: string): boolean =>
    [name, encodeURI(name)].some((form) => asTyped(form).toLowerCase().startsWith(asTyped(start).toLowerCase()));
  const names = [...directories.map((name) => `${name}/`), ...files].filter(
    (name) => name.isWellFormed() && begins(name),
  );
  const roots = workspace.roots
    .map(({ path }) => `${toValue(path).replace(/\/$/, '')}/`)
    .filter((root) => root.startsWith(value) && root !== value);
  return [
    ...new Set([...roots, ...names.map((name) => folder + encodeURI(name).replace(/[?#]/g, encodeURIComponent))]),
  ];
}
