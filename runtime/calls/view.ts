import { z } from 'zod';
import { sentArguments, type Call } from '../../engine/journal.ts';
import { unpackRequest } from '../../engine/models/stored-request.ts';
import { checkedId, found, refuseForeign, type Access } from '../access/ownership.ts';
import { paging, timeCursor, timeCursorOf, toPage, type Page } from '../requests/paging.ts';
import { callStatus, failure, money, time, timeOf, usage, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { callOf, WITH_APPROVAL } from './read-calls.ts';

export const callSchema = z.object({
  id: z.string().describe('Also the idempotency key.'),
  kind: z.enum(['tool', 'model', 'interrupt', 'sleep', 'event', 'once', 'run', 'node', 'attempt']),
  name: z.string(),
  key: z.string().nullable(),
  scope: z.string().describe('Empty, or the `scope` and `key` of the nested node that made it, and a slash.'),
  effect: z.enum(['idempotent', 'at-most-once']).nullable(),
  status: callStatus,
  args: z.unknown().describe('As they were sent. For a model, null in a list: read the call itself.'),
  result: z.unknown(),
  error: failure.nullable(),
  isOutage: z.boolean().describe('Whether its error says that the tool or model was down, and not that it refused.'),
  attempts: z.int(),
  usage: usage.nullable(),
  cacheHit: z.object({ match: z.enum(['exact', 'semantic']), savedTokens: z.int() }).nullable(),
  approvalId: z.string().nullable(),
  money: money.nullable(),
  byAllowance: z.boolean().describe('An allowance let it through, in place of an approval.'),
  undoes: z.string().nullable().describe('The id of the effect that it takes back.'),
  createdAt: time,
  startedAt: time.nullable(),
  finishedAt: time.nullable(),
});

export const placedCallSchema = callSchema.extend({ agent: z.string(), runId: z.string(), stepId: z.string() });
export const effectFilterSchema = z.strictObject({
  limit: paging.limit,
  cursor: timeCursor,
  status: callStatus.optional(),
});

export type CallView = z.infer<typeof callSchema>;
export type PlacedCall = z.infer<typeof placedCallSchema>;

export function callView(call: Call): CallView {
  const { kind, error } = call;
  return viewOf(callSchema, {
    ...call,
    args: kind === 'model' ? null : sentArguments(call),
    error: error && { code: error.code, message: error.message },
    isOutage: error?.transient ?? false,
    cacheHit: call.cacheHit ?? null,
    approvalId: call.approval?.id ?? null,
    createdAt: new Date(call.createdAt),
    startedAt: timeOf(call.firstAttemptAt),
    finishedAt: timeOf(call.finishedAt),
  });
}

/** For a model, `args` is the whole request, put together again from the checkpoint that it refers to. */
export async function readCall({ db, states }: Runtime, { tenant, userId }: Access, id: string): Promise<PlacedCall> {
  const include = { ...WITH_APPROVAL, step: { select: { checkpoint: true } }, run: { select: { threadId: true } } };
  const row = found(
    await db.call.findFirst({ where: { id: checkedId(id, 'call'), run: { tenant, userId } }, include }),
    'call',
  );
  const view = { ...callView(callOf(row)), agent: row.agent, runId: row.runId, stepId: row.stepId };
  if (row.kind !== 'model') return view;
  const { state } = await states.at(row.run.threadId, row.step.checkpoint ?? 0);
  return { ...view, args: unpackRequest(row.args, state) };
}

export async function listEffects(
  { db }: Runtime,
  { tenant }: Access,
  filter: z.infer<typeof effectFilterSchema>,
): Promise<Page<PlacedCall>> {
  const [ms, id] = filter.cursor?.split('_') ?? [];
  await refuseForeign(db, { tenant }, { calls: [id] });
  const at = new Date(Number(ms));
  const after = id === undefined ? {} : { createdAt: { lte: at }, OR: [{ createdAt: { lt: at } }, { id: { lt: id } }] };
  const rows = await db.call.findMany({
    where: { ...after, tenant, effect: { not: null }, status: filter.status },
    include: WITH_APPROVAL,
    orderBy: [{ createdAt: 'desc' }, { id: 'desc' }],
    take: filter.limit + 1,
  });
  return toPage(
    rows,
    filter.limit,
    (row) => timeCursorOf(row.createdAt, row.id),
    (row) => ({ ...callView(callOf(row)), agent: row.agent, runId: row.runId, stepId: row.stepId }),
  );
}
