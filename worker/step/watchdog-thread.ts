/** The watchdog's own thread. `watchdog.ts` says how the two threads work together. */
import { writeSync } from 'node:fs';
import { Session } from 'node:inspector';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import { BEAT, CUT_OFF, PROBE, type WatchdogData } from './watchdog-protocol.ts';

function killProcess(): void {
  const msg = 'The thread is blocked by code that cannot be stopped, so the process ends.';
  try {
    writeSync(1, `${JSON.stringify({ level: 'fatal', time: Date.now(), pid: process.pid, msg })}\n`);
  } finally {
    process.kill(process.pid, 'SIGKILL');
  }
}

/** It counts ticks and not time, so a process that was frozen as a whole does not look blocked. */
async function watch({ shared, tickMs, fatalTicks }: WatchdogData): Promise<never> {
  let inspector: Session | undefined;
  let isProbing = false;
  for (let lastBeat = -1, missed = 0; ;) {
    Atomics.wait(shared, CUT_OFF, 0, tickMs);
    if (Atomics.load(shared, CUT_OFF) === 1) {
      inspector?.post('Runtime.terminateExecution');
      Atomics.store(shared, CUT_OFF, 0);
      Atomics.notify(shared, CUT_OFF);
      continue;
    }
    await nextTurn();
    const beat = Atomics.load(shared, BEAT);
    missed = beat === lastBeat ? missed + 1 : 0;
    lastBeat = beat;
    if (missed >= fatalTicks) killProcess();
    if (isProbing) continue;
    if (missed === 0) {
      inspector?.disconnect();
      inspector = undefined;
      continue;
    }
    if (!inspector) (inspector = new Session()).connectToMainThread();
    isProbing = true;
    inspector.post('Runtime.evaluate', { expression: `process.emit('${PROBE}')` }, () => (isProbing = false));
  }
}

await watch(workerData as WatchdogData);
