import { z } from 'zod';
import { allowsAnyEdit } from '../../engine/calls/approval-edit.ts';
import { whyIneligible, type Person } from '../../engine/calls/eligibility.ts';
import { isSamePerson } from '../../engine/calls/person-names.ts';
import { columnText } from '../../engine/text-fields.ts';
import type { Json } from '../../graph/json.ts';
import type { Money } from '../../sdk/money.ts';
import { moneyOf, type Tool } from '../../sdk/tool.ts';
import { checkedId, found, refuseForeign, type Access } from '../access/ownership.ts';
import { allOf } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { conversationsOf } from '../handoffs/conversation.ts';
import { BAD_CURSOR, paging, toPage, type Page } from '../requests/paging.ts';
import { invalid } from '../requests/refusal.ts';
import { failure, money, time, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { isMatch, type RunMatch } from '../search/run-match.ts';
import { searchRuns, searchText } from '../search/search-runs.ts';
import { historySearch, matchesSearch } from '../search/word-match.ts';
import { outcomeSchema, outcomesOf } from './outcome.ts';
import { ownQueue, QUEUE_CURSOR, type Listed } from './own-queue.ts';
import { WITHDRAWAL_REASONS } from './request-approval.ts';
import { countedSignatures } from './save-decision.ts';

const approvalStatus = z.enum(['pending', 'approved', 'rejected', 'expired', 'withdrawn']);

export const approvalSchema = z.object({
  id: z.string(),
  runId: z.string(),
  agent: z.string(),
  userId: z.string().nullable(),
  threadId: z.string(),
  parentThreadId: z.string().nullable().describe('The conversation that started the run, if one did.'),
  requestedBy: z.string().describe('Who submitted the run, as the audit trail names them.'),
  isFork: z.boolean().describe('The run that it was forked from may have done this already.'),
  isRestored: z.boolean().describe('The run came from a backup, and may have done this since that backup was made.'),
  tool: z.string(),
  summary: z.string().nullable(),
  facts: z.record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.null()])),
  args: z.unknown(),
  money: money.nullable().describe('The sum of these arguments, where the tool declares `money`.'),
  undoes: z.string().nullable().describe('The id of the effect that the call would take back.'),
  requestedArgs: z.unknown().describe('Before any edit.'),
  revision: z.int(),
  status: approvalStatus,
  outcome: outcomeSchema.nullable().describe('What became of the call, once it is approved.'),
  laterMessages: z.int().describe('While it is pending, how many messages the customer has sent since they asked.'),
  withdrawnBecause: z.enum(WITHDRAWAL_REASONS).nullable(),
  required: z.int(),
  signed: z.int().describe('How many different people have approved this revision.'),
  roles: z.array(z.string()).describe('Who may decide it.'),
  groups: z.array(z.string()).describe('If there are any, only a member of one of them may decide it.'),
  hasDecided: z.boolean().describe('Whether you have decided this revision, under any spelling of your name.'),
  mayDecide: z.boolean().describe('Whether you may approve this revision.'),
  mayReject: z.boolean(),
  objection: failure.nullable().describe('Why its policy does not let you approve it.'),
  isEditable: z.boolean().describe('Whether its policy allows any edit.'),
  overdue: z.enum(['reminded', 'escalated']).nullable(),
  decisions: z.array(
    z.object({
      by: z.string(),
      decision: z.enum(['approve', 'reject']),
      revision: z.int(),
      comment: z.string().nullable(),
      at: time,
    }),
  ),
  createdAt: time,
  expiresAt: time.nullable(),
  settledAt: time.nullable(),
});

export const approvalFilterSchema = z.strictObject({
  ...paging,
  cursor: z.union([z.guid(), z.string().regex(QUEUE_CURSOR)], BAD_CURSOR).optional(),
  mine: z
    .stringbool()
    .optional()
    .describe('Only what you can still approve: the most overdue first, then the soonest to expire, then the oldest.'),
  status: z
    .enum([...approvalStatus.options, 'settled'])
    .optional()
    .describe('`settled` is any but `pending`.'),
  runId: z.guid().optional(),
  agent: columnText(256).optional(),
  about: searchText.optional().describe('A search, as `q` of the runs: only the approvals of the runs that it finds.'),
  threadId: z.guid().optional().describe('Asked by a run of this thread, or by a run that one of them started.'),
  ...historySearch,
});

export type ApprovalView = z.infer<typeof approvalSchema>;

const DETAILS = {
  decisions: { orderBy: { at: 'asc' } },
  call: { select: { args: true, undoes: true } },
  run: {
    select: {
      agent: true,
      version: true,
      userId: true,
      threadId: true,
      parentThreadId: true,
      requestedBy: true,
      isFork: true,
      restoredFrom: true,
    },
  },
} as const;

type Reader = Access & Person;
type Row = Prisma.ApprovalGetPayload<{ include: typeof DETAILS }>;

export async function readApproval(runtime: Runtime, reader: Reader, id: string): Promise<ApprovalView> {
  const where = { id: checkedId(id, 'approval'), tenant: reader.tenant };
  const rows = await runtime.db.approval.findMany({ where, include: DETAILS });
  return found((await views(runtime, reader, rows))[0], 'approval');
}

