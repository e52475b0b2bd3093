import express, { Router, type Express, type RequestHandler } from 'express';
import helmet from 'helmet';
import { Refusal } from '../runtime/requests/refusal.ts';
import { healthRoutes } from './health.ts';
import { answerProblems } from './problem.ts';
import { mount, type RouteDependencies } from './route.ts';
import { metricsRoute } from './routes/metrics.ts';

export const noSuchRoute: RequestHandler = ({ method, baseUrl, path }, response) => {
  const allowed = response.getHeader('allow');
  if (allowed)
    throw new Refusal(
      'unsupported',
      'METHOD_NOT_ALLOWED',
      `${baseUrl}${path} takes ${String(allowed)}, not ${method}.`,
    );
  throw new Refusal('missing', 'NOT_FOUND', `There is no route ${method} ${baseUrl}${path}. See /openapi.json.`);
};

/** What a process that is only a worker serves. */
export function createWorkerApi(dependencies: RouteDependencies): Express {
  const declared = Router();
  mount(declared, metricsRoute('worker'), dependencies);
  return serve(dependencies, declared);
}

/** Puts routes between what every process serves: security headers and health checks first, and errors last. */
export function serve(dependencies: RouteDependencies, ...routers: Router[]): Express {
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
    .use(headers, healthRoutes(dependencies), ...routers, noSuchRoute)
    .use(answerProblems(dependencies.runtime.log));
}
