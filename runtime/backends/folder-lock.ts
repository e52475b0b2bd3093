import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';
import { FolderMoved, readMoveNote } from './moved-folder.ts';

export class FolderInUse extends Error {
  override name = 'FolderInUse';
}

/**
 * PGlite does not lock its folder, and two processes on one lose rows. This lock is the operating system's, so it ends
 * with its process and never goes stale. Returns the function that unlocks it. A folder whose data has moved is refused.
 */
export async function lockFolder(folder: string, { evenIfMoved = false } = {}): Promise<() => Promise<void>> {
  const file = await open(join(folder, 'lock'), 'a');
  try {
    if (!tryLock(file.fd))
      throw new FolderInUse(`Another process is using ${folder}. Stop it, or set HOLDPOINT_DATA_DIR.`);
    const note = await readMoveNote(folder);
    if (note && !evenIfMoved) throw new FolderMoved(folder, note);
    return () => file.close();
  } catch (error) {
    await file.close();
    throw error;
  }
}
