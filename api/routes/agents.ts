import { agentSchema, agentView } from '../../runtime/agents/view.ts';
import { offsetPaging, pageOf, sliceOf } from '../../runtime/requests/paging.ts';
import { route } from '../route.ts';

export const agentRoutes = [
  route({
    method: 'get',
    path: '/v1/agents',
    name: 'listAgents',
    summary: 'List the agents in all their versions, with their graphs and tools.',
    needs: 'read',
    query: offsetPaging,
    result: pageOf(agentSchema),
    handle: async ({ runtime, query }) =>
      sliceOf(
        runtime.agents.all.map((agent) => agentView(agent, runtime.models)),
        query,
      ),
  }),
];
