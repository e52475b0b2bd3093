import { setMaxListeners } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import pRetry from 'p-retry';
import type { Part } from '../../../cli/boot/start.ts';
import type { CrashPoint } from '../../../runtime/db/crash-points.ts';
import type { Client } from '../../support/client.ts';
import { type HoldpointProcess, startHoldpoint } from '../../support/holdpoint-process.ts';

export interface Trap {
  hasSprung: () => boolean;
}

const PATIENTLY = { retries: Infinity, maxRetryTime: 90_000, minTimeout: 50, maxTimeout: 500 };

/** One place in a deployment, and the processes that fill it one after another. */
export class Member {
  /** How many processes it has started. */
  lives = 0;
  readonly #traps = mkdtempSync(join(tmpdir(), 'holdpoint-traps-'));
  readonly #removed = new AbortController();
  #process: HoldpointProcess | undefined;
  #starting: Promise<HoldpointProcess> | undefined;

  constructor(
    readonly part: Part,
    /** A change holds from the next start. */
    readonly env: Record<string, string>,
  ) {
    setMaxListeners(0, this.#removed.signal);
  }

  get isUp() {
    return this.#process?.isRunning() ?? false;
  }

  /** The running process, or a new one. Like an orchestrator, it tries again while a server is down. */
  async up(): Promise<HoldpointProcess> {
    if (this.#process?.isRunning()) return this.#process;
    return (this.#starting ??= pRetry(() => this.#start(), { ...PATIENTLY, signal: this.#removed.signal }).finally(
      () => (this.#starting = undefined),
    ));
  }

  /** Makes a request as a careful client does: again, until it is answered or refused. */
  ask<Value>(request: (client: Client) => Promise<Value>): Promise<Value> {
    return askAgain(async () => request(await this.up()), this.#removed.signal);
  }

  signal(signal: NodeJS.Signals) {
    this.#process?.child.kill(signal);
  }

  async kill(signal: NodeJS.Signals = 'SIGKILL') {
    return this.#process?.kill(signal);
  }

  /** The process that next reaches the point sends itself the signal. */
  setTrap(point: CrashPoint, signal: NodeJS.Signals = 'SIGKILL'): Trap {
    const [draft, trap] = [join(this.#traps, 'draft'), join(this.#traps, point)];
    writeFileSync(draft, signal);
    renameSync(draft, trap);
    return { hasSprung: () => !existsSync(trap) };
  }

  reachedPoints() {
    return new Set(readFileSync(join(this.#traps, 'reached'), 'utf8').trim().split('\n') as CrashPoint[]);
  }

  async remove() {
    this.#removed.abort();
    await this.#starting?.catch(() => {});
    await this.kill();
    rmSync(this.#traps, { recursive: true, force: true });
  }

  async #start() {
    this.#process = await startHoldpoint(this.part, { ...this.env, TRAP_DIR: this.#traps });
    this.lives++;
    return this.#process;
  }
}

export const hasStatus = (error: unknown, status: string) =>
  new RegExp(`^\\w+ \\S+: ${status}`).test((error as Error).message);

export function askAgain<Value>(request: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
  return pRetry(
    // p-retry gives up on a TypeError that it does not know as a network error.
    () => request().catch((error: Error) => Promise.reject(new Error(error.message, { cause: error }))),
    { ...PATIENTLY, signal, shouldRetry: ({ error }) => !hasStatus(error, '4') },
  );
}

/** A request that is repeated after its answer was lost finds its work done, and gets a 409. */
export function unlessDone(error: unknown) {
  if (!hasStatus(error, '409')) throw error;
}
