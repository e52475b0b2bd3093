/**
 * A channel is a place where staff are told, such as Slack or a mailbox. Each is a webhook of the operator's tenant whose
 * URL is not HTTP, so its deliveries are queued, retried, listed and resent as any other's.
 */
import { v5 as uuidOf } from 'uuid';
import { messageOf } from '../../graph/errors.ts';
import { audit } from '../audit/record.ts';
import { OPERATOR_TENANT } from '../guards/admit.ts';
import { Refusal } from '../requests/refusal.ts';
import type { Runtime } from '../runtime.ts';
import type { AttemptResult, DeliveryAttempt } from '../webhooks/deliveries.ts';
import type { WebhookEvent, WebhookEventType } from '../webhooks/events.ts';
import { SEND_TIMEOUT_MS } from '../webhooks/send-webhook.ts';

export interface Channel {
  /** Such as `slack:C0123` or `mailto:desk@example.com`. */
  url: string;
  events: readonly WebhookEventType[];
  /** It may be called again for the same delivery. A `Refusal` with `retryAfterSeconds` says when to. */
  send(runtime: Runtime, delivery: { id: string; event: WebhookEvent }, signal: AbortSignal): Promise<void>;
  /** Takes back what was sent about runs that have since been erased, where the channel allows that. */
  retractErased?(runtime: Runtime, signal: AbortSignal): Promise<void>;
}

export function isChannelUrl(url: string): boolean {
  return !url.startsWith('http');
}

/** Gives each channel its webhook, unless an earlier start has. None is removed, since another process may have it. */
export async function registerChannels({ writer }: Runtime, channels: readonly Channel[]): Promise<void> {
  for (const { url, events } of channels) {
    const [id, tenant, actor] = [uuidOf(url, uuidOf.URL), OPERATOR_TENANT, 'system' as const];
    const data = { id, tenant, url, events: [...events], secret: '', createdBy: actor };
    await writer.transaction('upkeep', async (write) => {
      if ((await write.sql.webhook.createMany({ data, skipDuplicates: true })).count === 0) return;
      const detail = { webhookId: id, origin: url, events: data.events };
      await audit(write, { tenant, actor, action: 'webhook.created', detail });
    });
  }
}

/** One attempt. */
export async function sendToChannel(
  runtime: Runtime,
  channels: readonly Channel[],
  { id, url, body }: DeliveryAttempt,
  stop: AbortSignal,
): Promise<AttemptResult> {
  const channel = channels.find((each) => each.url === url);
  if (!channel)
    return {
      status: null,
      error: `This worker's settings do not name ${url}. Delete its webhook if it is not wanted.`,
    };
  const late = AbortSignal.timeout(SEND_TIMEOUT_MS);
  try {
    await channel.send(runtime, { id, event: JSON.parse(body) as WebhookEvent }, AbortSignal.any([stop, late]));
    return { status: null, error: null };
  } catch (error) {
    const reason = late.aborted ? `No answer within ${SEND_TIMEOUT_MS} ms.` : messageOf(error);
    return {
      status: null,
      error: reason,
      retryAfterSeconds: error instanceof Refusal ? error.retryAfterSeconds : undefined,
    };
  }
}
