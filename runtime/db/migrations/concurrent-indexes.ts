import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from './history.ts';

const POLL_MS = 250;

const CONCURRENT =
  /^(?:(CREATE)(?:\s+UNIQUE)?|DROP)\s+INDEX\s+CONCURRENTLY\s+(?:IF\s+(?:NOT\s+)?EXISTS\s+)?((?:"[^"]+"|[\w.])+)/i;

interface IndexState {
  isValid: boolean;
  isBeingBuilt: boolean;
}

export function isConcurrent(statement: string): boolean {
  return CONCURRENT.test(statement);
}

/** Builds or drops an index CONCURRENTLY, whatever an earlier attempt at the same statement left behind. */
export async function changeIndex(connection: Connection, statement: string): Promise<void> {
  const [, creates, name = ''] = CONCURRENT.exec(statement) ?? [];
  if (/^ON$/i.test(name)) throw new Error('An index that is built CONCURRENTLY needs a name, to be found again.');
  let index = await stateOf(connection, name);
  // PostgreSQL goes on with the build of a process that has died. Waiting for it within a statement would deadlock.
  while (index?.isBeingBuilt) {
    await sleep(POLL_MS);
    index = await stateOf(connection, name);
  }
  if (creates ? index?.isValid : !index) return;
  if (creates && index) await connection.script(`DROP INDEX CONCURRENTLY ${name}`);
  await connection.script(statement);
}

async function stateOf(connection: Connection, name: string): Promise<IndexState | undefined> {
  const { rows } = await connection.query(
    `SELECT indisvalid AS "isValid", EXISTS (
              SELECT FROM pg_stat_progress_create_index WHERE datname = current_database() AND index_relid = indexrelid
            ) AS "isBeingBuilt"
       FROM pg_index JOIN pg_class ON oid = indexrelid
      WHERE indexrelid = to_regclass($1) AND relnamespace = quote_ident(current_schema())::regnamespace`,
    [name],
  );
  return rows[0] as IndexState | undefined;
}
