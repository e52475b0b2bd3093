/** An assistant is the latest version of an agent, and its id is the agent's name. */
import { z } from 'zod';
import { diagramOf } from '../../graph/diagram.ts';
import type { Agent } from '../../sdk/agent.ts';
import { endpoint } from './endpoint.ts';
import { limit, offset, options, selected, unsupported } from './options.ts';

const FIELDS = [
  'assistant_id',
  'graph_id',
  'name',
  'description',
  'version',
  'config',
  'context',
  'metadata',
  'created_at',
  'updated_at',
] as const;

/** An agent is code, so it came to be when this process loaded it. */
const LOADED_AT = new Date(performance.timeOrigin).toISOString();
/** How LangGraph marks the assistant that it makes for each graph. Front ends search for it. */
const METADATA: Record<string, unknown> = { created_by: 'system' };

function assistantOf({ name, version, definition }: Agent): Record<(typeof FIELDS)[number], unknown> {
  return {
    assistant_id: name,
    graph_id: name,
    name,
    description: definition.description ?? null,
    version,
    config: {},
    context: {},
    metadata: METADATA,
    created_at: LOADED_AT,
    updated_at: LOADED_AT,
  };
}

export const assistantRoutes = [
  endpoint({
    method: 'post',
    path: '/assistants/search',
    needs: 'read',
    body: options({
      graph_id: z.string().optional(),
      name: z.string().default(''),
      metadata: z.record(z.string(), z.unknown()).default({}),
      limit: limit(1000),
      offset,
      // All have the same times, so every order is by name.
      sort_by: z.enum(['assistant_id', 'graph_id', 'name', 'created_at', 'updated_at']).optional(),
      sort_order: z.enum(['asc', 'desc']).optional(),
      select: z.array(z.enum(FIELDS)).optional(),
    }),
    async handle({ runtime: { agents }, body, response }) {
      const hasMetadata = Object.entries(body.metadata).every(([key, value]) => METADATA[key] === value);
      const names = [...new Set(agents.all.flatMap(({ name, isInternal }) => (isInternal ? [] : name)))]
        .filter((name) => hasMetadata && name === (body.graph_id ?? name))
        .filter((name) => name.toLowerCase().includes(body.name.toLowerCase()))
        .toSorted();
      const end = body.offset + body.limit;
      if (end < names.length) response.set('x-pagination-next', String(end));
      return (body.sort_order === 'desc' ? names.toReversed() : names)
        .slice(body.offset, end)
        .map((name) => selected(assistantOf(agents.latest(name)), body.select));
    },
  }),
  endpoint({
    method: 'get',
    path: '/assistants/:name',
    needs: 'read',
    handle: async ({ runtime, params }) => assistantOf(runtime.agents.latest(params.name)),
  }),
  endpoint({
    method: 'get',
    path: '/assistants/:name/graph',
    needs: 'read',
    query: options({ xray: unsupported('GET /v1/agents has the diagrams of nested graphs.') }),
    async handle({ runtime, params }) {
      const { nodes, edges } = diagramOf(runtime.agents.latest(params.name).graph);
      return {
        nodes: nodes.map(({ name }) => ({ id: name, name, type: 'runnable', data: { name } })),
        edges: edges.map(({ from, to, kind, label }) => ({
          source: from,
          target: to,
          data: label,
          conditional: kind !== 'edge' && kind !== 'join',
        })),
      };
    },
  }),
];
