import { z } from 'zod';
import { checkedId, found, type Access } from '../access/ownership.ts';
import type { Delivery, Webhook } from '../db/generated/client.ts';
import { newestFirst, paging, toPage, type Page } from '../requests/paging.ts';
import { time, viewOf } from '../requests/shared-schemas.ts';
import type { Runtime } from '../runtime.ts';
import { eventSchema, eventType, type WebhookEvent, type WebhookEventType } from './events.ts';

export const webhookSchema = z.object({
  id: z.string(),
  url: z.string(),
  events: z.array(eventType),
  description: z.string().nullable(),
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

function webhookView(row: Webhook): WebhookView {
  return viewOf(webhookSchema, { ...row, events: row.events as WebhookEventType[] });
}

function deliveryView(row: Delivery): DeliveryView {
  return viewOf(deliverySchema, { ...row, event: row.payload as WebhookEvent, nextAttemptAt: row.dueAt });
}

export async function readWebhook({ db }: Runtime, { tenant }: Access, id: string): Promise<WebhookView> {
  const row = await db.webhook.findFirst({ where: { id: checkedId(id, 'webhook'), tenant } });
  return webhookView(found(row, 'webhook'));
}

export async function listWebhooks(
  { db }: Runtime,
  { tenant }: Access,
  filter: z.infer<typeof webhookFilterSchema>,
): Promise<Page<WebhookView>> {
  const { where, order } = newestFirst(filter);
  const rows = await db.webhook.findMany({ where: { ...where, tenant }, ...order });
  return toPage(rows, filter.limit, ({ id }) => id, webhookView);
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
