/** A request for a run either submits one, or answers the one that waits on the thread. */
import { z } from 'zod';
import { sentObject, userIdText } from '../../engine/text-fields.ts';
import { isPlainObject } from '../../graph/json.ts';
import { findRun, type RunRow } from '../../runtime/access/ownership.ts';
import { answerInterrupt } from '../../runtime/interrupts/answer-interrupt.ts';
import { conflict, invalid, notFound, parseRequest } from '../../runtime/requests/refusal.ts';
import { runOfKey } from '../../runtime/runs/idempotency.ts';
import type { Progress } from '../../runtime/runs/progress.ts';
import { cancelEarlierRuns, submitRun } from '../../runtime/runs/submit-run.ts';
import { readRun } from '../../runtime/runs/view.ts';
import { lastCheckpoint } from '../../runtime/threads/checkpoints.ts';
import type { ThreadRow } from '../../runtime/threads/thread-rows.ts';
import { requirePermission } from '../auth/principal.ts';
import { agentOpenToUsers, requireUserMessages, listedRunForUser } from '../end-user-views.ts';
import type { RouteContext, idempotencyHeaders } from '../route.ts';
import { checkpointOption } from './checkpoint-ids.ts';
import { modesOption } from './frames.ts';
import { isBlank, options, RETENTION, unsupported, USER_FIRST } from './options.ts';
import { interruptId, Presenter } from './presenter.ts';
import { requireLastCheckpoint, readThreadRow, writtenValues } from './thread-state.ts';
import { createThread } from './threads.ts';

const STEERING = 'A client cannot steer a run past its nodes. Answer with "resume", or cancel the run.';
const BREAKPOINTS = 'Ask with ctx.interrupt, or declare an approval on the tool.';
const LANGSMITH = 'Runs are traced with OpenTelemetry.';
const ON_BUSY = { enqueue: 'enqueue', reject: 'reject', interrupt: 'replace' } as const;

export const runRequest = options({
  assistant_id: z.string().max(256),
  input: sentObject.optional(),
  command: z
    .strictObject({ resume: z.unknown().optional(), update: unsupported(STEERING), goto: unsupported(STEERING) })
    .optional(),
  metadata: sentObject.optional(),
  config: options({
    configurable: options({ user_id: userIdText.optional() }).optional(),
    recursion_limit: unsupported('The agent sets "limits.rounds".'),
    tags: unsupported('Use "metadata".'),
  }).optional(),
  multitask_strategy: z
    .enum(
      ['enqueue', 'reject', 'interrupt'],
      'must be "enqueue", "reject" or "interrupt". Effects cannot be rolled back.',
    )
    .default('enqueue'),
  if_not_exists: z.enum(['create', 'reject']).default('reject'),
  on_disconnect: z.enum(['cancel', 'continue']).default('continue'),
  on_completion: z.literal('keep', `must be "keep". ${RETENTION}`).optional(),
  stream_mode: modesOption.optional(),
  stream_subgraphs: z.boolean().optional(),
  checkpoint: checkpointOption.optional(),
  checkpoint_id: z.string().optional(),
  // Every run has the strongest of what these offer.
  stream_resumable: z.boolean().optional(),
  strict_resume: z.boolean().optional(),
  checkpoint_during: z.boolean().optional(),
  durability: z.enum(['sync', 'async', 'exit']).optional(),
  context: unsupported('A node reads only the state. Send it as input.'),
  interrupt_before: unsupported(BREAKPOINTS),
  interrupt_after: unsupported(BREAKPOINTS),
  webhook: unsupported('An admin registers webhooks at /v1/webhooks.'),
  after_seconds: unsupported('Use a schedule, or ctx.sleep.'),
  feedback_keys: unsupported(LANGSMITH),
  langsmith_tracer: unsupported(LANGSMITH),
});

export type RunContext = RouteContext<never, unknown, z.infer<typeof runRequest>, z.infer<typeof idempotencyHeaders>>;

export interface Started {
  run: RunRow;
  /** How far the run had come, if the request resumed it. */
  from?: Progress | undefined;
}

/** With no `threadId`, the run gets a thread of its own. */
export async function startRun(context: RunContext, threadId: string | undefined): Promise<Started> {
  const { runtime, caller, body } = context;
  const isResume = body.command?.resume !== undefined;
  if (!isResume || body.on_disconnect === 'cancel') requireSubmit(context);
  if (threadId && !isResume && body.if_not_exists === 'create') {
    const id = parseRequest(z.guid(), threadId, 'thread_id');
    await createThread(runtime, caller, { id, agent: undefined, metadata: {} });
  }
  const thread = threadId === undefined ? undefined : await readThreadRow(context, threadId);
  // A repeated request is looked up first: the thread has moved on since, so the checks below would refuse it.
  const { key, sent } = repeatableOf(context, thread);
  const firstId = key && (await runOfKey(runtime.db, key, sent));
  if (firstId) {
    if (!isResume && body.multitask_strategy === 'interrupt') await cancelEarlierRuns(runtime, caller, firstId);
    return { run: await findRun(runtime.db, caller, firstId) };
  }
  // Before the checks that read the agent, whose refusals would show that it exists.
  if (caller.role === 'user' && !isResume) agentOpenToUsers(runtime, body.assistant_id);
  await requireLastCheckpoint(runtime, thread?.id, body);
  if (body.stream_subgraphs) refuseNestedGraphs(context);

  const before = thread?.runId ? await findRun(runtime.db, caller, thread.runId) : undefined;
  const id = await (isResume ? resume(context, thread) : submit(context, thread));
  if (id !== before?.id) return { run: await findRun(runtime.db, caller, id) };
  return { run: before, from: { ordinal: before.finishedSteps, checkpoint: before.checkpoint } };
}

