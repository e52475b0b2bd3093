import type { Agent } from '../agent.ts';
import type { AgentShape } from '../state-graph.ts';
import { deferralOf, type Deferral } from '../tool-loop/options.ts';
import type { Tool } from '../tool.ts';
import { deferringAgents } from './deferred-calls.ts';
import { gateAgent } from './gate-agent.ts';

/** The author's agents, and those that Holdpoint adds to make tool calls as runs of their own. */
export function withCallAgents(agents: readonly Agent[], gateTools: readonly Tool[] = []): Agent[] {
  const deferring = agents.flatMap((agent) => {
    const [deferral] = deferralsIn(agent.graph);
    return deferral ? deferringAgents(agent, deferral.maxResultLength) : [];
  });
  return [...agents, ...deferring, ...(gateTools.length > 0 ? [gateAgent(gateTools)] : [])];
}

function deferralsIn({ nodes }: AgentShape): Deferral[] {
  return [...nodes.values()].flatMap(({ body }) =>
    typeof body === 'function' ? (deferralOf(body) ?? []) : deferralsIn(body),
  );
}
