import type { Redis, RedisOptions } from 'ioredis';
import type { Logger } from 'pino';
import { answerDeadlineMs } from '../db/deadlines.ts';
import { redisClient } from './redis-url.ts';

const MAX_RECONNECT_DELAY_MS = 500;
/** Redis cannot be asked whether a connection is still good, so a busy moment of this process must not pass for silence. */
const MIN_DEADLINE_MS = 2000;

/** Clients that reconnect when their server has gone silent, or has become a replica. */
export class RedisConnections {
  readonly deadlineMs: number;
  /** It fails at once while Redis is down: the sweeper adds the missing jobs later. */
  readonly producer: Redis;
  readonly #clients: Redis[] = [];
  readonly #subscribers: Redis[] = [];
  readonly #pings: NodeJS.Timeout;

  constructor(
    private readonly url: string,
    leaseMs: number,
    log: Logger,
  ) {
    this.deadlineMs = Math.max(answerDeadlineMs(leaseMs), MIN_DEADLINE_MS);
    this.producer = this.open({ enableOfflineQueue: false, maxRetriesPerRequest: 0, lazyConnect: true });
    let reason: string | undefined;
    this.producer.on('error', (error) => (reason = error.message));
    this.producer.on('ready', () =>
      this.producer.once('close', () => {
        log.warn({ reason }, 'Lost the connection to Redis. Reconnecting.');
        reason = undefined;
      }),
    );
    // Silence is noticed only while an answer is due, and a subscriber asks for none.
    const ping = (client: Redis): unknown => client.status === 'ready' && client.ping().catch(() => {});
    this.#pings = setInterval(() => this.#clients.forEach(ping), this.deadlineMs).unref();
  }

  open(options: Pick<RedisOptions, 'enableOfflineQueue' | 'maxRetriesPerRequest' | 'lazyConnect'>): Redis {
    const client = redisClient(this.url, {
      ...options,
      connectTimeout: this.deadlineMs,
      socketTimeout: this.deadlineMs,
      retryStrategy: (attempt) => Math.min(attempt * 50, MAX_RECONNECT_DELAY_MS),
      reconnectOnError: (error) => this.#leaveIfReplica(error),
    });
    this.#clients.push(sharingWrites(client));
    // Each outage is logged once, by the producer.
    return client.on('error', () => {});
  }

  subscribe(channel: string, listener: (message: string) => void): void {
    const subscriber = this.open({ maxRetriesPerRequest: null }).on('message', (_channel, text) => listener(text));
    this.#subscribers.push(subscriber);
    subscriber.subscribe(channel).catch(() => {});
  }

  close(): void {
    clearInterval(this.#pings);
    for (const client of this.#clients) client.removeAllListeners('close').disconnect();
  }

  /** After a failover the old primary stays connected, and refuses writes. Subscribers never write, so they are told here. */
  #leaveIfReplica({ message }: Error): boolean {
    if (!message.includes('READONLY')) return false;
    for (const subscriber of this.#subscribers) if (subscriber.status === 'ready') subscriber.disconnect(true);
    return true;
  }
}

/** Commands that are sent together leave in one write. ioredis's own pipelining costs more than it saves. */
function sharingWrites(client: Redis): Redis {
  const send = client.sendCommand.bind(client);
  client.sendCommand = (command, pipeline): unknown => {
    const { stream } = client;
    if (client.status === 'ready' && !stream.writableCorked) {
      stream.cork();
      process.nextTick(() => stream.uncork());
    }
    return send(command, pipeline);
  };
  return client;
}
