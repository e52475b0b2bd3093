// What a start and `holdpoint doctor` both ask of PostgreSQL before any migration.
import { randomUUID } from 'node:crypto';
import { type Client, escapeIdentifier } from 'pg';
import { type Migration, readMigrations } from '../db/migrations/files.ts';
import { missingMigrations } from '../db/migrations/history.ts';
import { postgresTarget, withPostgres } from './postgres-url.ts';
import { UnusableServer, withCure } from './unusable-server.ts';

const OLDEST_POSTGRES = 15;

interface Server {
  major: number;
  encoding: string;
  isReadOnly: boolean;
  pid: number;
  /** These two are quoted for SQL. */
  role: string;
  database: string;
}

export interface Findings {
  major: number;
  missing: Migration[];
  isNew: boolean;
  mayCreate: boolean;
}

/** Throws unless Holdpoint can work here. It makes a missing schema, in a transaction that the caller must end. */
export async function beginOnCheckedPostgres(client: Client, url: string, known?: Migration[]): Promise<Findings> {
  const { isPooled, adapterOptions } = postgresTarget(url);
  const server = await checkServer(client);
  // A pooler makes up the process id that it gives its client.
  const hasPooler = isPooled || server.pid !== (client as Client & { processID: number }).processID;
  if (hasPooler && !isPooled) await checkNamedStatements(client, url);
  await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
  const schema = adapterOptions.schema ?? 'public';
  await makeSchema(client, server, schema);
  await checkSearchPath(client, server, adapterOptions.schema, hasPooler);
  return { major: server.major, ...(await checkRights(client, server, schema, known ?? (await readMigrations()))) };
}

async function rowOf<Row extends object>(client: Client, sql: string, values: unknown[] = []): Promise<Row> {
  return ((await client.query<Row>(sql, values)).rows as [Row])[0];
}

async function checkServer(client: Client): Promise<Server> {
  const server = await rowOf<Server>(
    client,
    `SELECT current_setting('server_version_num')::int / 10000 AS major, current_setting('server_encoding') AS encoding,
       current_setting('transaction_read_only')::boolean AS "isReadOnly", pg_backend_pid() AS pid,
       quote_ident(current_user) AS role, quote_ident(current_database()) AS database`,
  );
  if (server.major < OLDEST_POSTGRES)
    throw new UnusableServer(`It is PostgreSQL ${server.major}.`, `Use ${OLDEST_POSTGRES} or later.`);
  if (server.isReadOnly) {
    const cure = 'Name the primary in DATABASE_URL, not a replica, and see that default_transaction_read_only is off.';
    throw new UnusableServer('It is read-only.', cure);
  }
  // SQL_ASCII stores whatever bytes it is given.
  if (!['UTF8', 'SQL_ASCII'].includes(server.encoding)) {
    const cure = "Make a database with ENCODING 'UTF8' TEMPLATE template0.";
    throw new UnusableServer(`Its encoding is ${server.encoding}, which cannot hold every message.`, cure);
  }
  return server;
}

/** A pooler that shares connections shows one client's statement to the other, or loses it. */
async function checkNamedStatements(client: Client, url: string): Promise<void> {
  const statement = { name: randomUUID(), text: 'SELECT 1' };
  await withPostgres(url, async (other) => {
    for (const each of [client, other, client, other]) {
      await each.query(statement).catch((error: unknown) => {
        throw withCure(error, [], 'A pooler is sharing its connections. Add pgbouncer=true to DATABASE_URL.');
      });
    }
  });
}

async function makeSchema(client: Client, { role }: Server, schema: string): Promise<void> {
  if ((await client.query('SELECT FROM pg_namespace WHERE nspname = $1', [schema])).rowCount) return;
  const name = escapeIdentifier(schema);
  // Without the lock, one of two processes that start together would fail.
  await client
    .query(`SELECT pg_advisory_xact_lock(hashtextextended('schema', 0)); CREATE SCHEMA IF NOT EXISTS ${name}`)
    .catch((error: unknown) => {
      const cure = `Name your own schema with ?schema= in DATABASE_URL, or run: CREATE SCHEMA ${name} AUTHORIZATION ${role}`;
      throw withCure(error, [], `The schema ${name} does not exist. ${cure}`);
    });
}

