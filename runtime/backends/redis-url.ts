import { isIP } from 'node:net';
import { RedisConnection } from 'bullmq';
import { Redis, type RedisOptions } from 'ioredis';
import { within } from '../../engine/within.ts';
import { type Cures, UNKNOWN_SIGNER, UnusableServer, withCure } from './unusable-server.ts';

const CONNECT_TIMEOUT_MS = 10_000;

const NO_CLUSTER = 'Use a Redis with cluster mode off. One small primary is enough, since it holds only jobs.';
const GRANT = 'Give the user of REDIS_URL these rights: ~bull:* ~holdpoint:* &holdpoint:* +@all -@dangerous +info';
const CURES: Cures = [
  [UNKNOWN_SIGNER, "Download your provider's CA certificate, and start Node with NODE_EXTRA_CA_CERTS=/path/to/ca.pem."],
  [/CERT_ALTNAME/, 'Use the host that the certificate names in REDIS_URL.'],
  [/CROSSSLOT|cluster/i, NO_CLUSTER],
  [/DB index/, 'End REDIS_URL with a database that the server has, such as /0.'],
  [/NOPERM/, GRANT],
  [/NOAUTH|WRONGPASS/, 'Check the user and password in REDIS_URL, and percent-encode the password.'],
];
const OTHERWISE = 'See that Redis is running, and has the host and port of REDIS_URL. With TLS, it begins rediss://.';

const KEYS = ['bull:probe', 'holdpoint:probe'];
/** What BullMQ's scripts, its workers and our relay send. */
const COMMANDS = `
  BZPOPMIN DEL EXEC EXISTS GET HDEL HEXISTS HGET HGETALL HINCRBY HLEN HMGET HMSET HSET INCR LINDEX LLEN LPOP LPUSH LRANGE
  LREM LSET LTRIM MULTI PERSIST PEXPIRE PING PTTL PUBLISH RENAME RPOP RPOPLPUSH RPUSH SADD SCARD SET SISMEMBER SMEMBERS
  SREM SUBSCRIBE TYPE XADD XTRIM ZADD ZCARD ZCOUNT ZPOPMIN ZRANGE ZRANGEBYSCORE ZREM ZREMRANGEBYRANK ZREMRANGEBYSCORE
  ZREVRANGE ZREVRANGEBYSCORE ZSCORE`.match(/\w+/g) as string[];

/**
 * Lists the commands that the user's ACL forbids, and runs none. Only Redis 7 and later can tell. The script tries each
 * count of arguments, in case the server checks it. Its keys are a queue's and the health check's, so a user who
 * may not write both is refused. They are in different slots, which a cluster refuses.
 */
const FORBIDDEN_COMMANDS = `
  local forbidden = {}
  for _, command in ipairs(ARGV) do
    local name = (command == 'PUBLISH' or command == 'SUBSCRIBE') and 'holdpoint:signals' or KEYS[1]
    for count = 5, 0, -1 do
      local isKnown, isAllowed = pcall(redis.acl_check_cmd, command, unpack({name, name, name, name, name}, 1, count))
      if isKnown and not isAllowed then table.insert(forbidden, command) end
      if isKnown then break end
    end
  end
  return forbidden`;

/** A client of the server that a `REDIS_URL` names. */
export function redisClient(url: string, options: Omit<RedisOptions, 'replyMapping'>): Redis {
  const { protocol, hostname } = new URL(url);
  // A provider's proxy finds the server by this name, which ioredis does not send by itself. An address may not be sent.
  const sendsName = protocol === 'rediss:' && !isIP(hostname.replace(/^\[|\]$/g, ''));
  return new Redis(url, { ...(sendsName && { tls: { servername: hostname } }), ...options });
}

/** Connects a lazy client. Throws, with the cure, if Holdpoint cannot use that server. It writes nothing. */
export async function connectRedis(client: Redis): Promise<void> {
  let cause: unknown;
  client.on('error', (error) => (cause ??= error));
  async function connectAndCheck(): Promise<void> {
    await client.connect();
    // When SELECT fails, ioredis only emits the error, and goes on in database 0.
    if (cause) throw cause;
    if (Number.isNaN(client.options.db)) throw new Error('The DB index is not a number.');
    checkRedisInfo(await client.info());
    const forbidden = (await client.eval(FORBIDDEN_COMMANDS, 2, ...KEYS, ...COMMANDS)) as string[];
    if (forbidden.length > 0) throw new UnusableServer(`The user may not run ${forbidden.join(', ')}.`, GRANT);
    // Scripts are sent by their hash from the second time on. No script has this one.
    await client.evalsha('0'.repeat(40), 0).catch((error: unknown) => {
      if (String(error).includes('NOPERM')) throw error;
    });
  }
  await within(CONNECT_TIMEOUT_MS, connectAndCheck(), () => {
    throw new Error('It did not answer in time.');
  }).catch((error: unknown) => {
    throw withCure(cause ?? error, CURES, OTHERWISE);
  });
}

export function infoField(info: string, name: string): string | undefined {
  return new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
}

export function checkRedisInfo(info: string): void {
  const version = infoField(info, 'redis_version');
  const oldest = RedisConnection.minimumVersion;
  if (version && version.localeCompare(oldest, 'en', { numeric: true }) < 0)
    throw new UnusableServer(`It is Redis ${version}.`, `Use ${oldest} or later.`);
  if (infoField(info, 'cluster_enabled') === '1') throw new UnusableServer('It is a Redis Cluster.', NO_CLUSTER);
  if (infoField(info, 'role') === 'slave' || infoField(info, '(?:redis|server)_mode') === 'sentinel')
    throw new UnusableServer('It is a replica or a sentinel.', 'Name the primary in REDIS_URL.');
}
