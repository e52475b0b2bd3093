import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { until } from './until.ts';

export interface TestServer {
  readonly url: string;
  readonly port: number;
  readonly pid: number;
  /** Crashes the server. Its files stay. */
  kill(): Promise<void>;
  /** Starts it again after `kill`, on the same port and files. */
  start(): Promise<void>;
  /** Ends it for good and removes its files. */
  stop(): Promise<void>;
}

interface ServerProgram {
  path: string;
  args(port: number): string[];
  url(port: number): string;
  /** Fills the empty folder that the server runs in. */
  prepare?(folder: string, port: number): Promise<void>;
  /** What it prints once it listens, if not what PostgreSQL and Redis do. */
  ready?: RegExp;
  spawnOptions?: SpawnOptions;
  crashSignal: 'SIGKILL' | 'SIGQUIT';
}

// Remembers the last process id it was sent, and cleans up when its input closes: that happens even if the tests are killed.
const JANITOR = `
  while read -r line; do pid=$line; done
  if [ -n "$pid" ]; then kill -s "$2" "$pid"; sleep 1; fi
  rm -rf "$1"`;

const READY = /ready to accept connections/i;
const LOG_TAIL_CHARS = 4000;

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function isRunning(child: ChildProcess | undefined): child is ChildProcess {
  return child?.exitCode === null && child.signalCode === null;
}

async function untilReady(child: ChildProcess, sign = READY): Promise<void> {
  let log = '';
  let ready = false;
  for (const output of [child.stdout, child.stderr]) {
    output?.on('data', (chunk: Buffer) => {
      log = log.slice(-LOG_TAIL_CHARS) + chunk.toString();
      ready ||= sign.test(log);
    });
  }
  await once(child, 'spawn');
  await until(() => ready || !isRunning(child), `${child.spawnfile} to accept connections`);
  if (!ready) throw new Error(`${child.spawnfile} exited while starting:\n${log}`);
}

/** Runs a server on a free loopback port, in a temporary folder. */
export async function startServer(program: ServerProgram): Promise<TestServer> {
  const folder = await mkdtemp(join(tmpdir(), 'holdpoint-server-'));
  const janitor = spawn('/bin/sh', ['-c', JANITOR, 'janitor', folder, program.crashSignal.replace('SIG', '')], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const cleanedUp = once(janitor, 'exit');
  const port = await freePort();
  let child: ChildProcess | undefined;

  async function start(): Promise<void> {
    if (isRunning(child)) return;
    child = spawn(program.path, program.args(port), { ...program.spawnOptions, cwd: folder });
    janitor.stdin.write(`${child.pid ?? ''}\n`);
    child.on('exit', () => janitor.stdin.write('\n'));
    await untilReady(child, program.ready);
  }

  async function kill(): Promise<void> {
    if (!isRunning(child)) return;
    child.kill(program.crashSignal);
    await once(child, 'exit');
  }

  async function stop(): Promise<void> {
    await kill();
    janitor.stdin.end();
    await cleanedUp;
  }

  try {
    await program.prepare?.(folder, port);
    await start();
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    url: program.url(port),
    port,
    get pid() {
      return child?.pid ?? NaN;
    },
    start,
    kill,
    stop,
  };
}
