import { z } from 'zod';
import { refuseForeign, type Access } from '../access/ownership.ts';
import { allOf } from '../db/database.ts';
import { Prisma } from '../db/generated/client.ts';
import { cursorLike, paging, toPage, type Page } from '../requests/paging.ts';
import { time, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { historySearch, matchesSearch } from '../search/word-match.ts';

export const answerSchema = z.object({
  id: z.string().describe('Of the interrupt.'),
  runId: z.string(),
  agent: z.string(),
  userId: z.string().nullable(),
  question: z.unknown(),
  answer: z.unknown(),
  by: z.string(),
  answeredAt: time,
});

export const answerFilterSchema = z.strictObject({
  ...historySearch,
  limit: paging.limit,
  cursor: cursorLike(/^\d{1,18}$/),
});

export type AnswerView = z.infer<typeof answerSchema>;

interface Row extends Pick<AnswerView, 'id' | 'runId' | 'agent' | 'userId' | 'by'> {
  cursor: string;
  args: { value: unknown };
  result: { answer: unknown };
  answeredAt: Date;
}

const SEARCHED = {
  text: Prisma.sql`concat_ws(' ', c.args, c.result, r.agent, r.user_id, r.input, a.actor)`,
  openedAt: Prisma.sql`c.created_at`,
  closedAt: Prisma.sql`a.at`,
};

/** The questions that were answered with a key or a session, latest first. Only the audit trail knows by whom. */
export async function listAnswers(
  { db, agents }: Runtime,
  { tenant }: Access,
  { cursor, limit, ...search }: z.infer<typeof answerFilterSchema>,
): Promise<Page<AnswerView>> {
  await refuseForeign(db, { tenant }, { audit_records: [cursor] });
  const matching = allOf([cursor && Prisma.sql`a.id < ${cursor}::bigint`, matchesSearch(agents, search, SEARCHED)]);
  const rows = await db.$queryRaw<Row[]>`
    SELECT a.id::text AS cursor, c.id, r.id AS "runId", r.agent, r.user_id AS "userId", c.args, c.result /* never null: result */,
      regexp_replace(a.actor, '^person:', '') AS by, a.at AS "answeredAt"
    FROM audit_records a JOIN runs r ON r.id = a.run_id
      JOIN calls c ON c.step_id = a.step_id AND c.id::text = CASE a.action WHEN 'interrupt.answered' THEN a.detail->>'callId' END
    WHERE a.tenant = ${tenant} AND a.action = 'interrupt.answered' AND starts_with(a.actor, 'person:') AND ${matching}
    ORDER BY a.id DESC LIMIT ${limit + 1}::int`;
  return toPage(
    rows,
    limit,
    (row) => row.cursor,
    (row) => viewOf(answerSchema, { ...row, question: row.args.value, answer: row.result.answer }),
  );
}
