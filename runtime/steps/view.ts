import { z } from 'zod';
import type { Wait } from '../../engine/journal.ts';
import { writtenBy, type Changes } from '../../graph/changes.ts';
import type { Failure } from '../../graph/errors.ts';
import type { Outcome } from '../../graph/planner.ts';
import type { Task } from '../../graph/shape.ts';
import type { Update } from '../../graph/state-schema.ts';
import { checkedId, findRun, found, type RunRow, type Access } from '../access/ownership.ts';
import { callOf, WITH_APPROVAL } from '../calls/read-calls.ts';
import { callSchema, callView } from '../calls/view.ts';
import { Prisma } from '../db/generated/client.ts';
import { jobId, queueName } from '../queue/step-queues.ts';
import { cursorLike, MAX_PAGE, pageLimit, toPage, type Page } from '../requests/paging.ts';
import { failure, time, values, wait, waitView, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { changesAt } from '../threads/checkpoints.ts';
import { IN_OPENING_JOB } from './ready-step.ts';

const pauses = z
  .array(z.object({ from: time, to: time.nullable() }))
  .describe('When no worker had it, between its start and its end.');

const trySchema = z.object({
  status: z.enum(['failed', 'cancelled']),
  error: failure.nullable(),
  failedCalls: z.array(callSchema.pick({ kind: true, scope: true, key: true, name: true }).extend({ error: failure })),
  startedAt: time.nullable(),
  pauses,
  finishedAt: time,
  retriedAt: time,
  retriedBy: z.string(),
});

export const stepSchema = z.object({
  id: z.string(),
  node: z.string(),
  round: z.int(),
  status: z.enum(['queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled']),
  waitingFor: z.array(wait),
  sent: z.unknown().optional().describe('What a Send gave it in place of the state.'),
  update: values.nullable(),
  error: failure.nullable().describe('Also set on a step that succeeded by its error route.'),
  next: z
    .array(z.string())
    .nullable()
    .describe('The nodes that it chose. Null until it succeeds, or where they are simply those of the next round.'),
  calls: z.array(callSchema),
  pauses,
  earlierTries: z.array(trySchema).describe('How it had ended before each retry of its run, oldest first.'),
  revision: z.string().nullable().describe('Of the code that last ran it.'),
  job: z.object({ queue: z.string(), id: z.string() }),
  createdAt: time,
  startedAt: time.nullable(),
  finishedAt: time.nullable(),
});

export const stepFilterSchema = z.strictObject({
  limit: pageLimit(MAX_PAGE),
  cursor: cursorLike(/^\d{1,9}\.\d{1,9}$/),
});

export type StepView = z.infer<typeof stepSchema>;

type Try = z.infer<typeof trySchema>;
type StoredTry = Omit<Try, 'pauses'> & { pauses: string[] | null };

const WITH_CALLS = { calls: { include: WITH_APPROVAL, orderBy: { position: 'asc' } } } as const;
type StepRow = Prisma.StepGetPayload<{ include: typeof WITH_CALLS }>;

/** Round 0 only takes the input in, and a step that was closed before it started never happened. */
const SHOWN: Prisma.StepWhereInput = {
  round: { gt: 0 },
  NOT: { status: { in: ['cancelled', 'failed'] }, startedAt: null, tries: { equals: Prisma.DbNull } },
};

export async function listSteps(
  runtime: Runtime,
  access: Access,
  runId: string,
  filter: z.infer<typeof stepFilterSchema>,
): Promise<Page<StepView>> {
  const run = await findRun(runtime.db, access, runId);
  const [round = 0, position = 0] = filter.cursor?.split('.').map(Number) ?? [];
  const rows = await runtime.db.step.findMany({
    where: { ...SHOWN, runId: run.id, OR: [{ round: { gt: round } }, { round, position: { gt: position } }] },
    include: WITH_CALLS,
    orderBy: [{ round: 'asc' }, { position: 'asc' }],
    take: filter.limit + 1,
  });
  return toPage(rows, filter.limit, (row) => `${row.round}.${row.position}`, await viewer(runtime, run, rows));
}

/** The steps that succeeded after the one with this ordinal, in that order. `round` is a lower bound, for the index. */
export async function stepsSucceededAfter(
  runtime: Runtime,
  run: RunRow,
  { ordinal, round }: { ordinal: number; round: number },
  limit: number,
): Promise<{ ordinal: number; step: StepView }[]> {
  const where = { runId: run.id, round: { gte: Math.max(round, 1) }, ordinal: { gt: ordinal } };
  const rows = await runtime.db.step.findMany({ where, include: WITH_CALLS, orderBy: { ordinal: 'asc' }, take: limit });
  const view = await viewer(runtime, run, rows);
  return rows.map((row) => ({ ordinal: row.ordinal ?? 0, step: view(row) }));
}

/** The state that a step read. */
export async function stateBefore(
  { db, states }: Runtime,
  access: Access,
  runId: string,
  stepId: string,
): Promise<Update> {
  const run = await findRun(db, access, runId);
  const where = { id: checkedId(stepId, 'step'), runId: run.id };
  const checkpoint = found((await db.step.findFirst({ where, select: { checkpoint: true } }))?.checkpoint, 'step');
  return (await states.at(run.threadId, checkpoint)).state;
}

async function viewer({ db, agents }: Runtime, run: RunRow, rows: StepRow[]): Promise<(row: StepRow) => StepView> {
  const seqAfter = (row: StepRow): number => (row.checkpoint ?? 0) + 1;
  const merged = rows.filter((row) => row.status === 'succeeded' && !row.outcome);
  const changes =
    merged.length > 0 ? await changesAt(db, run.threadId, merged.map(seqAfter)) : new Map<number, Changes>();
  const opening = rows.some(({ dispatch }) => dispatch === IN_OPENING_JOB)
    ? await db.step.findFirst({ where: { runId: run.id, round: 0 }, select: { id: true, dispatch: true } })
    : null;
  const schema = agents.nearest(run.agent, run.version)?.graph.schema;

  function updateOf(row: StepRow): Update | null {
    if (row.status !== 'succeeded') return null;
    if (!row.outcome) return writtenBy(changes.get(seqAfter(row)) ?? {});
    const { updates } = row.outcome as Outcome;
    return schema?.combine(updates) ?? Object.fromEntries(updates.flatMap((update) => Object.entries(update)));
  }

  function jobOf(row: StepRow): StepView['job'] {
    const { id: stepId, dispatch } = opening && row.dispatch === IN_OPENING_JOB ? opening : row;
    return { queue: queueName(run), id: jobId({ stepId, dispatch }) };
  }

  return (row) =>
    viewOf(stepSchema, {
      ...row,
      status: statusOf(row),
      waitingFor: ((row.waits ?? []) as Wait[]).map(waitView),
      sent: (row.task as Task | null)?.sent?.input,
      update: updateOf(row),
      error: (row.error as Failure | null) ?? (row.outcome as Outcome | null)?.caught ?? null,
      next: row.outcome ? [...new Set((row.outcome as Outcome).next.map(({ node }) => node))] : null,
      calls: row.calls.map(callOf).map(callView),
      pauses: pausesOf(row.pauses),
      earlierTries: ((row.tries ?? []) as StoredTry[]).map(tryView),
      job: jobOf(row),
    });
}

function isoOf(at: Date | string): string {
  return new Date(at).toISOString();
}

function pausesOf(times: (Date | string)[]): StepView['pauses'] {
  const texts = times.map(isoOf);
  return texts.flatMap((from, index) => (index % 2 === 0 ? { from, to: texts[index + 1] ?? null } : []));
}

function tryView(stored: StoredTry): Try {
  return {
    ...stored,
    failedCalls: stored.failedCalls.map(({ error: { code, message }, ...call }) => ({
      ...call,
      error: { code, message },
    })),
    startedAt: stored.startedAt && isoOf(stored.startedAt),
    pauses: pausesOf(stored.pauses ?? []),
    finishedAt: isoOf(stored.finishedAt),
    retriedAt: isoOf(stored.retriedAt),
  };
}

function statusOf({ status, isClaimed }: StepRow): StepView['status'] {
  if (status === 'ready') return isClaimed ? 'running' : 'queued';
  return status === 'delayed' || status === 'stranded' ? 'waiting' : status;
}
