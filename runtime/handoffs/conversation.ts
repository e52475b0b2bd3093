/** The conversation behind a run, as staff read it. A refund has none of its own: it is the one that asked for it. */
import { z } from 'zod';
import type { JsonObject } from '../../graph/json.ts';
import { textOf, type Message } from '../../graph/messages.ts';
import { conversationField } from '../../sdk/agent.ts';
import { checkedId, found, type Access } from '../access/ownership.ts';
import { listOf } from '../db/database.ts';
import type { Runtime } from '../runtime.ts';
import { lastCheckpoint } from '../threads/checkpoints.ts';

export const conversationSchema = z.object({
  threadId: z.string().nullable().describe('Null if no conversation led to the run.'),
  messages: z.array(
    z.object({
      role: z.enum(['user', 'assistant']),
      content: z.string(),
      by: z.string().nullable().describe('The member of staff who wrote it.'),
      isQueued: z.boolean().describe('It waits for an earlier run of the thread to end.'),
    }),
  ),
});

export type ConversationView = z.infer<typeof conversationSchema>;

export interface ConversationPlace {
  threadId: string;
  /** Of the thread's state. */
  field: string;
  /** How many messages the customer has sent since the one that led to the run. */
  laterMessages: number;
  /** How many of those came after the last reply from staff. */
  unanswered: number;
}

const STAFF = 'person:';
/** More than a chain of runs can have. */
const MOST_LINKS = 100;

/**
 * By the id of each run that has one. It is the nearest thread above the run that holds messages and has the run's user.
 * One that only other runs write to, such as that of a helping agent, comes last: the customer is not there.
 */
export async function conversationsOf(
  { db, agents }: Runtime,
  runIds: string[],
): Promise<Map<string, ConversationPlace>> {
  if (runIds.length === 0) return new Map();
  const fields = new Map(agents.all.map(({ name }) => [name, conversationField(agents.latest(name))]));
  const talkers = [...fields.keys()].filter((name) => fields.get(name));
  const rows = await db.$queryRaw<(Omit<ConversationPlace, 'field'> & { runId: string; agent: string })[]>`
    WITH RECURSIVE chain AS (
      SELECT id AS origin, user_id, id AS run_id, thread_id, created_at, 0 AS links FROM runs WHERE id = ANY(${listOf(runIds, 'uuid')})
      UNION ALL
      -- A fork has its original's conversation, and no parent.
      SELECT c.origin, c.user_id, r.parent_run_id, r.parent_thread_id,
        coalesce((SELECT created_at FROM runs WHERE id = r.parent_run_id), r.created_at), c.links + 1
      FROM chain c JOIN runs r ON r.id = c.run_id WHERE r.parent_thread_id IS NOT NULL AND c.links < ${MOST_LINKS}::int
    ), nearest AS (
      SELECT DISTINCT ON (origin) origin, thread_id, agent, c.created_at FROM chain c,
        -- The offset keeps the planner from reading every thread for a join.
        LATERAL (SELECT agent, user_id FROM threads WHERE id = c.thread_id OFFSET 0) AS t
      WHERE agent = ANY(${talkers}::text[]) AND t.user_id IS NOT DISTINCT FROM c.user_id
      ORDER BY origin, (SELECT true FROM runs WHERE thread_id = c.thread_id AND parent_run_id IS NULL LIMIT 1) NULLS LAST, links
    )
    SELECT origin AS "runId", thread_id AS "threadId", agent /* never null: agent */, later AS "laterMessages", unanswered FROM nearest n,
      LATERAL (SELECT coalesce(max(turn), 0) AS replied FROM runs
               WHERE thread_id = n.thread_id AND is_post AND starts_with(requested_by, ${STAFF}) AND parent_run_id IS NULL) AS staff,
      LATERAL (SELECT count(*)::int AS later, count(*) FILTER (WHERE turn > replied)::int AS unanswered FROM runs
               WHERE thread_id = n.thread_id AND created_at > n.created_at AND NOT is_post AND parent_run_id IS NULL) AS customer`;
  return new Map(rows.map(({ runId, agent, ...place }) => [runId, { ...place, field: fields.get(agent)! }]));
}

export async function readConversation(runtime: Runtime, { tenant }: Access, id: string): Promise<ConversationView> {
  const { db, states } = runtime;
  const run = found(
    await db.run.findFirst({ where: { id: checkedId(id, 'run'), tenant }, select: { id: true } }),
    'run',
  );
  const place = (await conversationsOf(runtime, [run.id])).get(run.id);
  if (!place) return { threadId: null, messages: [] };
  const { threadId, field } = place;
  const messagesIn = (values: unknown): Message[] => ((values as JsonObject)[field] ?? []) as Message[];

  // Read before the state, so that a message which lands meanwhile is in one or both.
  const isReply = { isPost: true, parentRunId: null, requestedBy: { startsWith: STAFF } };
  const runs = await db.run.findMany({
    where: { threadId, OR: [isReply, { checkpoint: null, finishedAt: null }] },
    select: { input: true, isPost: true, parentRunId: true, requestedBy: true, finishedAt: true },
    orderBy: { turn: 'asc' },
  });
  const stored = messagesIn((await states.at(threadId, await lastCheckpoint(db, threadId))).state);
  const storedIds = new Set(stored.map((message) => message.id));
  const queued = runs.flatMap(({ input, finishedAt }) => (finishedAt ? [] : messagesIn(input)));
  const authors = new Map(
    runs
      .filter(({ isPost, parentRunId, requestedBy }) => isPost && !parentRunId && requestedBy.startsWith(STAFF))
      .flatMap(({ input, requestedBy }) => messagesIn(input).map((each) => [each.id, requestedBy.slice(STAFF.length)])),
  );
  const messages = [...stored, ...queued.filter((message) => !storedIds.has(message.id))].flatMap((message) => {
    const [role, content] = [message.role, textOf(message)];
    if ((role !== 'user' && role !== 'assistant') || !content) return [];
    const by = (role === 'assistant' && authors.get(message.id)) || null;
    return [{ role, content, by, isQueued: !storedIds.has(message.id) }];
  });
  return { threadId, messages };
}
