import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { ADMIN } from '../../api/auth/credentials.ts';
import { createKey, digestOfSecret, newSecret } from '../../runtime/access/key-rows.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import type { Settings } from './settings.ts';
import { shellQuoted } from './shell-quoting.ts';

export interface AdminKey {
  digest: string;
  /** It is a row like any other key, and can be revoked. */
  isStored: boolean;
  /** How a shell command can come by it. */
  inShell: string;
  /** The key itself, if it was made just now and is kept nowhere. */
  toShow?: string | undefined;
}

/** The reader's shell has not read `.env`. Unset, the variable would make an empty key, and a puzzling 401. */
const variable = (name: string): string => `\${${name}:?export it in this shell first}`;

export async function findAdminKey(settings: Settings, { db, writer }: Runtime): Promise<AdminKey> {
  const { HOLDPOINT_ADMIN_KEY: given, DATABASE_URL, HOLDPOINT_DATA_DIR } = settings;
  if (given) return { digest: digestOfSecret(given), isStored: false, inShell: variable('HOLDPOINT_ADMIN_KEY') };

  if (!DATABASE_URL) {
    const file = join(HOLDPOINT_DATA_DIR, 'admin-key');
    const kept = existsSync(file) ? (await readFile(file, 'utf8')).trim() : '';
    const key = kept || newSecret();
    if (!kept) await writeFile(file, key, { mode: 0o600 });
    const path = relative('.', file).startsWith('..') ? file : relative('.', file);
    return { digest: digestOfSecret(key), isStored: false, inShell: `$(cat ${shellQuoted(path)})` };
  }

  // With one id for it, processes that start together make one key between them.
  const made = await writer.transaction('upkeep', (write) => createKey(write, ADMIN, 'system'));
  const { digest } = await db.apiKey.findUniqueOrThrow({ where: { id: ADMIN.id } });
  return { digest, isStored: true, inShell: made?.key ?? variable('HOLDPOINT_KEY'), toShow: made?.key };
}
