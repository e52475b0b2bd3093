import { Router } from 'express';
import { z } from 'zod';
import { userIdText } from '../../engine/text-fields.ts';
import { offeredTools } from '../../runtime/calls/request-call.ts';
import { Refusal } from '../../runtime/requests/refusal.ts';
import { mount, route, type RouteDependencies } from '../route.ts';

export const MCP_PATH = '/mcp';

const mcpRoute = route({
  method: 'post',
  path: MCP_PATH,
  name: 'mcp',
  summary: "The config's tools, over MCP's streamable HTTP.",
  needs: 'submit',
  query: z.strictObject({ userId: userIdText.optional() }),
  body: z.unknown(),
  result: 'application/json',
  async handle(context) {
    if (offeredTools(context.runtime).length === 0)
      throw new Refusal('missing', 'NOT_FOUND', 'MCP serves the "tools" of the config, and it lists none.');
    const { serveMcp } = await import('./server.ts');
    await serveMcp(context);
  },
});

export function mcpApi(dependencies: RouteDependencies): Router {
  const router = Router();
  mount(router, mcpRoute, dependencies);
  // This is how the protocol says that a server keeps no session and no stream of its own.
  return router.all(MCP_PATH, (_request, response) => void response.set('allow', 'POST').sendStatus(405));
}
