import { createHash } from 'node:crypto';
import type { Migration } from '../../runtime/db/migrations/files.ts';

/** Migrations named `0001`, `0002` and so on. */
export function migrationsOf(...scripts: string[]): Migration[] {
  return scripts.map((script, index) => ({
    name: String(index + 1).padStart(4, '0'),
    script,
    checksum: createHash('sha256').update(script).digest('hex'),
  }));
}

export const RECORD_NEWER_MIGRATION = `
  INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at) VALUES ('newer', '', '9999_newer', now())`;
