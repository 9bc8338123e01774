import { pipeline, type Readable, type Writable } from 'node:stream';
import { pipeline as copy } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { Header } from 'tar-stream';
import type { Bytes } from '../../text/encoding.js';
import { decodeName } from '../../text/raw-names.js';
import type { Archive, Member, Packed } from './container.js';
import { asDamage, checkExpansion, checkMemberCount } from './limits.js';
import { chunksOf, gunzip, isGzip, streamOf } from './streams.js';

const KINDS: Record<string, Member['kind']> = {
  file: 'file',
  'contiguous-file': 'file',
  directory: 'dir',
  symlink: 'link',
  link: 'hard link',
};

/** Names come byte for byte, and tar files from before POSIX are read too. */
const READ_OPTIONS = { filenameEncoding: 'latin1', allowUnknownFormat: true };

type TarEntry = Readable & { header: Header & { pax?: Record<string, string> | null } };

/** A tar file has no index, so each use of it reads from the top. It may be compressed with gzip. */
export async function openTar(bytes: Bytes, name: string, onMember: () => void): Promise<Archive> {
  const places = new Map<Member, number>();
  let unpacked = 0;
  for await (const entry of entriesOf(bytes, name)) {
    onMember();
    const { header } = entry;
    // What is stored for a sparse file is not its content, but a map of its pieces and then those.
    const isSparse = Object.keys(header.pax ?? {}).some((key) => key.startsWith('GNU.sparse'));
    const path = header.pax?.['GNU.sparse.name'] ?? header.pax?.path ?? decodeName(Buffer.from(header.name, 'latin1'));
    const member = {
      name: path,
      // An incremental backup gives its folders a type of their own.
      kind: path.endsWith('/') ? 'dir' : (!isSparse && KINDS[header.type ?? '']) || 'special',
      size: header.size ?? 0,
      mode: header.mode === undefined ? undefined : header.mode & 0o777,
      mtimeMs: header.mtime?.getTime() ?? 0,
      target: header.pax?.linkpath ?? decodeName(Buffer.from(header.linkname ?? '', 'latin1')),
    };
    checkMemberCount(places.set(member, places.size).size, name);
    unpacked += member.size;
    checkExpansion(unpacked, bytes.size, name);
    entry.resume();
  }
  return {
    members: [...places.keys()],
    async *read(members) {
      let [place, next] = [0, 0];
      if (members.length === 0) return;
      for await (const entry of entriesOf(bytes, name)) {
        const member = members[next] as Member;
        if (places.get(member) === place++) {
          yield [member, entry];
          if (++next === members.length) return;
        }
        entry.resume();
      }
    },
  };
}

async function* entriesOf(bytes: Bytes, name: string): AsyncGenerator<TarEntry> {
  const entries = (await import('tar-stream')).default.extract(READ_OPTIONS as object);
  const input = streamOf(isGzip(bytes.read(0, 3)) ? gunzip(() => chunksOf(bytes)) : chunksOf(bytes));
  // A failure destroys `entries`, and so reaches the loop that reads them.
  pipeline(input, entries as unknown as Writable, () => {});
  try {
    for await (const entry of entries as AsyncIterable<TarEntry>) yield entry.on('error', () => {});
  } catch (error) {
    throw asDamage(error, name);
  } finally {
    input.destroy();
  }
}

const GATHERED_BYTES = 256 << 10;

/** Each write to zlib is a trip to another thread, so headers and small files go there together. */
async function* gathered(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const held: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunks) {
    held.push(chunk);
    size += chunk.length;
    if (size < GATHERED_BYTES) continue;
    size = 0;
    yield Buffer.concat(held.splice(0));
  }
  yield Buffer.concat(held);
}

export async function* packTar(members: readonly Packed[], { gzip }: { gzip: boolean }): AsyncGenerator<Buffer> {
  const pack = (await import('tar-stream')).default.pack();
  const addAll = async (): Promise<void> => {
    for (const { name, kind, size, mode, mtimeMs, target, chunks } of members) {
      const header = { name, mode, mtime: new Date(mtimeMs) };
      if (kind === 'file' && size <= GATHERED_BYTES) {
        const content = Buffer.concat([...chunks()]);
        await new Promise<void>((done, fail) =>
          pack.entry({ ...header, size }, content, (error) => (error ? fail(error) : done())),
        );
      } else if (kind === 'file')
        await copy(streamOf(chunks()), pack.entry({ ...header, size }) as unknown as Writable);
      else pack.entry({ ...header, type: kind === 'dir' ? 'directory' : 'symlink', linkname: target });
    }
    pack.finalize();
  };
  addAll().catch((error: Error) => pack.destroy(error));
  yield* gzip
    ? pipeline(streamOf(gathered(pack as AsyncIterable<Buffer>)), createGzip(), () => {})
    : (pack as AsyncIterable<Buffer>);
}
