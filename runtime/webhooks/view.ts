import { z } from 'zod';
import { checkedId, found, type Access } from '../access/ownership.ts';
import type { Sql } from '../db/database.ts';
import { Prisma, type Delivery, type Webhook } from '../db/generated/client.ts';
import { newestFirst, paging, toPage, type Page } from '../requests/paging.ts';
import { time, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { eventSchema, eventType, type WebhookEvent, type WebhookEventType } from './events.ts';

export const webhookSchema = z.object({
  id: z.string(),
  url: z.string(),
  events: z.array(eventType),
  description: z.string().nullable(),
  failing: z
    .object({ count: z.int(), since: time, lastError: z.string() })
    .nullable()
    .describe('The deliveries whose last attempt failed. Null if there are none.'),
  createdBy: z.string(),
  createdAt: time,
});

const deliveryStatus = z.enum(['pending', 'succeeded', 'failed']);

export const deliverySchema = z.object({
  id: z.string().describe('The `webhook-id` of every attempt.'),
  webhookId: z.string(),
  event: eventSchema,
  status: deliveryStatus,
  attempts: z.int(),
  lastAttemptAt: time.nullable(),
  lastStatus: z.int().nullable().describe('The HTTP status of the last answer.'),
  lastError: z.string().nullable(),
  nextAttemptAt: time.nullable(),
  createdAt: time,
});

export const webhookFilterSchema = z.strictObject(paging);
export const deliveryFilterSchema = z.strictObject({ ...paging, status: deliveryStatus.optional() });

export type WebhookView = z.infer<typeof webhookSchema>;
export type DeliveryView = z.infer<typeof deliverySchema>;

export const IS_FAILING = Prisma.sql`(status <> 'succeeded' AND last_error IS NOT NULL)`;

async function webhookView(sql: Sql, row: Webhook): Promise<WebhookView> {
  const [failing] = await sql.$queryRaw<{ count: number; since: Date; lastError: string }[]>`
    SELECT count(*) OVER ()::int AS count, min(created_at) OVER () AS since, last_error AS "lastError" /* never null: lastError */
    FROM deliveries WHERE webhook_id = ${row.id}::uuid AND ${IS_FAILING} ORDER BY last_attempt_at DESC LIMIT 1`;
  return viewOf(webhookSchema, {
    ...row,
    events: row.events as WebhookEventType[],
    failing: failing ? { ...failing, since: failing.since.toISOString() } : null,
  });
}

function deliveryView(row: Delivery): DeliveryView {
  return viewOf(deliverySchema, { ...row, event: row.payload as WebhookEvent, nextAttemptAt: row.dueAt });
}

export async function readWebhook({ db }: Runtime, { tenant }: Access, id: string): Promise<WebhookView> {
  const row = await db.webhook.findFirst({ where: { id: checkedId(id, 'webhook'), tenant } });
  return webhookView(db, found(row, 'webhook'));
}

export async function listWebhooks(
  { db }: Runtime,
  { tenant }: Access,
  filter: z.infer<typeof webhookFilterSchema>,
): Promise<Page<WebhookView>> {
  const { where, order } = newestFirst(filter);
  const rows = await db.webhook.findMany({ where: { ...where, tenant }, ...order });
  const views = await Promise.all(rows.map((row) => webhookView(db, row)));
  return toPage(
    views,
    filter.limit,
    ({ id }) => id,
    (view) => view,
  );
}

export async function readDelivery({ db }: Runtime, { tenant }: Access, id: string): Promise<DeliveryView> {
  const row = await db.delivery.findFirst({ where: { id: checkedId(id, 'delivery'), webhook: { tenant } } });
  return deliveryView(found(row, 'delivery'));
}

export async function listDeliveries(
  runtime: Runtime,
  access: Access,
  webhookId: string,
  filter: z.infer<typeof deliveryFilterSchema>,
): Promise<Page<DeliveryView>> {
  const webhook = await readWebhook(runtime, access, webhookId);
  const { where, order } = newestFirst(filter);
  const rows = await runtime.db.delivery.findMany({
    where: { ...where, webhookId: webhook.id, status: filter.status },
    ...order,
  });
  return toPage(rows, filter.limit, ({ id }) => id, deliveryView);
}
