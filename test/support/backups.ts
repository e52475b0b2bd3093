import { cpSync, rmSync } from 'node:fs';
import { Client } from 'pg';
import type { Storage } from './storage.ts';

/** Copies a storage's database, which nothing may be using. What this returns puts the copy back, and leaves Redis as it is. */
export async function backUp({ env }: Storage): Promise<() => Promise<void>> {
  const { HOLDPOINT_DATA_DIR: folder, DATABASE_URL: url = '' } = env;
  if (folder) {
    const copy = `${folder}-backup`;
    cpSync(folder, copy, { recursive: true });
    return async () => {
      rmSync(folder, { recursive: true });
      cpSync(copy, folder, { recursive: true });
      rmSync(copy, { recursive: true });
    };
  }
  const name = new URL(url).pathname.slice(1);
  async function asAdmin(...statements: string[]) {
    const postgres = new Client(new URL('postgres', url).href);
    await postgres.connect();
    for (const statement of statements) await postgres.query(statement);
    await postgres.end();
  }
  await asAdmin(`CREATE DATABASE ${name}_backup TEMPLATE ${name}`);
  return () => asAdmin(`DROP DATABASE ${name} WITH (FORCE)`, `ALTER DATABASE ${name}_backup RENAME TO ${name}`);
}
