import { z } from 'zod';
import { findRun, findThread, type RunRow } from '../../runtime/access/ownership.ts';
import { MAX_PAGE } from '../../runtime/requests/paging.ts';
import { invalid, notFound } from '../../runtime/requests/refusal.ts';
import { cancel } from '../../runtime/runs/cancel-run.ts';
import { progressAt } from '../../runtime/runs/progress.ts';
import { listRuns, readRun } from '../../runtime/runs/view.ts';
import { idempotencyHeaders, type RouteContext, type Route } from '../route.ts';
import { seqOf } from './checkpoint-ids.ts';
import { endpoint } from './endpoint.ts';
import { awaitRun, pathOf, streamRun } from './follow-run.ts';
import { lastEventId, MODES, modesOption } from './frames.ts';
import { flag, limit, listOf, offset, options, selected } from './options.ts';
import { RUN_STATUSES, Presenter, type LangGraphRun } from './presenter.ts';
import { requireSubmit, runRequest, startRun, type RunContext, type Started } from './start-run.ts';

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

async function runOnThread({ runtime, caller, params }: RouteContext<'id'>): Promise<RunRow> {
  const run = await findRun(runtime.db, caller, params.id);
  const { threadId = run.threadId } = params as { threadId?: string };
  if (run.threadId !== threadId.toLowerCase()) throw notFound('run');
  return run;
}

async function showRun(context: RouteContext, { id }: RunRow): Promise<LangGraphRun> {
  return new Presenter(context).run(await readRun(context.runtime, context.caller, id));
}

/** `base` is a thread's path, or nothing for a run that gets a thread of its own. */
function startingRoutes(base: '' | '/threads/:threadId'): Route[] {
  // Answering a question needs only `answer`. `startRun` also requires `submit` for a new run.
  const starting = {
    method: 'post',
    needs: 'answer',
    isForUsers: true,
    body: runRequest,
    headers: idempotencyHeaders,
  } as const;
  async function start(context: RunContext): Promise<Started & { cancelsOnDisconnect: boolean }> {
    const started = await startRun(context, (context.params as { threadId?: string }).threadId);
    context.response.set('content-location', pathOf(started.run));
    return { ...started, cancelsOnDisconnect: context.body.on_disconnect === 'cancel' };
  }
  return [
    endpoint({
      ...starting,
      path: `${base}/runs`,
      async handle(context) {
        if (context.body.on_disconnect === 'cancel')
          throw invalid('on_disconnect: a background run has no connection.');
        return showRun(context, (await start(context)).run);
      },
    }),
    endpoint({
      ...starting,
      path: `${base}/runs/wait`,
      writes: true,
      async handle(context) {
        context.limits.admitStream(context.caller, context.response);
        await awaitRun(context, await start(context));
      },
    }),
    endpoint({
      ...starting,
      path: `${base}/runs/stream`,
      writes: true,
      async handle(context) {
        const { limits, caller, body, response } = context;
        limits.admitStream(caller, response);
        const modes = body.stream_mode?.length ? body.stream_mode : (['values'] as const);
        await streamRun(context, { ...(await start(context)), modes });
      },
    }),
  ];
}

async function join(
  context: RouteContext<'id', { cancel_on_disconnect: boolean }>,
): Promise<{ run: RunRow; cancelsOnDisconnect: boolean }> {
  const cancelsOnDisconnect = context.query.cancel_on_disconnect;
  if (cancelsOnDisconnect) requireSubmit(context);
  const run = await runOnThread(context);
  context.limits.admitStream(context.caller, context.response);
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
    async handle(context) {
      const { runtime, query, headers } = context;
      const joined = await join(context);
      const seq = seqOf(joined.run.threadId, query.checkpoint_id);
      const from = headers['last-event-id'] ?? (seq ? await progressAt(runtime.db, joined.run.id, seq) : undefined);
      await streamRun(context, { ...joined, from, modes: query.stream_mode?.length ? query.stream_mode : MODES });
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
      const presenter = new Presenter({ runtime, caller });
      const end = query.offset + query.limit;
      const runs: LangGraphRun[] = [];
      for (let cursor: string | null | undefined; cursor !== null && runs.length < end;) {
        const page = await listRuns(runtime, caller, { threadId, cursor, limit: MAX_PAGE });
        runs.push(
          ...page.data.map((run) => presenter.run(run)).filter(({ status }) => status === (query.status ?? status)),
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
    handle: async (context) => showRun(context, await runOnThread(context)),
  }),
  endpoint({
    method: 'get',
    path: '/threads/:threadId/runs/:id/join',
    needs: 'read',
    isForUsers: true,
    writes: true,
    query: options({ cancel_on_disconnect: flag }),
    handle: async (context) => awaitRun(context, await join(context)),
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
    async handle(context) {
      const { runtime, caller, query, response } = context;
      const run = await runOnThread(context);
      await cancel(runtime, caller, run.id);
      if (query.wait) await awaitRun(context, { run, cancelsOnDisconnect: false });
      else response.status(204).end();
    },
  }),
];
