import { PrismaPg } from '@prisma/adapter-pg';
import { Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { messageOf } from '../../graph/errors.ts';
import { answerDeadlineMs } from '../db/deadlines.ts';
import { PrismaClient } from '../db/generated/client.ts';
import type { Backend } from './backend.ts';
import { migrateServer } from './migrate-server.ts';
import { openPool } from './postgres-pool.ts';
import { postgresTarget } from './postgres-url.ts';
import { directTo, statementNamer } from './prepared-statements.ts';
import { RedisConnections } from './redis-connections.ts';
import { connectRedis } from './redis-url.ts';

export interface ServerSettings {
  databaseUrl: string;
  redisUrl: string;
  poolSize: number;
  leaseMs: number;
}

export async function connectServers(settings: ServerSettings, log: Logger): Promise<Backend> {
  const { databaseUrl, redisUrl, leaseMs } = settings;
  await migrateServer(databaseUrl, { log, deadlineMs: answerDeadlineMs(leaseMs) }).catch(
    refuse('the PostgreSQL at DATABASE_URL'),
  );
  const redis = new RedisConnections(redisUrl, leaseMs, log);
  const { producer } = redis;
  await connectRedis(producer).catch((error: unknown) => {
    redis.close();
    refuse('the Redis at REDIS_URL')(error);
  });

  const target = postgresTarget(databaseUrl);
  const postgres = openPool(target, settings, log);
  const nameOf = target.isPooled ? undefined : statementNamer();
  const naming = nameOf && { statementNameGenerator: ({ sql }: { sql: string }): string => nameOf(sql) };
  const db = new PrismaClient({ adapter: new PrismaPg(postgres.pool, { ...target.adapterOptions, ...naming }) });
  let consumer: Redis | undefined;
  return {
    db,
    direct: directTo(postgres.pool, nameOf),
    relay: {
      publish: (channel, message) => void producer.publish(channel, message).catch(() => {}),
      subscribe: (channel, listener) => redis.subscribe(channel, listener),
    },
    keptJobs: { count: 1000 },
    openQueue: (name) => new Queue(name, { connection: producer, skipVersionCheck: true }),
    openWorker: (name, options) =>
      new Worker(name, null, {
        ...options,
        // In seconds. An idle worker's wait for a job must end before it would count as silence.
        drainDelay: redis.deadlineMs / 2000,
        connection: (consumer ??= redis.open({ maxRetriesPerRequest: null })),
      }),
    // This is the marker that BullMQ's scripts set when they add a job.
    wakeWorker: (worker) => void producer.zadd(worker.toKey('marker'), 0, '0').catch(() => {}),
    // A full server and a replica both answer a PING.
    probeQueue: () => producer.set('holdpoint:probe', '', 'PX', redis.deadlineMs),
    async close() {
      redis.close();
      await db.$disconnect();
      await postgres.close();
    },
  };
}

function refuse(server: string): (error: unknown) => never {
  return (error) => {
    // A name with several addresses fails with one error for each, and no message of its own.
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new Error(`Cannot use ${server}: ${cause}`, { cause: error });
  };
}
