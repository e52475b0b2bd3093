/** The LangGraph Server API, as `@langchain/langgraph-sdk` speaks it, over the same operations and guards as /v1. */
import { Router, type RequestHandler } from 'express';
import { Refusal } from '../../runtime/requests/refusal.ts';
import { mount, type Route, type RouteDependencies } from '../route.ts';
import type { Installation } from '../routes/me.ts';
import { assistantRoutes } from './assistants.ts';
import { endpoint, PREFIX } from './endpoint.ts';
import { runRoutes } from './runs.ts';
import { stateRoutes } from './state-routes.ts';
import { threadRoutes } from './threads.ts';

export function langGraphRoutes({ version }: Pick<Installation, 'version'>): Route[] {
  const info = endpoint({
    method: 'get',
    path: '/info',
    needs: 'read',
    isForUsers: true,
    handle: async () => ({ version, flags: { assistants: true, crons: false, langsmith: false } }),
  });
  return [info, ...assistantRoutes, ...threadRoutes, ...stateRoutes, ...runRoutes];
}

export function langGraphApi(dependencies: RouteDependencies, installation: Installation): Router {
  const router = Router().use(PREFIX, takeApiKey);
  for (const route of langGraphRoutes(installation)) mount(router, route, dependencies);
  return router.use(PREFIX, notServed);
}

/** `Authorization` comes first, since the SDK sends any LangSmith key that it finds in its environment. */
const takeApiKey: RequestHandler = (request, _response, next) => {
  const key = request.get('x-api-key');
  if (key) request.headers.authorization ??= `Bearer ${key}`;
  next();
};

const notServed: RequestHandler = ({ method, path }) => {
  throw new Refusal('missing', 'NOT_FOUND', `Holdpoint does not serve ${method} ${path} of the LangGraph API.`);
};
