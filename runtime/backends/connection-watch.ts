/**
 * After a failover or a NAT time-out, a connection may neither answer nor close. A plain time-out would also end honest long
 * work, such as an erasure. So when a statement has had no answer for the deadline, the server is asked over a new
 * connection whether it is still running it. If it is not, the old connection is destroyed, which fails the statement.
 */
import type { Socket } from 'node:net';
import { Client, DatabaseError, type ClientConfig, type QueryConfig } from 'pg';
import type { Logger } from 'pino';

const LOOKS_PER_DEADLINE = 4;
/** A server that is too busy to be asked, or has no connection to spare, is trusted for this many deadlines. */
const UNASKED_DEADLINES = 20;
const TOO_MANY_CONNECTIONS = '53300';
/** A TLS handshake and a login take several round trips. */
const MIN_CONNECT_MS = 2000;

/** By their text, since behind a pooler a connection does not know its server process. The server cuts a long text short. */
const STILL_RUNNING = `
  SELECT text FROM unnest($1::text[]) AS text WHERE EXISTS (
    SELECT FROM pg_stat_activity WHERE state = 'active' AND usename = session_user AND datname = current_database()
      AND wait_event_type IS DISTINCT FROM 'Client' AND query_start < now() - $2 * interval '1 millisecond' AND starts_with(text, query))`;
/** The server may not know that its client has gone, and would keep the locks of an open transaction. */
const END_TRANSACTIONS = `
  SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE pid = ANY($1::int[]) AND usename = session_user AND (state LIKE 'idle in transaction%' OR (state = 'active' AND wait_event_type = 'Client'))
    AND state_change < now() - $2 * interval '1 millisecond'`;

interface Watched {
  client: Client;
  /** The text of the statement that awaits its answer. */
  pending: string | undefined;
  sentAt: number;
  bytesRead: number;
  heardAt: number;
  /** When the server last said that it is running the statement. */
  vouchedAt: number;
}

const socketOf = ({ client }: Watched): Socket => client.connection.stream as Socket;

export class ConnectionWatch {
  /** Makes clients that are watched. A pool takes it as its `Client`. */
  readonly Client: new (config?: ClientConfig) => Client;
  readonly #watched = new Set<Watched>();
  readonly #config: ClientConfig;
  readonly #timer: NodeJS.Timeout;
  #isAsking = false;

  constructor(
    config: ClientConfig,
    private readonly deadlineMs: number,
    private readonly log: Logger | undefined,
  ) {
    const connectionTimeoutMillis = Math.max(deadlineMs, MIN_CONNECT_MS);
    this.#config = { ...config, connectionTimeoutMillis, query_timeout: connectionTimeoutMillis };
    const watch = (client: Client): void => this.#watch(client);
    this.Client = class extends Client {
      constructor() {
        super({ ...config, connectionTimeoutMillis });
        watch(this);
      }
    };
    this.#timer = setInterval(() => void this.#look(), deadlineMs / LOOKS_PER_DEADLINE).unref();
  }

  /** Also ends the connections that are left, since a silent one would never say goodbye. */
  close(): void {
    clearInterval(this.#timer);
    for (const watched of this.#watched) socketOf(watched).destroy();
  }

  #watch(client: Client): void {
    const watched: Watched = { client, pending: undefined, sentAt: 0, bytesRead: 0, heardAt: Infinity, vouchedAt: 0 };
    const query = client.query.bind(client) as (...given: unknown[]) => never;
    client.query = (given: string | QueryConfig, ...rest: unknown[]): never => {
      watched.pending = typeof given === 'string' ? given : given.text;
      watched.sentAt = performance.now();
      return query(given, ...rest);
    };
    this.#watched.add(watched);
    client
      .on('drain', () => (watched.pending = undefined))
      .on('end', () => this.#watched.delete(watched))
      // A broken connection also fails its statement, and this event would otherwise end the process.
      .on('error', () => {});
  }

  async #look(): Promise<void> {
    const overdue = this.#quiet().filter((each) => this.#isOverdue(each));
    if (overdue.length === 0 || this.#isAsking) return;
    this.#isAsking = true;
    const asker = new Client(this.#config).on('error', () => {});
    let isReached = false;
    try {
      await asker.connect();
      isReached = true;
      const values = [overdue.map(({ pending }) => pending), this.deadlineMs / 2];
      const { rows } = await asker.query<{ text: string }>(STILL_RUNNING, values);
      for (const each of overdue)
        if (rows.some(({ text }) => text === each.pending)) each.vouchedAt = performance.now();
      // The answer of a statement that has only just ended is still on its way.
      await new Promise((resolve) => setTimeout(resolve, this.deadlineMs / LOOKS_PER_DEADLINE));
      const pids = this.#destroy(overdue).map(({ client }) => Reflect.get(client, 'processID') as number);
      if (pids.length > 0) await asker.query(END_TRANSACTIONS, [pids, this.deadlineMs / 2]);
    } catch (error) {
      const isFull = error instanceof DatabaseError && error.code === TOO_MANY_CONNECTIONS;
      const trustedMs = isFull || isReached ? UNASKED_DEADLINES * this.deadlineMs : 0;
      this.#destroy(overdue.filter(({ sentAt }) => performance.now() - sentAt > trustedMs));
    } finally {
      void asker.end();
      this.#isAsking = false;
    }
  }

  /** Destroys those that are still overdue, and returns them. Idle ones go too, since connections often fall silent together. */
  #destroy(suspects: Watched[]): Watched[] {
    const quiet = this.#quiet();
    const silent = quiet.filter((each) => suspects.includes(each) && this.#isOverdue(each));
    if (silent.length === 0) return [];
    this.log?.warn({ connections: silent.length }, 'A connection to PostgreSQL went silent. It is being replaced.');
    for (const each of quiet) if (each.pending === undefined || silent.includes(each)) socketOf(each).destroy();
    return silent;
  }

  /** Those that have received nothing for the deadline. */
  #quiet(): Watched[] {
    const now = performance.now();
    for (const each of this.#watched) {
      const { bytesRead } = socketOf(each);
      if (bytesRead !== each.bytesRead) Object.assign(each, { bytesRead, heardAt: now });
    }
    // `heardAt` is late by up to one look.
    const quietMs = this.deadlineMs * (1 - 1 / LOOKS_PER_DEADLINE);
    return [...this.#watched].filter(({ heardAt }) => now - heardAt >= quietMs);
  }

  #isOverdue({ pending, sentAt, vouchedAt }: Watched): boolean {
    return pending !== undefined && performance.now() - Math.max(sentAt, vouchedAt) >= this.deadlineMs;
  }
}
