/**
 * Makes the embedded database's commits survive a power cut. PGlite starts PostgreSQL with `fsync` off, and its file system
 * ignores the call besides. This leans on PGlite's internals, so its version is pinned and a test watches the syncs.
 */
import fs from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';

/** `-F` turns `fsync` off. The log's usual method, `fdatasync`, never reaches the file system. */
export const SYNCING_START_PARAMS = [
  ...PGlite.defaultStartParams.filter((param) => param !== '-F'),
  '-c',
  'wal_sync_method=fsync',
];

/** As much of Emscripten's file system for Node as is used here. */
interface EmscriptenNodeFs {
  stream_ops: { fsync?: (stream: { nfd: number }) => number };
  /** Turns an error of Node's into the errno that PostgreSQL expects. */
  tryFSOperation(operation: () => void): void;
}

/** A data folder whose `fsync` reaches the disk. */
export class SyncingFolder extends NodeFS {
  constructor(
    path: string,
    private readonly onFailure: (error: unknown) => void,
  ) {
    super(path);
  }

  override async init(...given: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...given);
    const addFsync = (module: object): void => {
      const { NODEFS } = module as { NODEFS: EmscriptenNodeFs };
      NODEFS.stream_ops.fsync = ({ nfd }) => {
        NODEFS.tryFSOperation(() => this.#sync(nfd));
        return 0;
      };
    };
    return { emscriptenOpts: { ...emscriptenOpts, preRun: [...(emscriptenOpts.preRun ?? []), addFsync] } };
  }

  #sync(descriptor: number): void {
    try {
      syncDescriptor(descriptor);
    } catch (error) {
      this.onFailure(error);
      throw error;
    }
  }
}

function syncDescriptor(descriptor: number): void {
  try {
    fs.fsyncSync(descriptor);
  } catch (error) {
    // Windows and some network file systems cannot sync a folder.
    const isUnsupported = ['EBADF', 'EINVAL', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '');
    if (!isUnsupported || !fs.fstatSync(descriptor).isDirectory()) throw error;
  }
}

/** Syncs a file, or a folder's list of names. */
export function syncPath(path: string): void {
  // Windows syncs only a file that is open for writing.
  const descriptor = fs.openSync(path, fs.statSync(path).isFile() ? 'r+' : 'r');
  try {
    syncDescriptor(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

export function syncTree(folder: string): void {
  for (const name of fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })) syncPath(join(folder, name));
  syncPath(folder);
}
