import { join } from 'node:path';

export function recordingsIn(folder: string) {
  const root = process.env.RECORDINGS_DIR;
  if (!root) throw new Error('Set RECORDINGS_DIR to the folder that holds conversations/, intents/ and wire/.');
  return join(root, folder);
}
