import { randomBytes } from 'node:crypto';
import ipaddr from 'ipaddr.js';
import { v7 as uuid } from 'uuid';
import { z } from 'zod';
import { columnText } from '../../engine/text-fields.ts';
import type { Caller } from '../access/ownership.ts';
import { audit, type Actor } from '../audit/record.ts';
import { lockName, type Write } from '../db/database.ts';
import { conflict, Refusal } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import { DEFAULT_EVENTS, eventType } from './events.ts';
import { readWebhook, webhookSchema } from './view.ts';

const MAX_WEBHOOKS = 20;

export const newWebhookSchema = z.strictObject({
  url: columnText(2048).pipe(z.url({ protocol: /^https?$/, error: 'must be an http(s) URL' })),
  events: z
    .array(eventType)
    .min(1)
    .optional()
    .describe(`The default is ${DEFAULT_EVENTS.join(', ')}.`),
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
  const events = [...new Set(body.events ?? DEFAULT_EVENTS)];
  const { tenant, actor } = caller;
  const id = uuid();
  await runtime.writer.transaction('upkeep', async (write) => {
    const { sql } = write;
    await lockName(write, `webhooks:${tenant}`);
    if ((await sql.webhook.count({ where: { tenant, url: { startsWith: 'http' } } })) >= MAX_WEBHOOKS)
      throw conflict('WEBHOOK_LIMIT', `A tenant may have ${MAX_WEBHOOKS} webhooks. Delete one first.`);
    // An error of the typed client may quote its arguments, and would put the secret in a log.
    await sql.$executeRaw`
      INSERT INTO webhooks (id, tenant, url, events, description, secret, created_by)
      VALUES (${id}::uuid, ${tenant}, ${url.href}, ${events}::text[], ${body.description ?? null}, ${secret}, ${actor})`;
    // The rest of a URL often holds a token.
    const detail = { webhookId: id, origin: url.origin, events };
    await audit(write, { tenant, actor, action: 'webhook.created', detail });
  });
  return { ...(await readWebhook(runtime, caller, id)), secret };
}

/** This only makes the refusal early. What a name leads to can change, so the guard is where each attempt connects. */
function isPlainlyPrivate({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  return host === 'localhost' || (ipaddr.isValid(host) && ipaddr.parse(host).range() !== 'unicast');
}

export async function deleteWebhook(write: Write, tenant: string, id: string, actor: Actor): Promise<void> {
  const { count } = await write.sql.webhook.deleteMany({ where: { id, tenant } });
  if (count === 1) await audit(write, { tenant, actor, action: 'webhook.deleted', detail: { webhookId: id } });
}
