import { expect, test } from '@jest/globals';
import { Redis } from 'ioredis';
import { Client } from 'pg';
import { checkPostgres, checkRedis } from '../../cli/commands/doctor/storage.ts';
import { migrate } from '../../runtime/db/migrations/migrate.ts';
import { startRedis } from '../support/servers.ts';
import { newStorage } from '../support/storage.ts';

const fault = (message: RegExp, advice: RegExp) => ({
  message: expect.stringMatching(message),
  advice: expect.stringMatching(advice),
});

test('tells a new database from a migrated one, a foreign one, a missing one and one that it may not change', async () => {
  const url = (await newStorage()).env.DATABASE_URL!;
  const client = new Client(url);
  await client.connect();
  try {
    expect(await checkPostgres(url)).toMatch(/next start will migrate/);
    await migrate({ script: (sql) => client.query(sql), query: client.query.bind(client) });
    expect(await checkPostgres(url)).toMatch(/up to date/);
    await client.query(`UPDATE _prisma_migrations SET checksum = ''; CREATE ROLE onlooker LOGIN`);
  } finally {
    await client.end();
  }
  await expect(checkPostgres(url)).rejects.toThrow(/different migration.*Keep the data/);
  await expect(checkPostgres(`${url}_gone`)).rejects.toMatchObject(fault(/does not exist/, /DATABASE_URL/));
  await expect(checkPostgres(url.replace('postgres@', 'onlooker@'))).rejects.toMatchObject(fault(/may not/, /GRANT/));
});

test('faults a Redis that evicts, or that refuses it', async () => {
  const server = await startRedis();
  const redis = new Redis(server.url);
  try {
    expect(await checkRedis(server.url)).toMatch(/is noeviction/);
    await redis.config('SET', 'maxmemory-policy', 'allkeys-lru');
    await expect(checkRedis(server.url)).rejects.toMatchObject(fault(/allkeys-lru/, /maxmemory-policy noeviction/));
    await redis.config('SET', 'requirepass', 'secret');
    await expect(checkRedis(server.url)).rejects.toMatchObject(fault(/NOAUTH/, /password/));
  } finally {
    redis.disconnect();
    await server.stop();
  }
});
