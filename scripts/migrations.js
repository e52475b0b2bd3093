import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';

export const MIGRATIONS = 'prisma/migrations';

export function readMigrations() {
  return readdirSync(MIGRATIONS, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name)
    .toSorted()
    .map((name) => ({ name, script: readFileSync(join(MIGRATIONS, name, 'migration.sql'), 'utf8') }));
}

/** Calls `work` with a database in memory that these scripts have built. */
export async function withDatabase(scripts, work) {
  const db = await PGlite.create();
  try {
    // A script is one transaction, where CONCURRENTLY is not allowed. The index is the same without it.
    for (const script of scripts) await db.exec(script.replaceAll(/\bINDEX\s+CONCURRENTLY\b/gi, 'INDEX'));
    return await work(db);
  } finally {
    await db.close();
  }
}
