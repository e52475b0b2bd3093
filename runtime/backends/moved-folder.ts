// The note that `holdpoint move` leaves in a data folder, so that the folder's runs are never carried on in two places.
import { existsSync } from 'node:fs';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { syncPath } from './disk-sync.ts';

const NOTE = 'moved.json';

export interface MoveNote {
  /** Also in the audit record that is committed with the copy. */
  moveId: string;
  /** Knows the database again under any address. */
  databaseId: string;
  /** For people. */
  databaseName: string;
  isFinished: boolean;
}

export class FolderMoved extends Error {
  constructor(folder: string, { databaseName, isFinished }: MoveNote) {
    super(
      isFinished
        ? `The data in ${folder} has moved to the PostgreSQL database ${databaseName}, and its runs could pay twice if ` +
            'they went on elsewhere. Set DATABASE_URL to that database, and REDIS_URL. To begin anew, set HOLDPOINT_DATA_DIR.'
        : `A move of ${folder} to the PostgreSQL database ${databaseName} was interrupted, and its runs may be there ` +
            'already. Run "holdpoint move" again, with DATABASE_URL set to that database.',
    );
  }
}

export async function readMoveNote(folder: string): Promise<MoveNote | undefined> {
  const path = join(folder, NOTE);
  return existsSync(path) ? (JSON.parse(await readFile(path, 'utf8')) as MoveNote) : undefined;
}

export async function writeMoveNote(folder: string, note: MoveNote): Promise<void> {
  const draft = join(folder, `${NOTE}.new`);
  await writeFile(draft, JSON.stringify(note));
  syncPath(draft);
  await rename(draft, join(folder, NOTE));
  syncPath(folder);
}

export function removeMoveNote(folder: string): Promise<void> {
  return rm(join(folder, NOTE), { force: true });
}
