import { pausedAgents, setPaused } from '../../runtime/agents/pause-agent.ts';
import { agentSchema, agentView } from '../../runtime/agents/view.ts';
import { offsetPaging, pageOf, sliceOf } from '../../runtime/requests/paging.ts';
import { GATE_AGENT } from '../../sdk/call-runs/gate-agent.ts';
import { route, type Route } from '../route.ts';

function setPausedRoute(action: 'pause' | 'resume', summary: string): Route {
  return route({
    method: 'post',
    path: `/v1/agents/:name/${action}`,
    name: `${action}Agent`,
    summary,
    needs: 'operate',
    result: agentSchema,
    async handle({ runtime, caller, params }) {
      const agent = runtime.agents.latest(params.name);
      // The calls that its tool loop has set aside are its work too.
      const names = runtime.agents.all
        .map(({ name }) => name)
        .filter((name) => name.startsWith(`${agent.name}.`) && name !== GATE_AGENT);
      await runtime.writer.transaction('upkeep', async (write) => {
        for (const name of new Set([agent.name, ...names])) await setPaused(write, caller, name, action === 'pause');
      });
      if (action === 'resume') {
        const versions = runtime.agents.all.filter(({ name }) => name === agent.name || names.includes(name));
        // The agent is resumed even while the queue does not answer.
        await Promise.allSettled(versions.map(({ name, version }) => runtime.queues.resume({ agent: name, version })));
      }
      return agentView(agent, runtime.models, action === 'pause');
    },
  });
}

export const agentRoutes = [
  route({
    method: 'get',
    path: '/v1/agents',
    name: 'listAgents',
    summary: 'List the agents in all their versions, with their graphs and tools.',
    needs: 'read',
    query: offsetPaging,
    result: pageOf(agentSchema),
    async handle({ runtime, query }) {
      const paused = await pausedAgents(runtime.db);
      return sliceOf(
        runtime.agents.all.map((agent) => agentView(agent, runtime.models, paused.has(agent.name))),
        query,
      );
    },
  }),
  setPausedRoute(
    'pause',
    'Start no more steps of an agent, in any version or tenant. Its runs are accepted, and wait.',
  ),
  setPausedRoute('resume', 'Let the runs of a paused agent go on.'),
];
