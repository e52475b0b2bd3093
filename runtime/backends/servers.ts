import { createHash } from 'node:crypto';
import { PrismaPg } from '@prisma/adapter-pg';
import { Queue, Worker } from 'bullmq';
import type { Redis, RedisOptions } from 'ioredis';
import { LRUCache } from 'lru-cache';
import { Pool } from 'pg';
import type { Logger } from 'pino';
import { messageOf } from '../../graph/errors.ts';
import { PrismaClient } from '../db/generated/client.ts';
import type { Backend, Relay } from './backend.ts';
import { migrateServer } from './migrate-server.ts';
import { postgresTarget } from './postgres-url.ts';
import { connectRedis, redisClient } from './redis-url.ts';

const MAX_RECONNECT_DELAY_MS = 500;

export interface ServerSettings {
  databaseUrl: string;
  redisUrl: string;
  poolSize: number;
}

export async function connectServers(
  { databaseUrl, redisUrl, poolSize }: ServerSettings,
  log: Logger,
): Promise<Backend> {
  const pool = await openPool(databaseUrl, poolSize, log);
  const { isPooled, adapterOptions } = postgresTarget(databaseUrl);
  const db = new PrismaClient({
    adapter: new PrismaPg(pool, { ...adapterOptions, ...(!isPooled && { statementNameGenerator: statementNamer() }) }),
  });

  const clients: Redis[] = [];
  function redis(options: Pick<RedisOptions, 'enableOfflineQueue' | 'maxRetriesPerRequest' | 'lazyConnect'>): Redis {
    const retryStrategy = (attempt: number): number => Math.min(attempt * 50, MAX_RECONNECT_DELAY_MS);
    // Each outage is logged once, by the producer below.
    const client = redisClient(redisUrl, { ...options, retryStrategy }).on('error', () => {});
    clients.push(client);
    return client;
  }
  async function close(): Promise<void> {
    for (const client of clients) client.removeAllListeners('close').disconnect();
    await db.$disconnect();
    await pool.end();
  }

  // It fails at once while Redis is down: the sweeper adds the missing jobs later.
  const producer = redis({ enableOfflineQueue: false, maxRetriesPerRequest: 0, lazyConnect: true });
  producer.on('ready', () => producer.once('close', () => log.warn('Lost the connection to Redis. Reconnecting.')));
  try {
    await connectRedis(producer);
  } catch (error) {
    await close();
    throw new Error(`Cannot use the Redis at REDIS_URL: ${describe(error)}`, { cause: error });
  }

  let consumer: Redis | undefined;
  const relay: Relay = {
    publish: (channel, message) => void producer.publish(channel, message).catch(() => {}),
    subscribe(channel, listener) {
      const subscriber = redis({ maxRetriesPerRequest: null }).on('message', (_channel, text) => listener(text));
      subscriber.subscribe(channel).catch(() => {});
    },
  };
  return {
    db,
    relay,
    keptJobs: { count: 1000 },
    openQueue: (name) => new Queue(name, { connection: producer, skipVersionCheck: true }),
    openWorker: (name, processor, options) =>
      new Worker(name, processor, {
        ...options,
        connection: (consumer ??= redis({ maxRetriesPerRequest: null })),
      }),
    pingQueue: () => producer.ping(),
    close,
  };
}

async function openPool(connectionString: string, max: number, log: Logger): Promise<Pool> {
  const { config, sessionSetup } = postgresTarget(connectionString);
  const pool = new Pool({
    ...config,
    max,
    // The pool awaits this, whatever its types say.
    // oxlint-disable-next-line typescript/no-misused-promises
    onConnect: (client) => client.query(sessionSetup),
  });
  pool.on('error', (error) => log.warn({ reason: error.message }, 'Lost a connection to PostgreSQL.'));
  // A connection that breaks while it is checked out says so here too, and would otherwise end the process.
  pool.on('connect', (client) => client.on('error', () => {}));
  try {
    await migrateServer(connectionString, { log });
    return pool;
  } catch (error) {
    await pool.end();
    throw new Error(`Cannot use the PostgreSQL at DATABASE_URL: ${describe(error)}`, { cause: error });
  }
}

/** A name with several addresses fails with one error for each, and no message of its own. */
function describe(error: unknown): string {
  return messageOf(error instanceof AggregateError ? error.errors[0] : error);
}

/** A named statement is parsed and planned once for each connection. */
function statementNamer(): (query: { sql: string }) => string {
  const memoMethod = (sql: string): string => createHash('sha1').update(sql).digest('base64url');
  const names = new LRUCache<string, string>({ max: 1000, memoMethod });
  return ({ sql }) => names.memo(sql);
}
