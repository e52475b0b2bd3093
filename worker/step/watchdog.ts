/**
 * Stops an author's code that blocks the thread. The main thread beats. While it does not, a second thread interrupts it at
 * each tick through the inspector, and `probe` notes whose code it was in. When one owner has been found there for the whole
 * limit, the second thread has V8 end the running script, and the event loop goes on.
 */
import { executionAsyncResource } from 'node:async_hooks';
import { url as debuggerUrl } from 'node:inspector';
import { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import type { Fence } from '../../runtime/steps/claims.ts';
import { framesOf } from './frames.ts';
import { leaseKeeper } from './lease-keeper.ts';
import type { Owner, Supervisor } from './supervisor.ts';
import { BEAT, CUT_OFF, PROBE, type WatchdogData } from './watchdog-protocol.ts';

const TICKS_PER_LIMIT = 10;
/** On a busy machine, honest code can be kept off the processor for a good part of this. */
const MIN_LIMIT_MS = 1000;
const MIN_FATAL_MS = 30_000;
const HANDSHAKE_MS = 5000;

/** Goes through Node's handling of uncaught errors, and is none. */
export class CutOff extends Error {}

interface Sightings {
  count: number;
  /** The latest that has a frame. A loop of awaits is often found between two promise jobs, where there is none. */
  where: CutOff;
}

interface Settings {
  leaseMs: number;
  /** Absent for the embedded database, which works on the main thread, and may honestly hold it for long. */
  databaseUrl: string | undefined;
  overdueClaims: () => Fence[];
}

export function startWatchdog(supervisor: Supervisor, log: Logger, settings: Settings): void {
  const { leaseMs, databaseUrl, overdueClaims } = settings;
  // A breakpoint looks like an endless loop.
  if (debuggerUrl() !== undefined) return;
  const limitMs = Math.max(Math.ceil(leaseMs / 2), MIN_LIMIT_MS);
  const tickMs = limitMs / TICKS_PER_LIMIT;
  const shared = new Int32Array(new SharedArrayBuffer(8));
  const sightings = new Map<Owner | undefined, Sightings>();
  const afterwards: (() => void)[] = [];
  const keepLeases = databaseUrl ? leaseKeeper({ databaseUrl, leaseMs }, log) : undefined;

  function beat(): void {
    Atomics.add(shared, BEAT, 1);
    sightings.clear();
    // Each calls an author's listeners. Were one of those cut off in here, this interval would end with it.
    for (const fail of afterwards.splice(0)) setTimeout(fail);
  }

  function probe(): void {
    const { owner } = supervisor;
    // Other code cannot be cut off, so its worker's steps are better left to another.
    if (owner) keepLeases?.(overdueClaims());
    const here = new CutOff();
    // oxlint-disable-next-line typescript/unbound-method -- It only marks where the frames of the interruption end.
    Error.captureStackTrace(here, process.emit);
    const earlier = sightings.get(owner);
    // Many nodes may compute one after another before a timer gets its turn. That is slow, but it moves.
    if (!earlier) Atomics.add(shared, BEAT, 1);
    const count = (earlier?.count ?? 0) + 1;
    const where = earlier && !framesOf(here) ? earlier.where : here;
    sightings.set(owner, { count, where });
    if (count !== TICKS_PER_LIMIT || debuggerUrl() !== undefined) return;
    if (!owner) return log.warn({ stack: where.stack }, 'The thread is blocked, and not by a node.');
    sightings.delete(owner);
    afterwards.push(supervisor.condemn(owner, limitMs, where));
    if ('_onImmediate' in executionAsyncResource()) {
      // Node would lose the other immediates of this turn, which belong to other steps.
      log.fatal('A callback of setImmediate cannot be stopped safely, so the process ends.');
      process.kill(process.pid, 'SIGKILL');
    }
    // Ending a script skips Node's own unwinding, and Node aborts when it finds that. This is how it unwinds after a throw.
    (Reflect.get(process, '_fatalException') as (error: Error) => void)(where);
    // Held here until the order to end it is on its way, so that the order cannot strike other code.
    Atomics.store(shared, CUT_OFF, 1);
    Atomics.notify(shared, CUT_OFF);
    Atomics.wait(shared, CUT_OFF, 1, HANDSHAKE_MS);
  }

  process.on(PROBE, probe);
  setInterval(beat, tickMs / 2).unref();
  const fatalTicks = databaseUrl ? Math.max(2 * leaseMs, MIN_FATAL_MS) / tickMs : Infinity;
  const workerData: WatchdogData = { shared, tickMs, fatalTicks };
  new Worker(new URL('watchdog-thread.js', import.meta.url), { workerData, execArgv: [] })
    .on('error', (error) => log.error({ err: error }, 'The watchdog has failed. An endless loop will not be stopped.'))
    .unref();
}