export async function listApprovals(
  runtime: Runtime,
  reader: Reader,
  filter: z.infer<typeof approvalFilterSchema>,
): Promise<Page<ApprovalView>> {
  const { status, mine, cursor, limit } = filter;
  if (cursor && QUEUE_CURSOR.test(cursor) !== Boolean(mine)) throw invalid(`query.cursor: ${BAD_CURSOR}`);
  const named = { approvals: [cursor?.split('_').at(-1)], runs: [filter.runId], threads: [filter.threadId] };
  await refuseForeign(runtime.db, { tenant: reader.tenant }, named);
  const matching = conditionOf(
    runtime,
    reader,
    filter,
    await searchRuns(runtime, { tenant: reader.tenant }, filter.about),
  );
  const matches = mine
    ? await ownQueue(runtime.db, reader, matching, { cursor, count: limit + 1 })
    : await runtime.db.$queryRaw<Listed[]>`
        SELECT a.id, a.id::text AS cursor FROM approvals a WHERE ${allOf([matching, cursor && Prisma.sql`a.id < ${cursor}::uuid`])}
        ORDER BY a.id DESC LIMIT ${limit + 1}::int`;
  const { data: ids, nextCursor } = toPage(
    matches,
    limit,
    (match) => match.cursor,
    ({ id }) => id,
  );
  const rows = await runtime.db.approval.findMany({
    where: { id: { in: ids }, status: mine ? 'pending' : status === 'settled' ? { not: 'pending' } : status },
    include: DETAILS,
  });
  const inOrder = rows.toSorted((one, other) => ids.indexOf(one.id) - ids.indexOf(other.id));
  return { data: await views(runtime, reader, inOrder), nextCursor };
}

const SEARCHED = {
  text: Prisma.sql`concat_ws(' ', a.summary, a.tool, a.args, a.facts, (SELECT user_id FROM runs WHERE id = a.run_id),
    (SELECT string_agg(concat_ws(' ', by, comment), ' ') FROM decisions WHERE approval_id = a.id))`,
  openedAt: Prisma.sql`a.created_at`,
  closedAt: Prisma.sql`a.settled_at`,
};

/** On a row `a` of approvals. */
function conditionOf(
  { agents }: Runtime,
  reader: Reader,
  filter: z.infer<typeof approvalFilterSchema>,
  match: RunMatch | undefined,
): Prisma.Sql {
  const { status, runId, threadId, agent } = filter;
  return allOf([
    Prisma.sql`a.tenant = ${reader.tenant}`,
    status === 'settled'
      ? Prisma.sql`a.status <> 'pending'`
      : status && Prisma.sql`a.status = ${status}::approval_status`,
    match && isMatch(match, Prisma.sql`a.run_id`),
    runId && Prisma.sql`a.run_id = ${runId}::uuid`,
    threadId &&
      Prisma.sql`a.run_id IN (SELECT id FROM runs WHERE thread_id = ${threadId}::uuid OR parent_thread_id = ${threadId}::uuid)`,
    agent && Prisma.sql`(SELECT agent FROM runs WHERE id = a.run_id) = ${agent}`,
    matchesSearch(agents, filter, SEARCHED),
  ]);
}

async function views(runtime: Runtime, reader: Reader, rows: Row[]): Promise<ApprovalView[]> {
  const having = (status: Row['status']): Row[] => rows.filter((row) => row.status === status);
  const outcomes = await outcomesOf(
    runtime.db,
    having('approved').map(({ id }) => id),
  );
  const conversations = await conversationsOf(
    runtime,
    having('pending').map(({ runId }) => runId),
  );
  return rows.map((row) =>
    view(runtime, reader, row, {
      outcome: outcomes.get(row.id) ?? null,
      laterMessages: (row.status === 'pending' && conversations.get(row.runId)?.laterMessages) || 0,
    }),
  );
}

function view(
  { agents }: Runtime,
  reader: Reader,
  row: Row,
  since: Pick<ApprovalView, 'outcome' | 'laterMessages'>,
): ApprovalView {
  const { run, status } = row;
  const declared = agents.find(run.agent, run.version)?.tools.get(row.tool);
  const current = row.decisions.filter((decision) => decision.revision === row.revision);
  const hasDecided = current.some(({ by }) => isSamePerson(by, reader.name));
  const isOpen = status === 'pending' && !hasDecided;
  const objection = whyIneligible(reader, row, true) ?? null;
  const signatures = current.filter(({ isApproval }) => isApproval);
  return viewOf(approvalSchema, {
    ...run,
    ...row,
    ...since,
    isRestored: run.restoredFrom !== null,
    facts: (row.facts ?? {}) as ApprovalView['facts'],
    money: declared ? sumOf(declared, row.args as Json) : null,
    undoes: row.call.undoes,
    summary: row.summary as string | null,
    requestedArgs: row.supersededArgs ?? row.call.args,
    withdrawnBecause: row.withdrawnBecause as ApprovalView['withdrawnBecause'],
    signed: countedSignatures(signatures, row.barred).length,
    hasDecided,
    mayDecide: isOpen && !objection,
    mayReject: isOpen && !whyIneligible(reader, row, false),
    objection,
    isEditable:
      status === 'pending' &&
      !row.call.undoes &&
      declared !== undefined &&
      allowsAnyEdit(declared, row.call.args as Json),
    overdue: ([null, 'reminded', 'escalated'] as const)[row.overdue] ?? null,
    decisions: row.decisions.map((decision) => ({
      by: decision.by,
      decision: decision.isApproval ? 'approve' : 'reject',
      revision: decision.revision,
      comment: decision.comment as string | null,
      at: decision.at.toISOString(),
    })),
  });
}

function sumOf(tool: Tool, args: Json): Money | null {
  try {
    return moneyOf(tool, args);
  } catch {
    // A `money` that a deploy has broken must not take the whole inbox down with it.
    return null;
  }
}
