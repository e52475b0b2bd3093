import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from '@jest/globals';

/** Gives empty folders outside the checkout, which are removed after the file's tests. */
export function useScratchFolders(removalTimeoutMs?: number) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'holdpoint-scratch-')));
  afterAll(() => rm(root, { recursive: true, force: true }), removalTimeoutMs);
  return (name: string) => {
    mkdirSync(join(root, name));
    return join(root, name);
  };
}
