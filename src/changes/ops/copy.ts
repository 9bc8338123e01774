import { basename } from 'node:path';
import type { Container } from '../../documents/containers/container.js';
import { isNamedCompressed } from '../../documents/formats/containers.js';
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
import { expectMembersStayHidden } from './protection.js';
import { type Arrival, checkEnds, checkTarget, holds, makeWay, type TransferOptions, targetOf } from './transfer.js';
import { writableFile } from './write.js';

/** What is to be copied, whether it lies on disk or in an archive. */
interface Origin extends Arrival {
  /** Unset for what lies in an archive. */
  readonly onDisk: Place | undefined;
  /** Gathers it to land at `to`, or to be packed into `to`, where its names need not be allowed on disk. */
  take(to: Place, isForPacking: boolean, leftOut: LeftOut): Promise<Item>;
}

/** Copies, unpacks or packs. Gives the target as it was understood. */
export async function planCopy(
  plan: Plan,
  fromPath: string,
  asked: string,
  { overwrite }: TransferOptions = {},
): Promise<string> {
  const from = plan.locate(fromPath, { intent: 'read' });
  const inside = await archiveToUnpack(plan, from, fromPath);
  const origin = inside ? inArchive(plan, from, inside) : onDisk(plan, from);
  const toPath = targetOf(plan, origin, asked);
  const container = toPath === asked ? await containerToPack(plan, origin, asked) : undefined;
  const arrival = { name: origin.name, isFolder: origin.isFolder && !container };
  const to = plan.locate(toPath, { forDirectory: arrival.isFolder });
  origin.onDisk?.existing();
  if (inside || container) checkTarget(to, arrival, overwrite, !holds(to, from));
  else checkEnds(from, to, overwrite);

  const leftOut = new LeftOut();
  const taken = await origin.take(to, container !== undefined, leftOut);
  const item = container ? await pack(plan, container, taken, origin.name) : taken;
  leftOut.note(plan);
  await land(plan, from, to, item, { isUnpacked: inside !== undefined });
  return toPath;
}

function onDisk(plan: Plan, from: Place): Origin {
  return {
    name: basename(from.path),
    isFolder: from.entry?.kind === 'dir',
    onDisk: from,
    take: (to, isForPacking, leftOut) => take(plan, from, to, !isForPacking, leftOut),
  };
}

/** A whole archive unpacks to a folder with its name, less the ending. */
function inArchive(plan: Plan, from: Place, inside: ArchivePlace): Origin {
  const { path, kind } = inside.existing();
  return {
    name: path === '' ? basename(from.path).replace(/(?<=.)(?:\.tar)?\.\w+$/i, '') : basename(from.path),
    isFolder: kind === 'dir',
    onDisk: undefined,
    take: (to, isForPacking, leftOut) => unpack(plan, inside, isForPacking ? undefined : to, leftOut),
  };
}

/** A file that is replaced keeps its attributes, and what is unpacked keeps the archive's times. */
async function land(
  plan: Plan,
  from: Place,
  to: Place,
  item: Item,
  { isUnpacked }: { isUnpacked: boolean },
): Promise<void> {
  if (item.kind === 'file' && to.entry) {
    const file = await writableFile(plan, to);
    await announceOverwrite(plan, to, item.content);
    plan.rewrite(to, file, item.content, { role: 'copy' });
    return;
  }
  if (to.entry) await makeWay(plan, from, to);
  plan.put(to, null, isUnpacked ? item : asNew(item), { role: 'copy' });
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
  { onDisk: fromDisk, isFolder }: Origin,
  target: string,
): Promise<Container | undefined> {
  const format = formatNamed(target);
  const isOtherKind = !format?.container && isNamedCompressed(target);
  if (
    isOtherKind &&
    !(fromDisk && isNamedCompressed(fromDisk.path)) &&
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
  const files = from.entry?.kind === 'file' ? [from.path] : [];
  const item = await plan.snapshot(from, (path, entry) => {
    const isFolder = entry.kind === 'dir';
    const isKnown = workspace.permits(path, 'read', isFolder);
    leftOut.hidesAny ||= !isKnown;
    if (!isKnown || path === to.path) return false;
    const why = whyNotCopied(plan, path, landsOnDisk ? to.path + path.slice(from.path.length) : undefined, entry);
    if (why) leftOut.add(workspace.display(path), isFolder, why);
    else if (entry.kind === 'file') files.push(path);
    return !why;
  });
  await expectMembersStayHidden(plan, files, from, to);
  return item;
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
