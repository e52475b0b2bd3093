import type { Client } from 'pg';

/** In the order of their foreign keys. */
export const GROWING_TABLES = ['threads', 'checkpoints', 'runs', 'steps', 'calls', 'approvals', 'audit_records'];

/** Copies every row that real runs left, under new ids that are older than theirs. */
export async function multiply(sql: Client, copies: number): Promise<void> {
  // The copies are as consistent as the originals, so their foreign keys need no checks.
  await sql.query('SET session_replication_role = replica');
  for (const table of [...GROWING_TABLES, 'watches']) {
    const { rows } = await sql.query<{ name: string; type: string }>(
      `SELECT column_name AS name, data_type AS type FROM information_schema.columns
       WHERE table_name = $1 AND coalesce(column_default, '') NOT LIKE 'nextval%'`,
      [table],
    );
    const copied = rows.map(({ name, type }) =>
      type === 'uuid'
        ? `overlay("${name}"::text PLACING lpad(to_hex(copy), 8, '0') FROM 1)::uuid`
        : name === 'key_digest' || name === 'topic'
          ? `${name} || copy`
          : `"${name}"`,
    );
    await sql.query(`
      INSERT INTO ${table} (${rows.map(({ name }) => `"${name}"`).join()})
      SELECT ${copied.join()} FROM generate_series(1, ${copies}) AS copy, ${table} ORDER BY copy`);
  }
  await sql.query('RESET session_replication_role');
}
