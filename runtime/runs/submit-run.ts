import { v7 as uuid } from 'uuid';
import { digestOf } from '../../engine/digest.ts';
import type { Submission } from '../../engine/run-requests.ts';
import type { JsonObject } from '../../graph/json.ts';
import { parseInput, userMessageIn, type Agent } from '../../sdk/agent.ts';
import { Screen } from '../../sdk/guardrails/screen.ts';
import { findRun, findThread, type Caller } from '../access/ownership.ts';
import type { Write } from '../db/database.ts';
import { questionsToUser } from '../interrupts/save-answer.ts';
import { answerScreened, recordingBlocks } from '../interrupts/screen-answer.ts';
import { asRequest, conflict, invalid, notFound } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { startRunSpan } from '../telemetry/tracing.ts';
import { liveRunsBefore } from '../threads/turns.ts';
import { cancelIfTreeIs } from './cancel-tree.ts';
import { cancelRun } from './end-run.ts';
import { keyUse, once } from './idempotency.ts';
import { insertRun, isAlone, threadKeyDigest, type NewRun } from './insert-run.ts';

export interface Origin extends Pick<NewRun, 'parent' | 'isFork' | 'restoredFrom'> {
  /** With a key, runs first in the same transaction, and throws if the sender may no longer send. */
  fence?: (write: Write) => Promise<void>;
  idempotencyKey?: string | undefined;
  /** What a repeat must match, where the submission is not what its sender wrote. */
  sent?: unknown;
  /** Its message was written beforehand, so it answers no question. */
  isScheduled?: boolean;
  /** It is a tool call that an outside agent asked for. */
  isFromGate?: boolean;
  /** The id that the run gets if it is new, by which a caller can tell a repeat. */
  id?: string | undefined;
  /** Runs first in the same transaction. A run that it finds is given in place of a new one. */
  findRepeat?: (write: Write) => Promise<string | undefined>;
}

interface PreparedRun {
  agent: Agent;
  run: NewRun;
  onBusy: Submission['onBusy'];
  /** Its text, if the input is one message from the user. */
  said: string | undefined;
}

/** Accepts a run, and returns its id. A message that a waiting run has asked its user for resumes that run instead. */
export async function submitRun(
  runtime: Runtime,
  caller: Caller,
  submission: Submission,
  origin: Origin = {},
): Promise<string> {
  const { agents } = runtime;
  const agent =
    origin.parent || origin.isFromGate ? agents.latest(submission.agent) : agents.submittable(submission.agent);
  const screen = new Screen(agent, 'input');
  const input = screen.update(asRequest(() => parseInput(agent, submission)));
  const userId = await ownerOf(runtime, caller, submission);
  if (agent.definition.requiresUser && userId === null) throw invalid(`Agent "${agent.name}" needs a "userId".`);

  const { threadId, threadKey, onBusy, priority } = submission;
  const { idempotencyKey: key, sent = submission, id = uuid(), findRepeat } = origin;
  const scopedKey = key === undefined ? undefined : [caller.tenant, userId, key];
  const span = startRunSpan(agent.name, id, caller.traceparent);
  const run: NewRun = {
    ...origin,
    id,
    tenant: caller.tenant,
    agent: agent.name,
    version: agent.version,
    userId,
    threadId,
    threadKey,
    requestedBy: caller.actor,
    input,
    hits: screen.hits,
    metadata: (submission.metadata ?? {}) as JsonObject,
    traceparent: span.traceparent,
    priority,
    // Submitted again after a restore, the run pays under the same keys. A child's key is one that nothing else can have.
    keySeed: scopedKey && digestOf(origin.parent ? scopedKey : [scopedKey, sent]),
  };
  // Such a run can share a statement. If its key has been used, the longer way below says for what.
  if (isAlone(run) && !origin.fence) {
    const stored = await runtime.insertLoneRun({ ...run, once: scopedKey && keyUse(scopedKey, sent) });
    if (stored) {
      span.accepted(stored.threadId);
      return id;
    }
  }

  const prepared = {
    agent,
    run,
    onBusy,
    said: origin.parent || origin.isScheduled || onBusy === 'replace' ? undefined : userMessageIn(agent, input),
  };
  const isPlain = key === undefined && !findRepeat && onBusy !== 'reject' && prepared.said === undefined;
  let storedOn: string | undefined;
  const store = (write: Write): Promise<string> =>
    once(write, scopedKey, sent, async () => {
      await origin.fence?.(write);
      const repeated = await findRepeat?.(write);
      if (repeated) return repeated;
      const accepted = await accept(write, prepared);
      storedOn = accepted.storedOn;
      return accepted.runId;
    });
  const { writer } = runtime;
  const runId = await (isPlain
    ? writer.statement('run.submit', store)
    : recordingBlocks(writer, writer.transaction('run.submit', store)));
  if (storedOn) span.accepted(storedOn);
  if (onBusy === 'replace') await cancelEarlierRuns(runtime, caller, runId);
  return runId;
}

async function ownerOf(
  { db }: Runtime,
  caller: Caller,
  { agent, userId, threadId }: Submission,
): Promise<string | null> {
  if (caller.userId !== undefined && (userId ?? caller.userId) !== caller.userId) throw notFound('user');
  const named = caller.userId === undefined ? (userId ?? undefined) : caller.userId;
  if (threadId === undefined) return named ?? null;
  const thread = await findThread(db, caller, threadId);
  const owner = thread.userId ?? (thread.turns === 0 ? (named ?? null) : null);
  if ((named ?? owner) !== owner) throw notFound('thread');
  if ((thread.agent ?? agent) !== agent) throw notFound(`thread of agent "${agent}"`);
  return owner;
}

/** `storedOn` is the thread of the run, if it is a new one. */
async function accept(write: Write, prepared: PreparedRun): Promise<{ runId: string; storedOn?: string }> {
  const { run, onBusy, said } = prepared;
  const resumed = said === undefined ? undefined : await answerWith(write, prepared, said);
  if (resumed) return { runId: resumed };
  const { threadId, turn } = await insertRun(write, run);
  if (onBusy === 'reject' && (await liveRunsBefore(write.sql, threadId, turn)).length > 0) {
    throw conflict('THREAD_BUSY', 'The thread has a run that has not ended.');
  }
  if (run.parent) await cancelIfTreeIs(write, run.id);
  return { runId: run.id, storedOn: threadId };
}

/** Returns the run whose question this answered, if there was one. */
async function answerWith(write: Write, { agent, run }: PreparedRun, text: string): Promise<string | undefined> {
  const keyDigest = threadKeyDigest(run);
  const threadId = keyDigest
    ? (await write.sql.thread.findUnique({ where: { keyDigest }, select: { id: true } }))?.id
    : run.threadId;
  for (const { id, runId } of threadId ? await questionsToUser(write.sql, threadId) : []) {
    const author = { tenant: run.tenant, runId, actor: run.requestedBy };
    const given = { ...author, agent, interruptId: id, value: text, hits: run.hits };
    if (await answerScreened(write, given)) return runId;
  }
  return undefined;
}

/** The latest goes first, so that no run starts only to be cancelled. */
export async function cancelEarlierRuns({ db, writer }: Runtime, caller: Caller, runId: string): Promise<void> {
  const { threadId, turn } = await findRun(db, caller, runId);
  for (const id of await liveRunsBefore(db, threadId, turn)) {
    await writer.transaction('run.cancel', (write) => cancelRun(write, id, caller.actor));
  }
}
