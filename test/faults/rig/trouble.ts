// What managed servers do on an ordinary day.
import { Redis } from 'ioredis';
import { Client } from 'pg';
import type { TestServer } from '../../support/servers.ts';
import type { TcpProxy } from '../../support/tcp-proxy.ts';
import { until } from '../../support/until.ts';

export async function onPostgres(url: string, ...statements: string[]) {
  const client = new Client(url).on('error', () => {});
  await client.connect();
  try {
    let rows: Record<string, unknown>[] = [];
    for (const statement of statements) ({ rows } = await client.query(statement));
    return rows;
  } finally {
    await client.end();
  }
}

export async function onRedis(url: string, ...command: [string, ...(string | number)[]]) {
  const redis = new Redis(url);
  return redis.call(...command).finally(() => redis.disconnect());
}

/** For open connections too, as when a provider's disk is full or its primary is being replaced. */
export async function setReadOnly(url: string, isOn: boolean) {
  const setting = 'default_transaction_read_only';
  await onPostgres(url, `SET ${setting} = off`, `ALTER SYSTEM SET ${setting} = ${isOn}`, 'SELECT pg_reload_conf()');
  await until(async () => (await onPostgres(url, `SHOW ${setting}`))[0]?.[setting] === (isOn ? 'on' : 'off'));
}

/** The standby takes over the address. The old primary becomes its replica, and keeps the connections that it has. */
export async function failOver(proxy: TcpProxy, primary: TestServer, standby: TestServer) {
  await onRedis(standby.url, 'CONFIG', 'SET', 'repl-diskless-sync-delay', 0);
  await onRedis(standby.url, 'REPLICAOF', 'NO', 'ONE');
  proxy.port = standby.port;
  await onRedis(primary.url, 'REPLICAOF', '127.0.0.1', standby.port);
}
