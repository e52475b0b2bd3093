import { v7 as uuid } from 'uuid';
import { digestOf } from '../../engine/digest.ts';
import {
  DEFAULT_EVENT_RETENTION_MS,
  eventSchema,
  MAX_EVENTS_KEPT,
  TOO_MANY_EVENTS,
  type SentEvent,
} from '../../engine/events.ts';
import type { Call } from '../../engine/journal.ts';
import { requested } from '../../engine/run-requests.ts';
import { HoldpointError } from '../../graph/errors.ts';
import { toJson, type Json } from '../../graph/json.ts';

interface Event {
  eventId: string;
  data: Json;
  receivedAt: number;
  /** By run, the call that was given it. */
  takers: Map<string, string>;
}

export class InMemoryEvents {
  /** Oldest first. */
  readonly #byTopic = new Map<string, Event[]>();
  /** By idempotency key. */
  readonly #bodyDigests = new Map<string, string>();
  #lastAt = 0;

  constructor(private readonly now: () => number) {}

  send(sent: SentEvent, idempotencyKey = uuid()): void {
    const { data = null, ...topic } = requested(eventSchema, sent);
    const [first, bodyDigest] = [this.#bodyDigests.get(idempotencyKey), digestOf([topic, data])];
    if (first === bodyDigest) return;
    if (first) throw new HoldpointError('IDEMPOTENCY_KEY_REUSED', 'This key was first sent with another event.');
    const events = this.#byTopic.get(digestOf(topic)) ?? [];
    if ((events.at(-MAX_EVENTS_KEPT)?.receivedAt ?? 0) > this.now() - DEFAULT_EVENT_RETENTION_MS)
      throw new HoldpointError('TOO_MANY_EVENTS', TOO_MANY_EVENTS);
    // Two that come within one millisecond still have an order.
    this.#lastAt = Math.max(this.now(), this.#lastAt + 0.001);
    events.push({ eventId: uuid(), data: toJson(data, 'data'), receivedAt: this.#lastAt, takers: new Map() });
    this.#byTopic.set(digestOf(topic), events);
    this.#bodyDigests.set(idempotencyKey, bodyDigest);
  }

  /** The event that this waiting call would be given. */
  next(runId: string, { id, digest, args, createdAt, notBefore }: Call): Event | undefined {
    // These ids sort by when they were made, also within one millisecond.
    const after = Object.hasOwn(args as object, 'onlyNew') ? runId : '';
    return this.#byTopic
      .get(digest)
      ?.find(
        ({ eventId, takers, receivedAt }) =>
          eventId > after &&
          (takers.get(runId) ?? id) === id &&
          receivedAt + DEFAULT_EVENT_RETENTION_MS > createdAt &&
          Math.floor(receivedAt) <= (notBefore ?? Infinity),
      );
  }

  take(runId: string, call: Call): { eventId: string; data: Json } | undefined {
    const event = this.next(runId, call);
    event?.takers.set(runId, call.id);
    return event && { eventId: event.eventId, data: structuredClone(event.data) };
  }
}
