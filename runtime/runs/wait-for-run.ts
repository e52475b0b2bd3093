import { checkedId, type Access } from '../access/ownership.ts';
import { InProcessSignal } from '../queue/in-process-signal.ts';
import type { Runtime } from '../runtime.ts';
import { readRun, type RunView } from './view.ts';

export function isAtRest({ status }: RunView): boolean {
  return status !== 'queued' && status !== 'running';
}

/** Reads a run once it is at rest, or as it stands when the time is up or the signal fires. */
export async function waitForRun(
  runtime: Runtime,
  access: Access,
  id: string,
  ms: number,
  signal: AbortSignal,
): Promise<RunView> {
  // One id that is no UUID would fail the check of all the runs.
  const runId = checkedId(id, 'run').toLowerCase();
  const deadline = performance.now() + ms;
  const news = new InProcessSignal(signal);
  const stopListening = runtime.news.listen(runId, ({ type }) => type === 'status' && news.notify());
  try {
    for (;;) {
      const run = await readRun(runtime, access, id);
      const leftMs = deadline - performance.now();
      if (isAtRest(run) || leftMs <= 0 || signal.aborted) return run;
      await news.wait(leftMs);
    }
  } finally {
    stopListening();
  }
}
