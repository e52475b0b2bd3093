import type { Response } from 'express';
import { z } from 'zod';
import { submissionSchema } from '../../engine/run-requests.ts';
import { findRun } from '../../runtime/access/ownership.ts';
import { answerInterrupt, answerSchema } from '../../runtime/interrupts/answer-interrupt.ts';
import { pageOf } from '../../runtime/requests/paging.ts';
import { values } from '../../runtime/requests/shared-schemas.ts';
import { cancel } from '../../runtime/runs/cancel-run.ts';
import { cancelTree } from '../../runtime/runs/cancel-tree.ts';
import { forkRun, forkSchema } from '../../runtime/runs/fork-run.ts';
import { retryRun } from '../../runtime/runs/retry-run.ts';
import { submitRun } from '../../runtime/runs/submit-run.ts';
import {
  listedRunSchema,
  listRuns,
  readRun,
  runQuerySchema,
  runSchema,
  type RunView,
} from '../../runtime/runs/view.ts';
import { isAtRest, waitForNewRun, waitForRun } from '../../runtime/runs/wait-for-run.ts';
import { listSteps, stateBefore, stepFilterSchema, stepSchema } from '../../runtime/steps/view.ts';
import { requireUserMessages, listedRunForUser, runForUser } from '../end-user-views.ts';
import { idempotencyHeaders, route, type RouteContext } from '../route.ts';

const waiting = z.strictObject({
  wait: z.coerce
    .number()
    .min(0)
    .max(120)
    .optional()
    .describe('Seconds to wait for the run to be neither queued nor running.'),
});

/** What the routes that end in `runAfterWait` declare alike. */
export const answersWithRun = { query: waiting, result: runSchema, statuses: [200, 202] };

/** With `wait`, the HTTP status is 200 if the run has ended or waits, and 202 if it is still queued or running. */
export async function runAfterWait(
  context: RouteContext<never, z.infer<typeof waiting>>,
  id: string,
): Promise<RunView> {
  const { runtime, caller, query, response } = context;
  if (query.wait === undefined) return readRun(runtime, caller, id);
  return withStatus(response, await waitForRun(runtime, caller, id, query.wait * 1000, context.signal));
}

function withStatus(response: Response, run: RunView): RunView {
  response.status(isAtRest(run) ? 200 : 202);
  return run;
}

export const runRoutes = [
  route({
    method: 'post',
    path: '/v1/runs',
    name: 'submitRun',
    summary: 'Submit a run.',
    needs: 'submit',
    ...answersWithRun,
    headers: idempotencyHeaders,
    body: submissionSchema,
    forUser: runForUser,
    statuses: [202, 200],
    async handle(context) {
      const { runtime, limits, caller, query, body, headers, response } = context;
      if (caller.role === 'user') requireUserMessages(runtime, body);
      await limits.admitRun(caller);
      async function submit(newId?: string): Promise<string> {
        const id = await submitRun(runtime, caller, body, { id: newId, idempotencyKey: headers['idempotency-key'] });
        response.location(`/v1/runs/${id}`);
        return id;
      }
      if (query.wait === undefined) return readRun(runtime, caller, await submit());
      return withStatus(response, await waitForNewRun(runtime, caller, submit, query.wait * 1000, context.signal));
    },
  }),
  route({
    method: 'get',
    path: '/v1/runs',
    name: 'listRuns',
    summary: 'List runs, newest first.',
    needs: 'read',
    query: runQuerySchema,
    result: pageOf(listedRunSchema),
    forUser: (page) => ({ ...page, data: page.data.map(listedRunForUser) }),
    handle: ({ runtime, caller, query }) => listRuns(runtime, caller, query),
  }),
  route({
    method: 'get',
    path: '/v1/runs/:id',
    name: 'getRun',
    summary: 'Read a run.',
    needs: 'read',
    ...answersWithRun,
    forUser: runForUser,
    handle: (context) => runAfterWait(context, context.params.id),
  }),
  route({
    method: 'get',
    path: '/v1/runs/:id/steps',
    name: 'listSteps',
    summary: "List a run's steps in order, with their updates and calls.",
    needs: 'read',
    query: stepFilterSchema,
    result: pageOf(stepSchema),
    handle: ({ runtime, caller, params, query }) => listSteps(runtime, caller, params.id, query),
  }),
  route({
    method: 'get',
    path: '/v1/runs/:id/steps/:stepId/state',
    name: 'getStateBeforeStep',
    summary: 'Read the state at the checkpoint before a step.',
    needs: 'read',
    result: z.object({ state: values }),
    handle: async ({ runtime, caller, params }) => ({
      state: await stateBefore(runtime, caller, params.id, params.stepId),
    }),
  }),
  route({
    method: 'post',
    path: '/v1/runs/:id/resume',
    name: 'resumeRun',
    summary: 'Answer one of the questions in `interrupts`.',
    needs: 'answer',
    actsOn: 'run',
    ...answersWithRun,
    body: answerSchema,
    forUser: runForUser,
    async handle(context) {
      const { runtime, caller, params, body } = context;
      await answerInterrupt(runtime, caller, params.id, body);
      return runAfterWait(context, params.id);
    },
  }),
  route({
    method: 'post',
    path: '/v1/runs/:id/cancel',
    name: 'cancelRun',
    summary: 'Cancel a run. An effect that it has started is first seen through.',
    needs: 'submit',
    actsOn: 'run',
    ...answersWithRun,
    forUser: runForUser,
    async handle(context) {
      const { runtime, caller, params } = context;
      await cancel(runtime, caller, params.id);
      return runAfterWait(context, params.id);
    },
  }),
  route({
    method: 'post',
    path: '/v1/runs/:id/cancel-tree',
    name: 'cancelRunTree',
    summary: 'Cancel a run, the runs that it started, and so on from those. The run itself may have ended.',
    needs: 'submit',
    actsOn: 'run',
    result: z.object({ cancelled: z.int().describe('How many runs of the tree were found that had not ended.') }),
    handle: async ({ runtime, caller, params }) => ({ cancelled: await cancelTree(runtime, caller, params.id) }),
  }),
  route({
    method: 'post',
    path: '/v1/runs/:id/retry',
    name: 'retryRun',
    summary: 'Take a failed run on from its failed step, with the same idempotency keys.',
    needs: 'submit',
    actsOn: 'run',
    ...answersWithRun,
    async handle(context) {
      const { runtime, caller, params } = context;
      const { id } = await findRun(runtime.db, caller, params.id);
      await runtime.writer.transaction('run.retry', (write) => retryRun(write, id, caller.actor));
      return runAfterWait(context, id);
    },
  }),
  route({
    method: 'post',
    path: '/v1/runs/:id/fork',
    name: 'forkRun',
    summary: 'Start a run on a new thread from the checkpoint before a step. Each of its effects needs an approval.',
    needs: 'administer',
    ...answersWithRun,
    headers: idempotencyHeaders,
    body: forkSchema,
    statuses: [202, 200],
    async handle(context) {
      const { runtime, caller, params, body, headers } = context;
      return runAfterWait(context, await forkRun(runtime, caller, params.id, body, headers['idempotency-key']));
    },
  }),
];
