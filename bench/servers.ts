import { Client } from 'pg';
import { startPostgres, startRedis, type TestServer } from '../test/support/servers.ts';
import { cpuMs } from './processes.ts';

/** One contender's own database, in PostgreSQL and in Redis. */
export interface Database {
  env: { DATABASE_URL: string; REDIS_URL: string };
  sql: Client;
}

export interface Cost {
  cpuMs: Record<string, number>;
  statements: number;
}

/** The throwaway servers, and whatever was started on them. */
export class Servers {
  readonly #closers: (() => Promise<unknown>)[] = [];
  #databases = 0;

  private constructor(
    readonly postgres: TestServer,
    readonly redis: TestServer,
  ) {}

  static async during<Value>(work: (servers: Servers) => Promise<Value>): Promise<Value> {
    const servers = new Servers(
      await startPostgres({ preload: 'pg_stat_statements' }),
      await startRedis({ appendOnly: true }),
    );
    try {
      return await work(servers);
    } finally {
      for (const close of servers.#closers.toReversed()) await close();
      await Promise.all([servers.postgres.stop(), servers.redis.stop()]);
    }
  }

  onClose(close: () => Promise<unknown>): void {
    this.#closers.push(close);
  }

  async newDatabase(): Promise<Database> {
    const number = ++this.#databases;
    await (await this.#connect(this.postgres.url)).query(`CREATE DATABASE bench${number}`);
    const DATABASE_URL = new URL(`/bench${number}`, this.postgres.url).href;
    const sql = await this.#connect(DATABASE_URL);
    await sql.query('CREATE SCHEMA bench; CREATE EXTENSION pg_stat_statements SCHEMA bench');
    return { sql, env: { DATABASE_URL, REDIS_URL: `${this.redis.url}/${number}` } };
  }

  /** What the work costs the servers, this process and the named ones. */
  async cost<Value>(
    { sql }: Database,
    pids: Record<string, number>,
    work: () => Promise<Value>,
  ): Promise<Value & Cost> {
    const measured = { ...pids, postgres: this.postgres.pid, redis: this.redis.pid };
    const read = (): [string, number][] => [
      ...Object.entries(measured).map(([name, pid]): [string, number] => [name, cpuMs(pid)]),
      ['driver', (process.cpuUsage().user + process.cpuUsage().system) / 1000],
    ];
    await sql.query('SELECT bench.pg_stat_statements_reset()');
    const before = new Map(read());
    const value = await work();
    const spent = Object.fromEntries(read().map(([name, ms]) => [name, ms - (before.get(name) ?? 0)]));
    return { ...value, cpuMs: spent, statements: await statementTotal(sql, 'calls') };
  }

  async #connect(url: string): Promise<Client> {
    const client = new Client(url);
    await client.connect();
    this.onClose(() => client.end());
    return client;
  }
}

export async function scalar(sql: Client, text: string, values: unknown[] = []): Promise<number> {
  return Number((await sql.query({ text, values, rowMode: 'array' })).rows[0]?.[0]);
}

/** Adds up a column over this database's statements since the last `cost` began. */
export function statementTotal(
  sql: Client,
  column: 'calls' | 'rows' | 'shared_blks_hit + shared_blks_read',
  like = '%',
): Promise<number> {
  return scalar(
    sql,
    `SELECT sum(${column}) FROM bench.pg_stat_statements
     WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND query LIKE $1`,
    [like],
  );
}

/** Tables with their indexes and dead rows, as they lie on disk. */
export function bytesStored({ sql }: Database): Promise<number> {
  return scalar(sql, 'SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables');
}
