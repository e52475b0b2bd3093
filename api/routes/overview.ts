import { overviewQuerySchema, overviewSchema, readOverview } from '../../runtime/overview/view.ts';
import { fleetSchema, readFleet } from '../../runtime/workers/view.ts';
import { route } from '../route.ts';

export const overviewRoutes = [
  route({
    method: 'get',
    path: '/v1/overview',
    name: 'getOverview',
    summary: "Read your tenant's throughput, failures, latency, approval wait, tokens and cost.",
    needs: 'inspect',
    query: overviewQuerySchema,
    result: overviewSchema,
    handle: ({ runtime, caller, query }) => readOverview(runtime, caller, query),
  }),
  route({
    method: 'get',
    path: '/v1/fleet',
    name: 'getFleet',
    summary: 'Read what all tenants share: queues, workers and semaphores.',
    needs: 'operate',
    result: fleetSchema,
    handle: ({ runtime }) => readFleet(runtime),
  }),
];
