import { type TestServer, startPostgres, startRedis } from './servers.ts';

declare global {
  // Jest's global setup can reach its teardown only through a global.
  var testServers: TestServer[];
}

export default async function startServers(): Promise<void> {
  const redis = await startRedis();
  const postgres = await startPostgres();
  globalThis.testServers = [postgres, redis];
  process.env.TEST_DATABASE_URL = postgres.url;
  process.env.TEST_REDIS_URL = redis.url;
}
