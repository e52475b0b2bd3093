import { setMaxListeners } from 'node:events';
import { messageOf } from '../../graph/errors.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import {
  deleteOldDeliveries,
  saveReceipt,
  takeDueDeliveries,
  webhooksWithWork,
  type Parcel,
} from '../../runtime/webhooks/deliveries.ts';
import { sweepPause, type Chore } from './chore.ts';
import { SEND_TIMEOUT_MS, sendWebhook } from './post-webhook.ts';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const HOUR = 60 * MINUTE;

/** After the first attempt, the second, and so on. Together they outlast a weekend. */
const BACKOFF_MS = [SECOND, 5 * SECOND, 30 * SECOND, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 8 * HOUR, 24 * HOUR, 36 * HOUR];
const JITTER = 0.2;
const SENDS_AT_ONCE = 10;
const KEPT_MS = 30 * 24 * HOUR;
const DELETE_BATCH = 5000;

/** Sends the deliveries that are due. Each webhook has a lane of its own, so a slow receiver holds up no other. */
export class WebhookSender {
  readonly #lanes = new Map<string, Promise<void>>();
  readonly #closing = new AbortController();

  constructor(private readonly runtime: Runtime) {
    setMaxListeners(0, this.#closing.signal);
  }

  get chores(): Chore[] {
    const forget = async (): Promise<boolean> =>
      (await deleteOldDeliveries(this.runtime.db, KEPT_MS, DELETE_BATCH)) === DELETE_BATCH;
    return [
      { name: 'send webhooks', everyMs: sweepPause(this.runtime), run: () => this.#openLanes() },
      { name: 'delete old deliveries', everyMs: HOUR, run: forget },
    ];
  }

  /** Attempts under way are cut short, and left due for the next worker. */
  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.all(this.#lanes.values());
  }

  async #openLanes(): Promise<void> {
    const { db, log } = this.runtime;
    for (const webhookId of await webhooksWithWork(db)) {
      if (this.#lanes.has(webhookId)) continue;
      const lane = this.#drain(webhookId)
        .catch((error: unknown) => log.warn({ webhookId, reason: messageOf(error) }, 'Could not store a delivery.'))
        .finally(() => this.#lanes.delete(webhookId));
      this.#lanes.set(webhookId, lane);
    }
  }

  async #drain(webhookId: string): Promise<void> {
    const { db, leaseMs } = this.runtime;
    while (!this.#closing.signal.aborted) {
      const parcels = await takeDueDeliveries(
        db,
        webhookId,
        SENDS_AT_ONCE,
        Math.max(leaseMs, SEND_TIMEOUT_MS + SECOND),
      );
      if (parcels.length === 0) return;
      await Promise.all(parcels.map((parcel) => this.#deliver(parcel)));
    }
  }

  async #deliver(parcel: Parcel): Promise<void> {
    const { db, allowsPrivateWebhooks = false, log } = this.runtime;
    const { signal } = this.#closing;
    const receipt = await sendWebhook(parcel, allowsPrivateWebhooks, signal);
    const backoffMs = signal.aborted ? 0 : BACKOFF_MS[parcel.attempt - 1];
    await saveReceipt(db, parcel, receipt, backoffMs && backoffMs * (1 + JITTER * Math.random()));
    if (receipt.error !== null && backoffMs === undefined)
      log.warn({ deliveryId: parcel.id, reason: receipt.error }, 'Gave up on a webhook delivery.');
  }
}
