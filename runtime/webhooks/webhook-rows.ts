import { v7 as uuid } from 'uuid';
import { audit, type Actor } from '../audit/record.ts';
import type { Write } from '../db/database.ts';
import { conflict } from '../requests/refusal.ts';

const MAX_WEBHOOKS = 20;

interface Registration {
  tenant: string;
  url: string;
  events: string[];
  description?: string | undefined;
  secret: string;
}

export async function insertWebhook(write: Write, webhook: Registration, actor: Actor): Promise<string> {
  const { sql } = write;
  const { tenant, url, events, description, secret } = webhook;
  await sql.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`webhooks:${tenant}`}, 0))`;
  if ((await sql.webhook.count({ where: { tenant } })) >= MAX_WEBHOOKS)
    throw conflict('WEBHOOK_LIMIT', `A tenant may have ${MAX_WEBHOOKS} webhooks. Delete one first.`);
  const id = uuid();
  // An error of the typed client may quote its arguments, and would put the secret in a log.
  await sql.$executeRaw`
    INSERT INTO webhooks (id, tenant, url, events, description, secret, created_by)
    VALUES (${id}::uuid, ${tenant}, ${url}, ${events}::text[], ${description ?? null}, ${secret}, ${actor})`;
  // The rest of a URL often holds a token.
  const detail = { webhookId: id, origin: new URL(url).origin, events };
  await audit(write, { tenant, actor, action: 'webhook.created', detail });
  return id;
}

export async function deleteWebhook(write: Write, tenant: string, id: string, actor: Actor): Promise<void> {
  const { count } = await write.sql.webhook.deleteMany({ where: { id, tenant } });
  if (count === 1) await audit(write, { tenant, actor, action: 'webhook.deleted', detail: { webhookId: id } });
}