/** Prisma's typed queries name the URL's schema, and our own SQL follows the search path. The two must agree. */
async function checkSearchPath(
  client: Client,
  { role, database }: Server,
  given: string | undefined,
  hasPooler: boolean,
): Promise<void> {
  const schema = given ?? 'public';
  const name = escapeIdentifier(schema);
  // Behind a pooler, only the role's own path is there in every transaction.
  if (hasPooler) await client.query('SET LOCAL search_path TO DEFAULT');
  const { first, mayUse, vectors } = await rowOf<{ first: string | null; mayUse: boolean; vectors: string | null }>(
    client,
    `SELECT current_schema() AS first, has_schema_privilege($1, 'USAGE') AS "mayUse",
       (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector') AS vectors`,
    [schema],
  );
  if (first === schema) return;
  if (!given && first) {
    const cure = `Add schema=${encodeURIComponent(first)} to the parameters of DATABASE_URL, or schema=public.`;
    throw new UnusableServer(`The user's search path begins with "${first}", but DATABASE_URL names no schema.`, cure);
  }
  if (!mayUse) throw new UnusableServer(`The user may not use the schema ${name}.`, grantSchema(schema, role));
  throw new UnusableServer(
    `The user's search path does not begin with ${name}${hasPooler ? ', and a pooler keeps no other' : ''}.`,
    `Run this, and have any pooler reconnect: ALTER ROLE ${role} IN DATABASE ${database} SET search_path = ${name}${vectors ? `, ${vectors}` : ''}`,
  );
}

function grantSchema(schema: string, role: string): string {
  return `Name a schema that it owns with ?schema= in DATABASE_URL, or run: GRANT USAGE, CREATE ON SCHEMA ${escapeIdentifier(schema)} TO ${role}`;
}

/** A user who only reads and writes rows is enough while there is nothing to migrate. */
async function checkRights(
  client: Client,
  { role }: Server,
  schema: string,
  migrations: Migration[],
): Promise<Omit<Findings, 'major'>> {
  const created = migrations.flatMap(({ script }) => [...script.matchAll(/CREATE TABLE "(\w+)"/g)]);
  const tables = created.map(([, name]) => name);
  const rights = await rowOf<{ mayCreate: boolean; notOwned: string | null; closed: string | null }>(
    client,
    `WITH ours AS (
       SELECT oid, relname, relowner FROM pg_class
       WHERE relnamespace = quote_ident($1)::regnamespace AND relname = ANY($2::text[] || '{_prisma_migrations}')
     )
     SELECT has_schema_privilege($1, 'CREATE') AS "mayCreate",
       (SELECT min(relname::text) FROM ours WHERE NOT pg_has_role(relowner, 'USAGE')) AS "notOwned",
       (SELECT min(relname::text) FROM ours, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) AS action
         WHERE NOT has_table_privilege(oid, action) AND (action = 'SELECT' OR relname <> '_prisma_migrations')
           OR EXISTS (SELECT FROM pg_depend JOIN pg_sequence ON seqrelid = objid
                WHERE refobjid = ours.oid AND NOT has_sequence_privilege(seqrelid, 'USAGE, UPDATE'))) AS closed`,
    [schema, tables],
  );
  const name = escapeIdentifier(schema);
  if (rights.closed) {
    throw new UnusableServer(
      `The user may not read and write the table "${rights.closed}".`,
      `Connect as its owner, or run: GRANT ALL ON ALL TABLES IN SCHEMA ${name} TO ${role}; GRANT ALL ON ALL SEQUENCES IN SCHEMA ${name} TO ${role}`,
    );
  }
  const missing = await missingMigrations(client, migrations);
  if (missing.length > 0 && rights.notOwned) {
    const cure = 'Run "holdpoint migrate" as its owner.';
    throw new UnusableServer(`A migration is due, and the user does not own the table "${rights.notOwned}".`, cure);
  }
  if (missing.length > 0 && !rights.mayCreate)
    throw new UnusableServer(`The user may not create tables in the schema ${name}.`, grantSchema(schema, role));
  return { missing, isNew: missing.length === migrations.length, mayCreate: rights.mayCreate };
}
