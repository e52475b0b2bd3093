import { collectDefaultMetrics, Registry } from 'prom-client';
import { readGauges } from '../../runtime/telemetry/gauges.ts';
import { route, type Route } from '../route.ts';

/** These gauges are named like counters, which Prometheus's linter refuses. Each is the sum of another. */
const MISNAMED = ['nodejs_active_handles_total', 'nodejs_active_requests_total', 'nodejs_active_resources_total'];

/** Only an API process reads gauges from the database, so that more workers do not mean more queries. */
export function metricsRoute(part: 'api' | 'worker'): Route {
  const ofProcess = new Registry();
  collectDefaultMetrics({ register: ofProcess });
  for (const name of MISNAMED) ofProcess.removeSingleMetric(name);
  return route({
    method: 'get',
    path: '/metrics',
    name: 'getMetrics',
    summary: "Read metrics in Prometheus's text format.",
    needs: 'scrape',
    result: 'text/plain',
    async handle({ runtime, response }) {
      const shared = part === 'api' ? [await readGauges(runtime)] : [];
      const registry = Registry.merge([runtime.metrics.registry, ...shared, ofProcess]);
      response.type(registry.contentType).send(await registry.metrics());
    },
  });
}
