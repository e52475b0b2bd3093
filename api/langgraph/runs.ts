import { z } from 'zod';
import { findRun, findThread, type RunRow } from '../../runtime/access/ownership.ts';
import { MAX_PAGE } from '../../runtime/requests/paging.ts';
import { invalid, notFound } from '../../runtime/requests/refusal.ts';
import { cancel } from '../../runtime/runs/cancel-run.ts';
import { progressAt } from '../../runtime/runs/progress.ts';
import { listRuns, readRun } from '../../runtime/runs/view.ts';
import type { Exchange, Route } from '../route.ts';
import { seqOf } from './checkpoint-ids.ts';
import { endpoint } from './endpoint.ts';
import { awaitRun, pathOf, streamRun } from './follow.ts';
import { lastEventId, MODES, modesOption } from './frames.ts';
import { flag, limit, listOf, offset, options, selected } from './options.ts';
import { demandToSubmit, runHeaders, runRequest, startRun, type RunExchange, type Started } from './start-run.ts';
import { RUN_STATUSES, Viewer, type LangGraphRun } from './viewer.ts';

const FIELDS: (keyof LangGraphRun)[] = [
  'run_id',
  'thread_id',
  'assistant_id',
  'status',
  'metadata',
  'multitask_strategy',
  'created_at',
  'updated_at',
];

async function runOnThread({ runtime, caller, params }: Exchange<'id', unknown, unknown, unknown>): Promise<RunRow> {
  const run = await findRun(runtime.db, caller, params.id);
  const { threadId = run.threadId } = params as { threadId?: string };
  if (run.threadId !== threadId.toLowerCase()) throw notFound('run');
  return run;
}

/** `base` is a thread's path, or nothing for a run that gets a thread of its own. */
function startingRoutes(base: '' | '/threads/:threadId'): Route[] {
  // It is `startRun` that asks for more than an answer needs.
  const starting = {
    method: 'post',
    needs: 'answer',
    isForUsers: true,
    body: runRequest,
    headers: runHeaders,
  } as const;
  async function start(exchange: RunExchange): Promise<Started & { cancelsOnDisconnect: boolean }> {
    const started = await startRun(exchange, (exchange.params as { threadId?: string }).threadId);
    exchange.response.set('content-location', pathOf(started.run));
    return { ...started, cancelsOnDisconnect: exchange.body.on_disconnect === 'cancel' };
  }
  return [
    endpoint({
      ...starting,
      path: `${base}/runs`,
      async handle(exchange) {
        const { runtime, caller, body } = exchange;
        if (body.on_disconnect === 'cancel') throw invalid('on_disconnect: a background run has no connection.');
        const { run } = await start(exchange);
        return new Viewer(runtime, caller).run(await readRun(runtime, caller, run.id));
      },
    }),
    endpoint({
      ...starting,
      path: `${base}/runs/wait`,
      writes: true,
      async handle(exchange) {
        exchange.limits.admitStream(exchange.caller, exchange.response);
        await awaitRun(exchange, await start(exchange));
      },
    }),
    endpoint({
      ...starting,
      path: `${base}/runs/stream`,
      writes: true,
      async handle(exchange) {
        const { limits, caller, body, response } = exchange;
        limits.admitStream(caller, response);
        const { from, ...started } = await start(exchange);
        await streamRun(exchange, {
          ...started,
          from,
          modes: body.stream_mode?.length ? body.stream_mode : ['values'],
        });
      },
    }),
  ];
}

async function join(
  exchange: Exchange<'id', { cancel_on_disconnect: boolean }, unknown, unknown>,
): Promise<{ run: RunRow; cancelsOnDisconnect: boolean }> {
  const cancelsOnDisconnect = exchange.query.cancel_on_disconnect;
  if (cancelsOnDisconnect) demandToSubmit(exchange);
  const run = await runOnThread(exchange);
  exchange.limits.admitStream(exchange.caller, exchange.response);
  return { run, cancelsOnDisconnect };
}

function rejoiningRoute(path: '/runs/:id/stream' | '/threads/:threadId/runs/:id/stream'): Route {
  return endpoint({
    method: 'get',
    path,
    needs: 'read',
    isForUsers: true,
    writes: true,
    query: options({
      cancel_on_disconnect: flag,
      stream_mode: modesOption.optional(),
      checkpoint_id: z.string().default(''),
    }),
    headers: z.object({ 'last-event-id': lastEventId.optional() }),
    async handle(exchange) {
      const { runtime, query, headers } = exchange;
      const joined = await join(exchange);
      const seq = seqOf(joined.run.threadId, query.checkpoint_id);
      const from = headers['last-event-id'] ?? (seq ? await progressAt(runtime.db, joined.run.id, seq) : undefined);
      await streamRun(exchange, { ...joined, from, modes: query.stream_mode?.length ? query.stream_mode : MODES });
    },
  });
}

export const runRoutes = [
  ...startingRoutes(''),
  ...startingRoutes('/threads/:threadId'),
  rejoiningRoute('/runs/:id/stream'),
  rejoiningRoute('/threads/:threadId/runs/:id/stream'),
  endpoint({
    method: 'get',
    path: '/threads/:threadId/runs',
    needs: 'read',
    isForUsers: true,
    query: options({
      limit: limit(1000),
      offset,
      status: z.enum(RUN_STATUSES).optional(),
      select: listOf(z.enum(FIELDS)).optional(),
    }),
    async handle({ runtime, caller, params, query }) {
      const { id: threadId } = await findThread(runtime.db, caller, params.threadId);
      const viewer = new Viewer(runtime, caller);
      const end = query.offset + query.limit;
      const runs: LangGraphRun[] = [];
      for (let cursor: string | null | undefined; cursor !== null && runs.length < end;) {
        const page = await listRuns(runtime, caller, { threadId, cursor, limit: MAX_PAGE });
        runs.push(
          ...page.data.map((run) => viewer.run(run)).filter(({ status }) => status === (query.status ?? status)),
        );
        cursor = page.nextCursor;
      }
      return runs.slice(query.offset, end).map((run) => selected(run, query.select));
    },
  }),
  endpoint({
    method: 'get',
    path: '/threads/:threadId/runs/:id',
    needs: 'read',
    isForUsers: true,
    async handle(exchange) {
      const { runtime, caller } = exchange;
      return new Viewer(runtime, caller).run(await readRun(runtime, caller, (await runOnThread(exchange)).id));
    },
  }),
  endpoint({
    method: 'get',
    path: '/threads/:threadId/runs/:id/join',
    needs: 'read',
    isForUsers: true,
    writes: true,
    query: options({ cancel_on_disconnect: flag }),
    handle: async (exchange) => awaitRun(exchange, await join(exchange)),
  }),
  endpoint({
    method: 'post',
    path: '/threads/:threadId/runs/:id/cancel',
    needs: 'submit',
    actsOn: 'run',
    isForUsers: true,
    writes: true,
    query: options({
      wait: flag,
      action: z.literal('interrupt', 'must be "interrupt". Effects cannot be rolled back.').optional(),
    }),
    async handle(exchange) {
      const { runtime, caller, query, response } = exchange;
      const run = await runOnThread(exchange);
      await cancel(runtime, caller, run.id);
      if (query.wait) await awaitRun(exchange, { run, cancelsOnDisconnect: false });
      else response.status(204).end();
    },
  }),
];
