import { Router } from 'express';
import { batched } from '../runtime/db/batch.ts';
import { probeServers } from '../runtime/health.ts';
import type { RouteDependencies } from './route.ts';

/** `/healthz` fails when only a restart would help, and `/readyz` while this process cannot do its job. */
export function healthRoutes({ runtime, closing, worker }: RouteDependencies): Router {
  // These routes need no key, so requests that come together share one probe.
  const probe = batched(async (asked: null[]) => {
    const faults = await probeServers(runtime);
    return asked.map(() => faults);
  });
  const breakdowns = (): string[] => (closing.aborted ? [] : (worker?.breakdowns() ?? []));

  return Router()
    .get('/healthz', (_request, response) => {
      const reasons = breakdowns();
      response
        .status(reasons.length > 0 ? 503 : 200)
        .json(reasons.length > 0 ? { alive: false, reasons } : { alive: true });
    })
    .get('/readyz', async (_request, response) => {
      const { database, queue } = await probe(null);
      const broken = breakdowns();
      // With no queue an API still stores runs and decisions, and the sweeper gives them jobs later.
      const ready = database === null && (queue === null || !worker) && broken.length === 0 && !closing.aborted;
      const reasons = [
        ...(database === null ? [] : [`The database takes no writes. ${database}`]),
        ...(queue === null ? [] : [`The queue takes no jobs. ${queue}`]),
        ...broken,
        ...(closing.aborted ? ['The process is shutting down.'] : []),
      ];
      const body = { ready, database: database === null, queue: queue === null, closing: closing.aborted, reasons };
      response.status(ready ? 200 : 503).json(body);
    });
}
