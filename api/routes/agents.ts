import { agentSchema, agentView } from '../../runtime/views/agents.ts';
import { pageOf } from '../../runtime/views/page.ts';
import { route } from '../route.ts';

export const agentRoutes = [
  route({
    method: 'get',
    path: '/v1/agents',
    name: 'listAgents',
    summary: 'List the agents in all their versions, with their graphs and tools.',
    needs: 'read',
    result: pageOf(agentSchema),
    handle: async ({ runtime }) => ({ data: runtime.agents.all.map(agentView), nextCursor: null }),
  }),
];
