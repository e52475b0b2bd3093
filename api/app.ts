import cors from 'cors';
import { Router, type Express } from 'express';
import type { Agent } from '../sdk/agent.ts';
import { AI_SDK_PATH, chatRoute } from './ai-sdk/route.ts';
import { companySignInRoutes } from './auth/company-sign-in.ts';
import { permissionsOf } from './auth/principal.ts';
import { signInRoutes } from './auth/sign-in.ts';
import { BOARD_PATH, bullBoard } from './bull-board.ts';
import { dashboardRoutes } from './dashboard.ts';
import { langGraphApi } from './langgraph/index.ts';
import { MCP_PATH, mcpApi } from './mcp/route.ts';
import { openApiDocument } from './openapi.ts';
import { mount, nameAllowedMethods, type RouteDependencies } from './route.ts';
import { allRoutes } from './routes/index.ts';
import type { Installation } from './routes/me.ts';
import { noSuchRoute, serve } from './server.ts';
import { swaggerUiRoutes } from './swagger-ui.ts';

export function createApi(dependencies: RouteDependencies, installation: Installation, corsOrigins: string[]): Express {
  const { runtime, credentials } = dependencies;
  runtime.signals.connect();
  const routes = allRoutes(installation);
  const documentWith = (agents: readonly Agent[]): object => openApiDocument(routes, installation.version, agents);
  const keysDocument = documentWith(runtime.agents.all);
  // Only a key may learn the names of the agents that are closed to end users.
  const publicDocument = documentWith(runtime.agents.all.filter(({ definition }) => definition.endUsers));
  // Credentials are never allowed, so a page of another origin can use a key or a token, but never a session.
  const allowOrigins = cors({
    origin: corsOrigins.length > 0 && (corsOrigins.includes('*') ? '*' : corsOrigins),
    exposedHeaders: [
      'location',
      'content-location',
      'retry-after',
      'x-pagination-next',
      'x-vercel-ai-ui-message-stream',
    ],
    maxAge: 600,
  });
  const declared = Router().use(['/v1', '/langgraph', AI_SDK_PATH, MCP_PATH, '/openapi.json'], allowOrigins);
  for (const route of [...routes, chatRoute]) mount(declared, route, dependencies);
  nameAllowedMethods(declared, [...routes, chatRoute]);

  return serve(
    dependencies,
    declared
      .use('/v1', noSuchRoute)
      .use(langGraphApi(dependencies, installation))
      .use(mcpApi(dependencies))
      .get('/openapi.json', async (request, response) => {
        const reader = await credentials.authenticate(request).catch(() => undefined);
        const hasKey = reader && permissionsOf(reader).includes('read');
        response.set('cache-control', 'no-store').json(hasKey ? keysDocument : publicDocument);
      })
      .use('/docs', swaggerUiRoutes())
      .use(signInRoutes(credentials), companySignInRoutes(runtime, credentials))
      .use(BOARD_PATH, bullBoard(runtime, credentials)),
    dashboardRoutes(),
  );
}
