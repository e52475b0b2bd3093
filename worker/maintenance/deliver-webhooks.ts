import { setMaxListeners } from 'node:events';
import { messageOf } from '../../graph/errors.ts';
import { isChannelUrl, sendToChannel, type Channel } from '../../runtime/notifications/channels.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { takeDueDeliveries, webhooksWithWork, type DeliveryAttempt } from '../../runtime/webhooks/deliveries.ts';
import { finishAttempt, postponeAttempt } from '../../runtime/webhooks/retry-delivery.ts';
import { SEND_TIMEOUT_MS, sendWebhook } from '../../runtime/webhooks/send-webhook.ts';
import { sweepPause, type Chore } from './chore.ts';

const SENDS_AT_ONCE = 10;

/** Sends the deliveries that are due. Each webhook has a loop of its own, so a slow receiver holds up no other. */
export class WebhookSender {
  readonly #loops = new Map<string, Promise<void>>();
  readonly #closing = new AbortController();

  constructor(
    private readonly runtime: Runtime,
    private readonly channels: readonly Channel[] = [],
  ) {
    setMaxListeners(0, this.#closing.signal);
  }

  get chore(): Chore {
    return { name: 'send webhooks', everyMs: sweepPause(this.runtime), run: () => this.#startLoops() };
  }

  /** Attempts under way are cut short, and left due for the next worker. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#loops.values());
  }

  async #startLoops(): Promise<void> {
    const { runtime, channels } = this;
    for (const webhookId of await webhooksWithWork(runtime.db))
      this.#startLoop(webhookId, 'Could not store a delivery.', () => this.#drain(webhookId));
    for (const channel of channels)
      this.#startLoop(channel.url, 'Could not blank the message of an erased run.', async () =>
        channel.retractErased?.(runtime, this.#closing.signal),
      );
  }

  #startLoop(webhookId: string, failure: string, work: () => Promise<void>): void {
    if (this.#loops.has(webhookId)) return;
    const loop = work()
      .catch((error: unknown) => this.runtime.log.warn({ webhookId, reason: messageOf(error) }, failure))
      .finally(() => this.#loops.delete(webhookId));
    this.#loops.set(webhookId, loop);
  }

  async #drain(webhookId: string): Promise<void> {
    const { db, leaseMs } = this.runtime;
    const lostAfterMs = Math.max(leaseMs, SEND_TIMEOUT_MS + 1000);
    while (!this.#closing.signal.aborted) {
      const deliveries = await takeDueDeliveries(db, webhookId, SENDS_AT_ONCE, lostAfterMs);
      if (deliveries.length === 0) return;
      await Promise.all(deliveries.map((delivery) => this.#deliver(delivery)));
    }
  }

  async #deliver(delivery: DeliveryAttempt): Promise<void> {
    const { signal } = this.#closing;
    const { runtime, channels } = this;
    const result = isChannelUrl(delivery.url)
      ? await sendToChannel(runtime, channels, delivery, signal)
      : await sendWebhook(delivery, runtime.allowsPrivateWebhooks ?? false, signal);
    if (result.retryAfterSeconds === undefined) await finishAttempt(runtime, delivery, result, signal.aborted);
    else await postponeAttempt(runtime, delivery, result.retryAfterSeconds);
  }
}
