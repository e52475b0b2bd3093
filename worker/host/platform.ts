import type { Platform } from '../../engine/journal.ts';
import { traceparentOf } from '../../engine/spans.ts';
import type { JsonObject } from '../../graph/json.ts';
import { findRun, findThread, type Caller } from '../../runtime/access/ownership.ts';
import type { Write } from '../../runtime/db/database.ts';
import { openHandoff } from '../../runtime/handoffs/open-and-release.ts';
import { correctPayment } from '../../runtime/ledger/correct-payment.ts';
import { Refusal } from '../../runtime/requests/refusal.ts';
import { cancelRun } from '../../runtime/runs/end-run.ts';
import { forkHasActedFor } from '../../runtime/runs/fork-reach.ts';
import { lockRun } from '../../runtime/runs/lock-run.ts';
import { submitRun, type Origin } from '../../runtime/runs/submit-run.ts';
import { readRun, readRuns, type RunView } from '../../runtime/runs/view.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { lockStep, StepLost } from '../../runtime/steps/claims.ts';
import { postMessage } from '../../runtime/threads/post-message.ts';
import type { RunSummary } from '../../sdk/runs.ts';
import type { Claim } from '../step/claim.ts';
import { Watches } from './watches.ts';

/** What a step may do to the other runs and threads of its user. */
export function platformFor(runtime: Runtime, claim: Claim): Platform {
  const { step } = claim;
  const { db, writer } = runtime;
  const { tenant, userId, runId, threadId, isFork, restoredFrom } = step;
  const traceparent = traceparentOf() ?? step.traceparent;
  const caller: Caller = { tenant, userId, traceparent, actor: `run:${runId}` };
  const origin = (callId: string): Origin => ({
    idempotencyKey: callId,
    parent: { runId, threadId },
    isFork,
    restoredFrom,
    fence,
  });

  // Made on first use, since most steps wait for nothing.
  let made: Watches | undefined;
  const watches = (): Watches => (made ??= new Watches(runtime, claim));

  /** A run that has been cancelled starts, says and cancels nothing more. */
  async function fence(write: Write): Promise<void> {
    if ((await lockStep(write, claim)).isSettling) throw new StepLost();
  }

  /** Both runs come before any step in the order of locks, and the lower id first, since two may act on each other. */
  async function lockWith(write: Write, otherId: string): Promise<void> {
    for (const each of [runId, otherId].toSorted()) await lockRun(write, each);
    await fence(write);
  }

  /** No approval covers these calls, so a fork may use them only on what a fork made. */
  async function keepForkApart(id: string | undefined): Promise<void> {
    if (!isFork || id === undefined) return;
    const thread = await findThread(db, caller, id);
    if (await db.run.count({ where: { threadId: thread.id, turn: 1, isFork: true } })) return;
    throw new Refusal('forbidden', 'FORK_ISOLATED', 'A fork cannot act on the runs and threads outside it.');
  }

  const platform: Platform = {
    async startRun(id, submission) {
      await keepForkApart(submission.threadId);
      const threadKey =
        isFork && submission.threadKey ? `fork ${threadId} ${submission.threadKey}` : submission.threadKey;
      return { id: await submitRun(runtime, caller, { ...submission, threadKey }, origin(id)) };
    },
    getRun: (id) => readRun(runtime, caller, id).then(summaryOf, nullIfMissing),
    listRuns: async (filter) => (await readRuns(runtime, caller, filter)).map(summaryOf),
    async cancelRun(id) {
      const run = await findRun(db, caller, id);
      await keepForkApart(run.threadId);
      return {
        stopped: await writer.transaction('run.cancel', async (write) => {
          await lockWith(write, run.id);
          return cancelRun(write, run.id, caller.actor, { unlessSent: true });
        }),
      };
    },
    async postMessage(id, message) {
      const isNews = isFork && (await forkHasActedFor(db, runId, (await findThread(db, caller, message.threadId)).id));
      if (!isNews) await keepForkApart(message.threadId);
      await postMessage(runtime, caller, message, origin(id));
    },
    async reportPayment(report) {
      const run = await findRun(db, caller, report.runId);
      await keepForkApart(run.threadId);
      await writer.transaction('effect.resolve', async (write) => {
        await lockWith(write, run.id);
        await correctPayment(write, caller, { ...report, runId: run.id });
      });
    },
    handOff: (id, request) =>
      writer.transaction('handoff.open', async (write) => {
        await lockRun(write, runId);
        await fence(write);
        return openHandoff(write, id, runId, request, `node:${step.node}`);
      }),
    watchEvent: (id, topic) => watches().watchEvent(id, topic),
    takeEvent: (id, topic) => watches().takeEvent(id, topic),
    async watchRun(id, awaitedId) {
      const ended = await watches().watchRun(id, awaitedId);
      return ended && { run: summaryOf(ended), at: Date.parse(ended.finishedAt ?? '') };
    },
  };
  // Each is safe to repeat, so an outage is waited out and the step keeps what it has in hand.
  return {
    startRun: (id, submission) => claim.write(() => platform.startRun(id, submission)),
    getRun: (id) => claim.write(() => platform.getRun(id)),
    listRuns: (filter) => claim.write(() => platform.listRuns(filter)),
    cancelRun: (id) => claim.write(() => platform.cancelRun(id)),
    postMessage: (id, message) => claim.write(() => platform.postMessage(id, message)),
    reportPayment: (report) => claim.write(() => platform.reportPayment(report)),
    handOff: (id, request) => claim.write(() => platform.handOff(id, request)),
    watchEvent: (id, topic) => claim.write(() => platform.watchEvent(id, topic)),
    takeEvent: (id, topic) => claim.write(() => platform.takeEvent(id, topic)),
    watchRun: (id, awaitedId) => claim.write(() => platform.watchRun(id, awaitedId)),
  };
}

function nullIfMissing(error: unknown): null {
  if (error instanceof Refusal && error.kind === 'missing') return null;
  throw error;
}

function summaryOf({ id, agent, threadId, status, reply, error, undo, ...run }: RunView): RunSummary {
  return {
    id,
    agent,
    threadId,
    status,
    reply,
    error,
    undo,
    waitingFor: run.waitingFor.map(({ kind }) => kind),
    input: run.input as JsonObject,
    output: run.output as JsonObject,
    effects: run.effects.map(({ id: _id, ...effect }) => effect as RunSummary['effects'][number]),
  };
}
