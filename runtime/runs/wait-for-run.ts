import { v7 as uuid } from 'uuid';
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
  const stopListening = notifyOfStatus(runtime, runId, news);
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

/**
 * As `waitForRun`, for a run that `submit` is about to store under the id that it is given. Listening begins first, so the
 * run need not be read until there is news of it. If `submit` gives another id, that run is read at once.
 */
export async function waitForNewRun(
  runtime: Runtime,
  access: Access,
  submit: (id: string) => Promise<string>,
  ms: number,
  signal: AbortSignal,
): Promise<RunView> {
  const newId = uuid();
  const news = new InProcessSignal(signal);
  const stopListening = notifyOfStatus(runtime, newId, news);
  try {
    const id = await submit(newId);
    const deadline = performance.now() + ms;
    if (id === newId && !signal.aborted) await news.wait(ms);
    return await waitForRun(runtime, access, id, deadline - performance.now(), signal);
  } finally {
    stopListening();
  }
}

function notifyOfStatus({ news }: Runtime, runId: string, reader: InProcessSignal): () => void {
  return news.listen(runId, ({ type }) => type === 'status' && reader.notify());
}
