import type { Scope } from '../access/scope.ts';
import { InProcessSignal } from '../queue/in-process-signal.ts';
import type { Runtime } from '../runtime.ts';
import { readRun, type RunView } from './view.ts';

export function isAtRest({ status }: RunView): boolean {
  return status !== 'queued' && status !== 'running';
}

/** Reads a run once it is at rest, or as it stands when the time is up or the signal fires. */
export async function waitForRun(
  runtime: Runtime,
  scope: Scope,
  id: string,
  ms: number,
  signal: AbortSignal,
): Promise<RunView> {
  const deadline = performance.now() + ms;
  const bell = new InProcessSignal(runtime, signal);
  const stopListening = runtime.signals.listen(id.toLowerCase(), ({ type }) => type === 'status' && bell.ring());
  try {
    for (;;) {
      const run = await readRun(runtime, scope, id);
      const leftMs = deadline - performance.now();
      if (isAtRest(run) || leftMs <= 0 || signal.aborted) return run;
      await bell.wait(leftMs);
    }
  } finally {
    stopListening();
  }
}
