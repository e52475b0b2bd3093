import type { Logger } from 'pino';
import type { Backend } from '../../runtime/backends/backend.ts';
import type { Settings } from './settings.ts';

/** Each mode loads only its own drivers. */
export async function openBackend(settings: Settings, log: Logger, embedded?: { cacheMb: number }): Promise<Backend> {
  const {
    DATABASE_URL: databaseUrl,
    REDIS_URL: redisUrl,
    HOLDPOINT_POOL_SIZE: poolSize,
    HOLDPOINT_LEASE_MS: leaseMs,
  } = settings;
  if (databaseUrl && redisUrl)
    return (await import('../../runtime/backends/servers.ts')).connectServers(
      { databaseUrl, redisUrl, poolSize, leaseMs },
      log,
    );
  return (await import('../../runtime/backends/embedded.ts')).openEmbedded(settings.HOLDPOINT_DATA_DIR, log, embedded);
}
