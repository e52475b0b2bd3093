import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** The path of the first of `names` that is on PATH or in one of `otherFolders`. */
export function findProgram(names: string[], otherFolders: string[] = []): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), ...otherFolders].filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}
