import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { tryLock } from 'fs-native-extensions';

export class FolderInUse extends Error {
  override name = 'FolderInUse';
}

/**
 * PGlite does not lock its folder, and two processes on one lose rows. This lock is the operating system's, so it ends
 * with its process and never goes stale. Returns the function that unlocks it.
 */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const file = await open(join(folder, 'lock'), 'a');
  if (tryLock(file.fd)) return () => file.close();
  await file.close();
  throw new FolderInUse(`Another process is using ${folder}. Stop it, or set HOLDPOINT_DATA_DIR.`);
}
