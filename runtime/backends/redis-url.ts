import { Redis, type RedisOptions } from 'ioredis';

/** A client of the server that a `REDIS_URL` names. */
export function redisClient(url: string, options: Omit<RedisOptions, 'replyMapping'>): Redis {
  return new Redis(url, options);
}

/** Connects a lazy client. Throws, with the cause, if Holdpoint cannot use that server. */
export async function connectRedis(client: Redis): Promise<void> {
  let cause: unknown;
  client.on('error', (error) => (cause = error));
  await client.connect().catch((error: unknown) => {
    throw cause ?? error;
  });
}
