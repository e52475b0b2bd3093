import {
  actOnMatches,
  bulkRequestSchema,
  bulkResultSchema,
  countMatches,
  runCountSchema,
} from '../../runtime/runs/act-on-matches.ts';
import type { RunAction } from '../../runtime/runs/select-runs.ts';
import { runQuerySchema } from '../../runtime/runs/view.ts';
import { route, type Route } from '../route.ts';

function bulkRoute(action: RunAction, summary: string): Route {
  return route({
    method: 'post',
    path: `/v1/runs/${action}`,
    name: `${action}Runs`,
    summary,
    needs: 'submit',
    query: runQuerySchema,
    body: bulkRequestSchema,
    result: bulkResultSchema,
    handle: ({ runtime, caller, query, body }) => actOnMatches(runtime, caller, action, query, body),
  });
}

/** These go before `/v1/runs/:id`, which would take "count" for an id. */
export const runMatchRoutes = [
  route({
    method: 'get',
    path: '/v1/runs/count',
    name: 'countRuns',
    summary: 'Count the runs that the filters of the list find.',
    needs: 'read',
    query: runQuerySchema,
    result: runCountSchema,
    handle: ({ runtime, caller, query }) => countMatches(runtime, caller, query),
  }),
  bulkRoute('retry', 'Retry the failed runs that the filters find, a page at a time.'),
  bulkRoute('cancel', 'Cancel the unfinished runs that the filters find, a page at a time.'),
];
