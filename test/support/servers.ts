import { execFile, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { chown } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from './find-program.ts';
import { type TestServer, startServer } from './server-process.ts';

export type { TestServer };

const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const NOBODY = { uid: 65534, gid: 65534 };

function postgresFolder(): string {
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

/** Starts a throwaway PostgreSQL. Its `url` is the superuser's. */
export async function startPostgres({ fsync = true, preload = '' } = {}): Promise<TestServer> {
  const bin = postgresFolder();
  // PostgreSQL refuses to run as root.
  const owner = process.getuid?.() === 0 ? NOBODY : undefined;
  const spawnOptions = { ...owner, env: { ...process.env, LC_ALL: 'C' } };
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
    ],
    url: (port) => `postgresql://postgres@127.0.0.1:${port}/postgres`,
    async prepare(folder) {
      if (owner) await chown(folder, owner.uid, owner.gid);
      const args = ['--pgdata=.', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-sync'];
      await promisify(execFile)(join(bin, 'initdb'), args, { ...spawnOptions, cwd: folder });
    },
    spawnOptions,
    // Aborts every backend with no checkpoint, so the next start is a crash recovery. SIGKILL would orphan them.
    crashSignal: 'SIGQUIT',
  });
}

/** Starts a throwaway Redis with 256 databases. It comes back from `kill` empty, unless `appendOnly` is set. */
export async function startRedis({ appendOnly = false } = {}): Promise<TestServer> {
  const path = findProgram(['redis-server', 'valkey-server']);
  if (!path) throw new Error('Redis was not found. Install it: apt install redis-server, or brew install redis.');
  const settings = { bind: '127.0.0.1', databases: 256, save: '', appendonly: appendOnly ? 'yes' : 'no' };
  return startServer({
    path,
    args: (port) => Object.entries({ ...settings, port }).flatMap(([name, value]) => [`--${name}`, String(value)]),
    url: (port) => `redis://127.0.0.1:${port}`,
    crashSignal: 'SIGKILL',
  });
}