/** The idempotency key, per tenant and user, and the request that it must match. The run's input would differ on a repeat. */
function repeatableOf(
  { caller, headers, body }: RunContext,
  thread: ThreadRow | undefined,
): { key: unknown[] | undefined; sent: unknown } {
  const key = headers['idempotency-key'];
  const userId = caller.userId ?? thread?.userId ?? body.config?.configurable?.user_id ?? null;
  return { key: key === undefined ? undefined : [caller.tenant, userId, key], sent: [thread?.id, body] };
}

/** An approver may answer a run's question, but neither start a run nor cancel one. */
export function requireSubmit({ caller }: Pick<RunContext, 'caller'>): void {
  if (caller.role !== 'user') requirePermission(caller, 'submit');
}

function refuseNestedGraphs({ runtime, body }: RunContext): void {
  const nodes = runtime.agents.all.find(({ name }) => name === body.assistant_id)?.graph.nodes.values() ?? [];
  if ([...nodes].some((node) => typeof node.body !== 'function'))
    throw invalid('stream_subgraphs: is not supported. A nested graph runs within one step, and is streamed as one.');
}

async function submit(context: RunContext, thread: ThreadRow | undefined): Promise<string> {
  const { runtime, limits, caller, headers, body } = context;
  const userId = body.config?.configurable?.user_id;
  if (userId !== undefined && thread?.userId === null && (await lastCheckpoint(runtime.db, thread.id)) > 0) {
    throw invalid(
      `user_id: the thread's state was written with no user, so it cannot be given one. On a new thread, ${USER_FIRST}`,
    );
  }
  if (!body.input && (thread?.status === 'interrupted' || thread?.status === 'error')) {
    throw invalid(
      'With no input, LangGraph would take the last run on. Send "command.resume" to answer it, or use POST /v1/runs/:id/retry if it failed.',
    );
  }
  const target = { agent: body.assistant_id, threadId: thread?.id };
  const submission = {
    ...target,
    input: await writtenValues(new Presenter(context), target, body.input ?? {}),
    userId,
    metadata: body.metadata,
    onBusy: ON_BUSY[body.multitask_strategy],
  };
  if (caller.role === 'user') requireUserMessages(runtime, submission);
  await limits.admitRun(caller);
  const { sent } = repeatableOf(context, thread);
  return submitRun(runtime, caller, submission, { idempotencyKey: headers['idempotency-key'], sent });
}

/** Only `ctx.interrupt` can be answered, through the operation that /v1 uses. */
async function resume(context: RunContext, thread: ThreadRow | undefined): Promise<string> {
  const { runtime, caller, body } = context;
  if (!isBlank(body.input) || !isBlank(body.metadata))
    throw invalid('"command.resume" takes a run on that has its input and metadata already. Send neither.');
  if (!thread?.runId) throw conflict('INTERRUPT_CLOSED', 'No run on this thread waits for an answer.');
  if (thread.agent !== body.assistant_id) throw notFound(`thread of agent "${body.assistant_id}"`);
  const run = await readRun(runtime, caller, thread.runId);
  if ((body.config?.configurable?.user_id ?? run.userId) !== run.userId) throw notFound('thread');

  const { interrupts } = caller.role === 'user' ? listedRunForUser(run) : run;
  const questions = new Map(interrupts.map(({ id }) => [interruptId(id), id]));
  const answers = answersIn(body.command?.resume, [...questions.keys()]);
  if (answers.length === 0 || answers.some(([id]) => !questions.has(id))) {
    if (run.waitingFor.some(({ kind }) => kind === 'approval')) {
      const how = 'An approver decides it in the dashboard, or with POST /v1/approvals/:id/decisions.';
      throw conflict('APPROVAL_PENDING', `The run waits for an approval, which "command.resume" cannot give. ${how}`);
    }
    throw conflict('INTERRUPT_CLOSED', 'The run has no such question open for you.');
  }
  for (const [index, [id, value]] of answers.entries()) {
    // The idempotency key is stored with the last answer, so that a request carried out in part is not taken for done.
    const repeatable = index === answers.length - 1 ? repeatableOf(context, thread) : undefined;
    await answerInterrupt(runtime, caller, run.id, { interruptId: questions.get(id)!, value }, repeatable);
  }
  return run.id;
}

/** As in LangGraph, an object whose keys are all interrupt ids holds an answer for each. Anything else is one answer. */
function answersIn(given: unknown, openIds: string[]): [id: string, value: unknown][] {
  const byId = isPlainObject(given) ? Object.entries(given) : [];
  if (byId.length > 0 && byId.every(([key]) => /^[\da-f]{32}$/.test(key))) return byId;
  if (openIds.length > 1)
    throw invalid('Several questions are open. Send "command.resume" as { [interruptId]: answer }.');
  return openIds.map((id) => [id, given]);
}
