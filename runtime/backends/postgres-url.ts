import type { ClientConfig } from 'pg';

const CONNECT_TIMEOUT_MS = 10_000;

/** What a `DATABASE_URL` asks for. */
export interface PostgresTarget {
  config: ClientConfig;
  /** Run first on each connection. */
  sessionSetup: string;
  adapterOptions: { schema?: string };
  /** Behind a pooler that cannot carry named statements from one transaction to the next. */
  isPooled: boolean;
}

export function postgresTarget(connectionString: string): PostgresTarget {
  return {
    config: { connectionString, keepAlive: true, connectionTimeoutMillis: CONNECT_TIMEOUT_MS },
    // Prisma's adapter reads every timestamp as UTC, and compiling a query takes longer than any of ours runs.
    sessionSetup: `SET TIME ZONE 'UTC'; SET jit = off`,
    adapterOptions: {},
    // Prisma's own flag.
    isPooled: /[?&]pgbouncer=true(&|$)/.test(connectionString),
  };
}
