import { readFileSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { parse, populate } from 'dotenv';

export const ENV_FILE = '.env';

/** Adds what `.env` sets and the environment does not. */
export function loadEnvFile(): void {
  // A folder of this name is usually Python's.
  if (statSync(ENV_FILE, { throwIfNoEntry: false })?.isDirectory() !== false) return;
  populate(process.env as Record<string, string>, parse(legacyHookDecode(readFileSync(ENV_FILE))));
}
