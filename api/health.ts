import { Router } from 'express';
import pTimeout from 'p-timeout';
import type { Runtime } from '../runtime/runtime.ts';

const PROBE_MS = 2000;

/** `/healthz` says that the process lives, and `/readyz` that it can do its work. */
export function healthRoutes({ db, queues }: Runtime, closing: AbortSignal): Router {
  const isUp = (probe: PromiseLike<unknown>): Promise<boolean> =>
    pTimeout(Promise.resolve(probe), { milliseconds: PROBE_MS }).then(
      () => true,
      () => false,
    );

  return Router()
    .get('/healthz', (_request, response) => void response.json({ alive: true }))
    .get('/readyz', async (_request, response) => {
      const [database, queue] = await Promise.all([isUp(db.$queryRaw`SELECT 1 AS up`), isUp(queues.ping())]);
      const ready = database && queue && !closing.aborted;
      response.status(ready ? 200 : 503).json({ ready, database, queue, closing: closing.aborted });
    });
}
