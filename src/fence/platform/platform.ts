import type { Entry, Kind, LinkType } from '../entry.js';
import type { LinuxCalls } from './linux-calls.js';
import type { Pinning } from './pinning.js';

/** All that differs between operating systems, apart from how paths are spelled, which is in `PathRules`. */
export interface Platform {
  /** The strongest method that works here, or on request the one that works everywhere. */
  pinning(portable: boolean): Pinning;
  /** A path as Node must be given it. */
  systemPath(path: string): string | Buffer;
  /** Whether a file's id needs more bits than a number has. */
  readonly hasWideIds: boolean;
  /** Whether a folder can be opened, to flush it or to set its mode. */
  readonly opensFolders: boolean;
  readonly hasExecuteBits: boolean;
  /** Whether a change to a folder or a file reliably moves its timestamps. */
  readonly trustsTimestamps: boolean;
  /** Whether the usual disk ignores letter case, and `realpath` tells how it spells a path. */
  readonly ignoresCase: boolean;
  /** Which of the user's standard folders is for lasting state. */
  readonly stateFolder: 'data' | 'log';

  /** What an entry is, given what its folder's listing called it. `examine` costs a system call. */
  listedKind(listed: Kind, examine: () => Kind | undefined): Kind;
  /** Undefined where links are all of one type. */
  linkType(path: string, target: string): LinkType | undefined;
  /**
   * The calls for access lists, attributes and leases. Without them a file is rewritten in place, under the journal,
   * since nothing else would keep what belongs to it.
   */
  fileCalls(): LinuxCalls | undefined;
  /**
   * For a file with several names, which cannot be rewritten in place: gives the new file at `to` its access list and
   * attributes. False if that failed, and undefined if the calls are not there.
   */
  copyAccess?(from: string, to: string): boolean | undefined;
  /** Gives a test for whether a program has a file open for writing. It says no where the system cannot tell. */
  writerFinder(): (path: string) => boolean;
  /** Set where an open file can stand in the way of other programs. */
  readonly sharing?: Sharing;
  /** Set where a file can be listed while its content is only in the cloud. */
  readonly cloud?: Cloud;
  readonly ripgrep: RipgrepLimits;

  /** Reading the table touches no mount. It is empty where there is none to read. */
  mountTable(): { point: string; type: string }[];
  /** The folders that a network or another program serves, as far as they concern `roots`. */
  remoteMounts(roots: readonly string[]): string[];
  /** Equal for processes that can see each other's ids. */
  processSpace(): string;
  /** When a live process started, which tells it from a later one with its id. It is '' where that is not known. */
  processStart(pid: number): string | undefined;
}

export interface Sharing {
  /** How a rename or a removal fails while a program has the file open. */
  readonly errnos: readonly string[];
  /** Renames unless the name is taken. False if that did not happen, for any reason. */
  renameIfFree(from: string, to: string): boolean;
}

export interface Cloud {
  /** It reads no content. `examine` costs a system call. */
  isCloudOnly(path: string, examine: () => Entry | undefined): boolean;
  /** Runs before a download. */
  allowDownloads?(): void;
}

export interface RipgrepLimits {
  /**
   * How it gets a file that we have open. `inherited`: as a descriptor, which it opens anew. `shared`: likewise, but it
   * then reads from that descriptor's position. `named`: by its path.
   */
  readonly files: 'inherited' | 'shared' | 'named';
  /** For the names on one command line. The rest is left for the pattern. */
  readonly maxOperandChars: number;
  readonly options: readonly string[];
}
