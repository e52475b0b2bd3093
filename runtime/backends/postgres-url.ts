import { type Client, type ClientConfig, escapeIdentifier, escapeLiteral } from 'pg';
import { within } from '../../engine/within.ts';
import { ConnectionWatch } from './connection-watch.ts';
import { type Cures, UNKNOWN_SIGNER, withCure } from './unusable-server.ts';

const CONNECT_TIMEOUT_MS = 10_000;

const CURES: Cures = [
  [
    UNKNOWN_SIGNER,
    "Download your provider's CA certificate, and add sslrootcert=/path/to/ca.pem to DATABASE_URL. " +
      'To encrypt without checking who answers, as psql does, use sslmode=no-verify.',
  ],
  [
    /CERT_ALTNAME/,
    'Use the host that the certificate names. To check only its signer, add uselibpqcompat=true&sslmode=verify-ca.',
  ],
  [/no encryption|SSL.* required|insecure/i, 'Add sslmode=require to DATABASE_URL.'],
  [/does not support SSL/, 'Turn on TLS in the server, or use sslmode=disable in DATABASE_URL.'],
  [/ENOENT.*open/, 'Correct the path of the certificate in DATABASE_URL.'],
  [/password|Invalid URL|URI malformed/, 'Check the password in DATABASE_URL, and percent-encode it: "%" is %25.'],
];

/** What a `DATABASE_URL` asks for. */
export interface PostgresTarget {
  config: ClientConfig;
  /** Run first on each connection. */
  sessionSetup: string;
  adapterOptions: { schema?: string };
  /** Behind a pooler that cannot carry named statements from one transaction to the next. */
  isPooled: boolean;
}

/** `schema` and `pgbouncer` are Prisma's parameters, which `pg` ignores. */
export function postgresTarget(url: string): PostgresTarget {
  const parameters = new URLSearchParams(/\?.*/.exec(url)?.[0]);
  const schema = parameters.get('schema') || undefined;
  const isPooled = parameters.get('pgbouncer') === 'true';
  // `pg` reads these modes as verify-full, and warns that its next major version will stop checking the certificate.
  const connectionString = parameters.has('uselibpqcompat')
    ? url
    : url.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/, 'verify-full');
  return {
    config: { connectionString, keepAlive: true, connectionTimeoutMillis: CONNECT_TIMEOUT_MS },
    // Prisma's adapter reads every timestamp as UTC, and compiling a query takes longer than any of ours runs.
    // A pooler would pass our search path on to its other clients, so there the role's own path must do.
    sessionSetup: `SET TIME ZONE 'UTC'; SET jit = off${isPooled ? '' : `; ${setSearchPath(schema)}`}`,
    adapterOptions: schema ? { schema } : {},
    isPooled,
  };
}

/** Providers often install pgvector in a schema of its own. */
function setSearchPath(schema: string | undefined): string {
  const first = schema ? escapeLiteral(escapeIdentifier(schema)) : `nullif(current_setting('search_path'), '')`;
  const last = `(SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector')`;
  return `SELECT set_config('search_path', concat_ws(', ', ${first}, ${last}), false)`;
}

/**
 * Lends a connection that is set up and watched as the pool's are, so its statements fail once it has been silent for
 * `deadlineMs`. A failure to connect says what to change.
 */
export async function withPostgres<Value>(
  url: string,
  work: (client: Client) => Promise<Value>,
  deadlineMs = CONNECT_TIMEOUT_MS,
): Promise<Value> {
  const { config, sessionSetup } = postgresTarget(url);
  const watch = new ConnectionWatch(config, deadlineMs, undefined);
  let client: Client;
  try {
    client = new watch.Client();
    await client.connect();
  } catch (error) {
    watch.close();
    throw withCure(
      error,
      CURES,
      'See that PostgreSQL is running, and has the host, user and database of DATABASE_URL.',
    );
  }
  try {
    await client.query(sessionSetup);
    return await work(client);
  } finally {
    await within(deadlineMs, client.end(), () => {});
    watch.close();
  }
}
