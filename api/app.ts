import express, { Router, type Express, type RequestHandler } from 'express';
import helmet from 'helmet';
import { Refusal } from '../runtime/refusal.ts';
import { signInRoutes } from './auth/sign-in.ts';
import { BOARD_PATH, bullBoard } from './bull-board.ts';
import { dashboardRoutes } from './dashboard.ts';
import { healthRoutes } from './health.ts';
import { openApiDocument } from './openapi.ts';
import { answerProblems } from './problem.ts';
import { mount, type Serving } from './route.ts';
import { allRoutes } from './routes/index.ts';
import type { Installation } from './routes/me.ts';
import { metricsRoute } from './routes/metrics.ts';

const noSuchRoute: RequestHandler = ({ method, baseUrl, path }) => {
  throw new Refusal('missing', 'NOT_FOUND', `There is no route ${method} ${baseUrl}${path}. See /openapi.json.`);
};

export function createApi(serving: Serving, installation: Installation): Express {
  const { runtime, credentials } = serving;
  runtime.signals.connect();
  const routes = allRoutes(installation);
  const document = openApiDocument(routes, installation.version);
  const declared = Router();
  for (const route of routes) mount(declared, route, serving);

  return serve(
    serving,
    declared
      .use('/v1', noSuchRoute)
      .get('/openapi.json', (_request, response) => void response.json(document))
      .use(signInRoutes(credentials))
      .use(BOARD_PATH, bullBoard(runtime, credentials)),
    dashboardRoutes(),
  );
}

/** What a process that is only a worker serves. */
export function createWorkerApi(serving: Serving): Express {
  const declared = Router();
  mount(declared, metricsRoute('worker'), serving);
  return serve(serving, declared);
}

function serve({ runtime, closing }: Serving, ...routers: Router[]): Express {
  // Whether to insist on HTTPS is for the proxy that provides it to say.
  const headers = helmet({
    strictTransportSecurity: false,
    referrerPolicy: { policy: 'same-origin' },
    contentSecurityPolicy: {
      directives: {
        upgradeInsecureRequests: null,
        fontSrc: ["'self'", 'data:'],
        styleSrc: ["'self'", "'unsafe-inline'"],
      },
    },
  });
  return express()
    .disable('etag')
    .use(headers, healthRoutes(runtime, closing), ...routers, noSuchRoute)
    .use(answerProblems(runtime.log));
}
