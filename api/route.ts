import type { Request, Response, Router } from 'express';
import { z } from 'zod';
import type { Caller } from '../runtime/access/ownership.ts';
import { answerOnce } from '../runtime/requests/receipts.ts';
import { parseRequest } from '../runtime/requests/refusal.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { runSpanOf, type PartOfRun } from '../runtime/telemetry/run-span.ts';
import type { Credentials } from './auth/credentials.ts';
import { requirePermission, type Permission, type Principal } from './auth/principal.ts';
import { readJson } from './body.ts';
import type { Limits } from './limits.ts';
import { traceRequest } from './trace-request.ts';

type ParamsOf<Path extends string> = Path extends `${string}:${infer Name}/${infer Rest}`
  ? Name | ParamsOf<Rest>
  : Path extends `${string}:${infer Name}`
    ? Name
    : never;

export interface RouteContext<Params extends string = never, Query = unknown, Body = unknown, Headers = unknown> {
  runtime: Runtime;
  limits: Limits;
  caller: Caller & Principal;
  params: Record<Params, string>;
  query: Query;
  body: Body;
  headers: Headers;
  response: Response;
  /** Fires when the client has gone, its key is no longer valid, or the server is closing. */
  signal: AbortSignal;
}

/** The one declaration of a route: it guards it, validates it, and describes it in the OpenAPI document. */
export interface Route<
  Path extends string = string,
  Query = unknown,
  Body = unknown,
  Headers = unknown,
  Result = unknown,
> {
  method: 'get' | 'post' | 'patch' | 'delete';
  path: Path;
  /** Names it in generated clients. */
  name: string;
  summary: string;
  needs: Permission;
  /** What `:id` names, where the request moves a run on. Its span then goes into that run's trace. */
  actsOn?: PartOfRun;
  query?: z.ZodType<Query>;
  body?: z.ZodType<Body>;
  /** By their lower-case names. */
  headers?: z.ZodType<Headers>;
  /** A JSON answer's schema, or the media type of one that the handler writes itself. */
  result: z.ZodType<Result> | string;
  /** The first is the default. */
  statuses?: number[];
  /** Opens the route to end users, within their own threads, and says what of the answer they see. */
  forUser?(result: NoInfer<Result>, runtime: Runtime): NoInfer<Result>;
  handle(context: RouteContext<ParamsOf<Path>, Query, Body, Headers>): Promise<NoInfer<Result>>;
}

export function route<const Path extends string, Query, Body, Headers, Result>(
  declared: Route<Path, Query, Body, Headers, Result>,
): Route {
  return declared as Route;
}

export interface RouteDependencies {
  runtime: Runtime;
  credentials: Credentials;
  limits: Limits;
  /** Fires when the server begins to shut down. */
  closing: AbortSignal;
  /** The worker in this process, if it has one. `breakdowns` lists what only a restart would mend. */
  worker: { breakdowns(): string[] } | undefined;
}

export const idempotencyHeaders = z.object({ 'idempotency-key': z.string().min(1).optional() });

/** A write honours an `Idempotency-Key` through a receipt, unless it declares its headers and so sees to that itself. */
export function takesReceipt({ method, headers, result }: Route): boolean {
  return method !== 'get' && headers === undefined && typeof result !== 'string';
}

const NOTHING = z.strictObject({});

export function mount(
  router: Router,
  declared: Route,
  { runtime, credentials, limits, closing }: RouteDependencies,
): void {
  const { method, path, needs, actsOn, result, statuses = [200] } = declared;
  router[method](path, async (request: Request, response: Response) => {
    const stopTimer = runtime.metrics.requests.startTimer({ method: method.toUpperCase(), route: path });
    response.once('close', () => stopTimer({ status: response.headersSent ? response.statusCode : 'none' }));
    const principal = await credentials.authenticate(request);
    await limits.admitRequest(principal);
    const isUser = principal.role === 'user';
    if (!isUser || !declared.forUser) requirePermission(principal, needs);
    const query = parseRequest(declared.query ?? NOTHING, request.query, 'query');
    const headers = declared.headers && parseRequest(declared.headers, request.headers, 'headers');
    const body =
      method === 'post' || method === 'patch'
        ? parseRequest(declared.body ?? NOTHING, await readJson(request, response))
        : undefined;

    response.status(statuses[0] ?? 200).set('cache-control', 'no-store');
    const runSpan = actsOn && (await runSpanOf(runtime.db, principal, actsOn, request.params.id));
    const actor = `${isUser ? 'user' : 'person'}:${principal.name}` as const;
    function signalOfRequest(): AbortSignal {
      credentials.open.endIfRevoked(request, response, principal);
      return whenOver(response, closing);
    }
    const handle = (through: Runtime): Promise<unknown> =>
      traceRequest(request, response, { route: path, runSpan }, (traceparent) =>
        declared.handle(
          Object.assign(new LazySignal(signalOfRequest), {
            runtime: through,
            limits,
            caller: { ...principal, actor, traceparent },
            params: request.params,
            query,
            body,
            headers,
            response,
          }),
        ),
      );
    async function handleOnce(key: string): Promise<unknown> {
      const sender = { tenant: principal.tenant, key, credential: request.get('authorization') };
      const { wait: _wait, ...filters } = request.query;
      const keyed = { ...sender, scope: [actor, method, request.path], body: [filters, body ?? null] };
      const answer = await answerOnce(runtime, keyed, async (through) => ({
        value: await handle(through),
        status: response.statusCode,
      }));
      response.status(answer.status);
      return answer.value;
    }
    const key =
      takesReceipt(declared) && parseRequest(idempotencyHeaders, request.headers, 'headers')['idempotency-key'];
    const value = await (key ? handleOnce(key) : handle(runtime));
    if (typeof result !== 'string') response.json(isUser ? declared.forUser?.(value, runtime) : value);
  });
}

/** Goes after the routes. It gives a request that none of them took the methods that its path has. */
export function nameAllowedMethods(router: Router, routes: Route[]): void {
  // `/runs/cancel` is not `/runs/:id`, so a path with fewer parameters goes first.
  const paths = [...new Set(routes.map(({ path }) => path))].toSorted(
    (a, b) => a.split(':').length - b.split(':').length,
  );
  for (const path of paths) {
    const methods = routes.filter((each) => each.path === path).map(({ method }) => method.toUpperCase());
    router.all(path, (_request, response, next) => {
      if (!response.hasHeader('allow')) response.set('allow', methods.join(', '));
      next();
    });
  }
}

/** A class, since V8 keeps the getter of an object literal, and so the whole request, until its next full collection. */
class LazySignal {
  constructor(private readonly open: () => AbortSignal) {}

  get signal(): AbortSignal {
    return this.open();
  }
}

/** One shared reason. `abort()` with none builds an exception and its stack trace for every request. */
const REQUEST_OVER = new DOMException('The request is over.', 'AbortError');

function whenOver(response: Response, closing: AbortSignal): AbortSignal {
  const over = new AbortController();
  const abort = (): void => over.abort(REQUEST_OVER);
  if (closing.aborted || response.closed) abort();
  else {
    closing.addEventListener('abort', abort);
    response.once('close', () => {
      closing.removeEventListener('abort', abort);
      abort();
    });
  }
  return over.signal;
}
