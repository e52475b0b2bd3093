import { toolSchema, toolView } from '../../runtime/agents/view.ts';
import {
  callRequestSchema,
  offeredTool,
  offeredTools,
  requestCall,
  requestedCallSchema,
} from '../../runtime/calls/request-call.ts';
import { offsetPaging, pageOf, sliceOf } from '../../runtime/requests/paging.ts';
import { idempotencyHeaders, route } from '../route.ts';
import { answersWithRun, runAfterWait } from './runs.ts';

export const toolRoutes = [
  route({
    method: 'get',
    path: '/v1/tools',
    name: 'listTools',
    summary: 'List the tools that the config offers to outside agents.',
    needs: 'read',
    query: offsetPaging,
    result: pageOf(toolSchema),
    handle: async ({ runtime, query }) => sliceOf(offeredTools(runtime).map(toolView), query),
  }),
  route({
    method: 'post',
    path: '/v1/tools/:name/calls',
    name: 'callTool',
    summary: "Call one of those tools, as a run of its own. The run's `output.result` is the result.",
    needs: 'submit',
    ...answersWithRun,
    headers: idempotencyHeaders,
    body: callRequestSchema,
    result: requestedCallSchema,
    statuses: [202, 200],
    async handle(context) {
      const { runtime, limits, caller, params, body, headers, response } = context;
      const tool = offeredTool(runtime, params.name);
      await limits.admitRun(caller);
      const { runId, isRepeat } = await requestCall(runtime, caller, tool, body, headers['idempotency-key']);
      response.location(`/v1/runs/${runId}`);
      return { ...(await runAfterWait(context, runId)), isRepeat };
    },
  }),
];
