import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { chown, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from './find-program.ts';
import { type TestServer, startServer } from './server-process.ts';

export type { TestServer };

const DEBIAN_POSTGRES = '/usr/lib/postgresql';
/** PostgreSQL and PgBouncer refuse to run as root. */
const OWNER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

export function postgresFolder(): string {
  const configured = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim() ?? '';
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const debian = versions.toSorted((a, b) => Number(b) - Number(a)).map((name) => join(DEBIAN_POSTGRES, name, 'bin'));
  const initdb = findProgram(['initdb'], [configured, ...debian]);
  if (!initdb) {
    throw new Error(
      'PostgreSQL was not found. Install 15 or later: apt install postgresql, or brew install postgresql.',
    );
  }
  return dirname(realpathSync(initdb));
}

export interface Certificate {
  cert: string;
  key: string;
}

/** Starts a throwaway PostgreSQL. Its `url` is the superuser's. */
export async function startPostgres({
  fsync = true,
  preload = '',
  tls = undefined as Certificate | undefined,
} = {}): Promise<TestServer> {
  const bin = postgresFolder();
  const spawnOptions = { ...OWNER, env: { ...process.env, LC_ALL: 'C' } };
  return startServer({
    path: join(bin, 'postgres'),
    args: (port) => [
      '-D.',
      `--port=${port}`,
      '--listen_addresses=127.0.0.1',
      '--unix_socket_directories=',
      '--max_connections=300',
      `--fsync=${fsync}`,
      `--shared_preload_libraries=${preload}`,
      `--ssl=${tls !== undefined}`,
    ],
    url: (port) => `postgresql://postgres@127.0.0.1:${port}/postgres`,
    async prepare(folder) {
      if (OWNER) await chown(folder, OWNER.uid, OWNER.gid);
      const args = ['--pgdata=.', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-sync'];
      await promisify(execFile)(join(bin, 'initdb'), args, { ...spawnOptions, cwd: folder });
      for (const [name, text] of tls ? Object.entries({ 'server.crt': tls.cert, 'server.key': tls.key }) : []) {
        await writeFile(join(folder, name), text, { mode: 0o600 });
        if (OWNER) await chown(join(folder, name), OWNER.uid, OWNER.gid);
      }
    },
    spawnOptions,
    // Aborts every backend with no checkpoint, so the next start is a crash recovery. SIGKILL would orphan them.
    crashSignal: 'SIGQUIT',
  });
}

/** Starts a throwaway Redis with 256 databases. It comes back from `kill` empty, unless `appendOnly` is set. */
export async function startRedis({
  appendOnly = false,
  more = {} as Record<string, string>,
} = {}): Promise<TestServer> {
  const path = findProgram(['redis-server', 'valkey-server']);
  if (!path) throw new Error('Redis was not found. Install it: apt install redis-server, or brew install redis.');
  const settings = { bind: '127.0.0.1', databases: 256, save: '', appendonly: appendOnly ? 'yes' : 'no' };
  return startServer({
    path,
    args: (port) =>
      Object.entries({ ...settings, ...more, port }).flatMap(([name, value]) => [`--${name}`, String(value)]),
    url: (port) => `redis://127.0.0.1:${port}`,
    crashSignal: 'SIGKILL',
  });
}

/** Starts PgBouncer in transaction mode before a test PostgreSQL, with fewer connections than its clients open. */
export async function startPgBouncer(postgresUrl: string): Promise<TestServer> {
  const path = findProgram(['pgbouncer'], ['/usr/sbin']);
  if (!path) throw new Error('PgBouncer was not found. Install it: apt install pgbouncer, or brew install pgbouncer.');
  const { port: postgresPort, pathname, username } = new URL(postgresUrl);
  const settings = (port: number): string => `
[databases]
* = host=127.0.0.1 port=${postgresPort} user=${username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
; Whatever a session has set is gone by its next transaction.
server_reset_query_always = 1
`;
  return startServer({
    path,
    args: () => ['pgbouncer.ini'],
    url: (port) => `postgresql://${username}@127.0.0.1:${port}${pathname}`,
    async prepare(folder, port) {
      if (OWNER) await chown(folder, OWNER.uid, OWNER.gid);
      await writeFile(join(folder, 'pgbouncer.ini'), settings(port));
    },
    ready: /process up/,
    spawnOptions: { ...OWNER },
    crashSignal: 'SIGKILL',
  });
}
