import { z } from 'zod';
import { columnText, userIdText } from '../../engine/text-fields.ts';
import { checkedId, found, refuseForeign, type Access } from '../access/ownership.ts';
import type { Schedule } from '../db/generated/client.ts';
import { newestFirst, paging, toPage, type Page } from '../requests/paging.ts';
import { failure, time, values, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';

export const scheduleSchema = z.object({
  id: z.string(),
  description: z.string().nullable(),
  cron: z.string(),
  timeZone: z.string(),
  run: values.describe('What each tick submits.'),
  status: z.enum(['active', 'paused']),
  nextTickAt: time.nullable(),
  lastTickAt: time.nullable(),
  lastRunId: z.string().nullable().describe('The run of the last tick.'),
  lastError: failure.nullable().describe('Why the last tick has no run.'),
  createdBy: z.string(),
  createdAt: time,
});

export const scheduleFilterSchema = z.strictObject({
  ...paging,
  agent: columnText(256).optional(),
  userId: userIdText.optional(),
});

export type ScheduleView = z.infer<typeof scheduleSchema>;

function scheduleView(row: Schedule): ScheduleView {
  return viewOf(scheduleSchema, {
    ...row,
    run: row.submission as ScheduleView['run'],
    status: row.dueAt ? 'active' : 'paused',
    nextTickAt: row.dueAt,
    lastRunId: row.lastError ? null : row.lastRunId,
    lastError: row.lastError as ScheduleView['lastError'],
  });
}

export async function readSchedule({ db }: Runtime, { tenant }: Access, id: string): Promise<ScheduleView> {
  const row = await db.schedule.findFirst({ where: { id: checkedId(id, 'schedule'), tenant } });
  return scheduleView(found(row, 'schedule'));
}

export async function listSchedules(
  { db }: Runtime,
  { tenant }: Access,
  { agent, userId, ...page }: z.infer<typeof scheduleFilterSchema>,
): Promise<Page<ScheduleView>> {
  await refuseForeign(db, { tenant }, { schedules: [page.cursor] });
  const { where, order } = newestFirst(page);
  const rows = await db.schedule.findMany({ where: { ...where, tenant, agent, userId }, ...order });
  return toPage(rows, page.limit, ({ id }) => id, scheduleView);
}
