import { z } from 'zod';
import type { JsonObject } from '../graph/json.ts';
import { postMessage } from '../runtime/operations/post-message.ts';
import { submissionSchema, submitRun, type Origin } from '../runtime/operations/submit.ts';
import { parseRequest, Refusal } from '../runtime/refusal.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { findRun, type Caller } from '../runtime/scope.ts';
import { cancelRun } from '../runtime/store/end-run.ts';
import { openHandoff } from '../runtime/store/handoffs.ts';
import type { ReadyStep } from '../runtime/store/load-steps.ts';
import { columnText, threadKeyText } from '../runtime/text.ts';
import { MAX_PAGE } from '../runtime/views/page.ts';
import { readRun, readRuns, type RunView } from '../runtime/views/runs.ts';
import type { Platform, RunSummary } from '../sdk/journal.ts';
import { traceparentOf } from '../sdk/step/spans.ts';

const filterSchema = z.strictObject({
  agent: columnText(256).optional(),
  threadKey: threadKeyText.optional(),
  live: z.boolean().optional(),
  limit: z.int().min(1).max(MAX_PAGE).default(20),
});
const handoffSchema = z.strictObject({ reason: z.string(), summary: z.string() });

/** What a step may do to the other runs and threads of its user. */
export function platformFor(runtime: Runtime, step: ReadyStep): Platform {
  const { db, writer } = runtime;
  const { tenant, userId, runId, threadId, isFork } = step;
  const traceparent = traceparentOf() ?? step.traceparent;
  const caller: Caller = { tenant, userId, traceparent, actor: `run:${runId}` };
  const origin = (callId: string): Origin => ({ idempotencyKey: callId, parent: { runId, threadId }, isFork });
  return {
    startRun: async (id, request) => ({
      id: await submitRun(runtime, caller, parseRequest(submissionSchema, request), origin(id)),
    }),
    getRun: (id) => readRun(runtime, caller, id).then(summaryOf, nullIfMissing),
    listRuns: async (filter) => (await readRuns(runtime, caller, parseRequest(filterSchema, filter))).map(summaryOf),
    async cancelRun(id) {
      const run = await findRun(db, caller, id);
      return {
        stopped: await writer.transaction('run.cancel', (write) =>
          cancelRun(write, run.id, caller.actor, { unlessSent: true }),
        ),
      };
    },
    postMessage: (id, message) => postMessage(runtime, caller, message, origin(id)),
    handOff: (id, request) =>
      writer.transaction('handoff.open', (write) =>
        openHandoff(write, id, runId, parseRequest(handoffSchema, request), `node:${step.node}`),
      ),
  };
}

function nullIfMissing(error: unknown): null {
  if (error instanceof Refusal && error.kind === 'missing') return null;
  throw error;
}

function summaryOf({ id, agent, threadId, status, error, ...run }: RunView): RunSummary {
  return {
    id,
    agent,
    threadId,
    status,
    error,
    waitingFor: run.waitingFor.map(({ kind }) => kind),
    input: run.input as JsonObject,
    output: run.output as JsonObject,
    effects: run.effects.map(({ id: _id, ...effect }) => effect as RunSummary['effects'][number]),
  };
}
