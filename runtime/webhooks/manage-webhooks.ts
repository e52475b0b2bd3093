import { randomBytes } from 'node:crypto';
import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import type { Caller } from '../access/scope.ts';
import { audit } from '../audit/record.ts';
import { Refusal } from '../requests/refusal.ts';
import { columnText } from '../requests/text-fields.ts';
import type { Runtime } from '../runtime.ts';
import { sendAgain } from './deliveries.ts';
import { eventType } from './events.ts';
import { readDelivery, readWebhook, webhookSchema, type DeliveryView } from './view.ts';
import { insertWebhook } from './webhook-rows.ts';

export const newWebhookSchema = z.strictObject({
  url: columnText(2048).pipe(z.url({ protocol: /^https?$/, error: 'must be an http(s) URL' })),
  events: z.array(eventType).min(1).optional().describe('The default is all that there are today.'),
  description: columnText(256).optional(),
});

export const createdWebhookSchema = webhookSchema.extend({
  secret: z.string().describe('Checks the signatures. It is shown only this once.'),
});

export type NewWebhook = z.infer<typeof newWebhookSchema>;
export type CreatedWebhook = z.infer<typeof createdWebhookSchema>;

export async function createWebhook(runtime: Runtime, caller: Caller, body: NewWebhook): Promise<CreatedWebhook> {
  const url = new URL(body.url);
  if (!runtime.allowsPrivateWebhooks && isPlainlyPrivate(url)) {
    const message = `${url.hostname} is not a public address. HOLDPOINT_ALLOW_PRIVATE_WEBHOOKS=true allows such targets.`;
    throw new Refusal('invalid', 'PRIVATE_TARGET', message);
  }
  const secret = `whsec_${randomBytes(32).toString('base64')}`;
  const events = [...new Set(body.events ?? eventType.options)];
  const webhook = { tenant: caller.tenant, url: url.href, events, description: body.description, secret };
  const id = await runtime.writer.transaction('upkeep', (write) => insertWebhook(write, webhook, caller.actor));
  return { ...(await readWebhook(runtime, caller, id)), secret };
}

/** This only makes the refusal early. What a name leads to can change, so the guard is where each attempt connects. */
function isPlainlyPrivate({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  return host === 'localhost' || (ipaddr.isValid(host) && ipaddr.parse(host).range() !== 'unicast');
}

export async function resendDelivery(runtime: Runtime, caller: Caller, deliveryId: string): Promise<DeliveryView> {
  const { tenant, actor } = caller;
  const { id, webhookId } = await readDelivery(runtime, caller, deliveryId);
  await runtime.writer.transaction('upkeep', async (write) => {
    await sendAgain(write.sql, id);
    await audit(write, { tenant, actor, action: 'delivery.resent', detail: { webhookId, deliveryId: id } });
  });
  return readDelivery(runtime, caller, id);
}
