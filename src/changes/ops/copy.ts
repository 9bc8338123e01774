import { basename } from 'node:path';
import type { Container } from '../../documents/containers/container.js';
import { formatNamed } from '../../documents/recognition.js';
import { FileJackError, invalid } from '../../errors.js';
import type { Entry } from '../../fence/entry.js';
import type { Place } from '../../fence/place.js';
import { ArchivePlace, archiveFileOf } from '../../read/archive.js';
import { SETGID } from '../attributes.js';
import { using } from '../content.js';
import type { Plan } from '../plan.js';
import type { Item } from '../steps.js';
import { pack, unpack } from './archive.js';
import { LeftOut } from './left-out.js';
import { announceOverwrite } from './overwrite.js';
import { checkEnds, checkTarget, holds, makeWay, type TransferOptions, targetOf } from './transfer.js';
import { writableFile } from './write.js';

const COMPRESSED_NAME = /\.(?:gz|bz2|xz|zst|lz4|7z|rar|t[bx]z2?)$/i;

/** Copies, unpacks or packs. Gives the target as it was understood. */
export async function planCopy(
  plan: Plan,
  fromPath: string,
  asked: string,
  { overwrite }: TransferOptions = {},
): Promise<string> {
  const from = plan.locate(fromPath, { intent: 'read' });
  const inside = await archiveToUnpack(plan, from, fromPath);
  const isFolder = (inside?.existing() ?? from.entry)?.kind === 'dir';
  const isWholeArchive = inside?.existing().path === '';
  const name = isWholeArchive ? basename(from.path).replace(/(?<=.)(?:\.tar)?\.\w+$/i, '') : basename(from.path);
  const toPath = targetOf(plan, { name, isFolder }, asked);
  const container =
    toPath === asked ? await containerToPack(plan, inside ? undefined : from, asked, isFolder) : undefined;
  const to = plan.locate(toPath, { forDirectory: isFolder && !container });
  if (!inside) from.existing();
  if (inside || container) checkTarget(to, { name, isFolder: isFolder && !container }, overwrite, !holds(to, from));
  else checkEnds(from, to, overwrite);
  const leftOut = new LeftOut();
  const taken = inside
    ? await unpack(plan, inside, container ? undefined : to, leftOut)
    : await take(plan, from, to, !container, leftOut);
  const item = container ? await pack(plan, container, taken, name) : taken;
  leftOut.note(plan);
  if (item.kind === 'file' && to.entry) {
    const file = await writableFile(plan, to);
    await announceOverwrite(plan, to, item.content);
    plan.rewrite(to, file, item.content, { role: 'copy' });
    return toPath;
  }
  if (to.entry) await makeWay(plan, from, to);
  plan.put(to, null, inside ? item : asNew(item), { role: 'copy' });
  return toPath;
}

/** An archive is a file, unless its path ends in a slash or goes on into it. */
async function archiveToUnpack(plan: Plan, from: Place, typed: string): Promise<ArchivePlace | undefined> {
  const file = from.entry && !plan.workspace.paths.namesFolder(typed) ? undefined : archiveFileOf(from);
  if (file && plan.view.originOf(file.path) !== file.path)
    throw invalid(`An earlier step makes or changes "${file.shown}".`, 'Unpack it in a call of its own.');
  const inside = file && (await ArchivePlace.at(from, plan.job));
  if (!inside && from.entry?.kind === 'file' && plan.workspace.paths.namesFolder(typed))
    throw new FileJackError(
      'UNSUPPORTED',
      `"${typed}" is no zip, tar or tar.gz archive, so it cannot be unpacked.`,
      'To copy it as a file, leave out the slash.',
    );
  return inside;
}

/** A target named like an archive gets one, unless it is a folder or the source is such an archive already. */
async function containerToPack(
  plan: Plan,
  fromDisk: Place | undefined,
  target: string,
  isFolder: boolean,
): Promise<Container | undefined> {
  const format = formatNamed(target);
  const isOtherKind = !format?.container && COMPRESSED_NAME.test(target);
  if (
    isOtherKind &&
    !(fromDisk && COMPRESSED_NAME.test(fromDisk.path)) &&
    (isFolder || (await isPlainText(plan, fromDisk)))
  )
    throw new FileJackError(
      'UNSUPPORTED',
      `Nothing can be packed as "${target}".`,
      'Give a name that ends in .zip or .tar.gz.',
    );
  if (!format?.container || plan.locate(target, { intent: 'read', forDirectory: true }).entry?.kind === 'dir')
    return undefined;
  if (isFolder) return format.container;
  if (!fromDisk || formatNamed(fromDisk.path)?.container) return undefined;
  fromDisk.expectFile();
  const isOne = await using(plan.view.contentOf(fromDisk.path), (bytes) => format.hasSignature(bytes.read(0, 4096)));
  return isOne ? undefined : format.container;
}

async function isPlainText(plan: Plan, place: Place | undefined): Promise<boolean> {
  if (place?.entry?.kind !== 'file') return false;
  plan.expectNoPrivateKey(place);
  return using(plan.view.contentOf(place.path), (bytes) => !bytes.read(0, 4096).includes(0));
}

/** With `landsOnDisk`, each entry must also be allowed at its place below `to`. */
async function take(plan: Plan, from: Place, to: Place, landsOnDisk: boolean, leftOut: LeftOut): Promise<Item> {
  const { workspace } = plan;
  if (from.entry?.kind !== 'dir') workspace.policy.checkSize(from.expectFile().size, from.shown);
  plan.expectNoPrivateKey(from);
  return plan.snapshot(from, (path, entry) => {
    const isFolder = entry.kind === 'dir';
    const isKnown = workspace.permits(path, 'read', isFolder);
    leftOut.hidesAny ||= !isKnown;
    if (!isKnown || path === to.path) return false;
    const why = whyNotCopied(plan, path, landsOnDisk ? to.path + path.slice(from.path.length) : undefined, entry);
    if (why) leftOut.add(workspace.display(path), isFolder, why);
    return !why;
  });
}

function whyNotCopied(plan: Plan, path: string, target: string | undefined, { kind, size }: Entry): string | undefined {
  const { workspace } = plan;
  if (kind === 'special') return 'a pipe, socket or device';
  if (target && !workspace.permits(target, 'write', kind === 'dir')) return 'its copy would have a protected name';
  if (kind !== 'file') return undefined;
  workspace.policy.checkSize(size, workspace.display(path));
  return plan.isPrivateKey(path) ? 'a private key' : undefined;
}

/** A copy belongs to this user and dates from now. A shared folder keeps its group, and a program loses its powers. */
function asNew(item: Item, isShared = false): Item {
  const mode = item.mode === undefined ? undefined : item.mode & (item.kind === 'dir' ? 0o7777 : 0o777);
  const keepsGroup = isShared || ((mode ?? 0) & SETGID) !== 0;
  const xattrs = Object.fromEntries(
    Object.entries(item.xattrs ?? {}).filter(([name]) => /^(?:user|system)\./.test(name)),
  );
  const attributes = {
    mode,
    uid: undefined,
    gid: keepsGroup ? item.gid : undefined,
    mtimeMs: undefined,
    xattrs,
    seen: undefined,
  };
  if (item.kind !== 'dir') return { ...item, ...attributes };
  return { ...item, ...attributes, children: item.children.map(([name, child]) => [name, asNew(child, keepsGroup)]) };
}
